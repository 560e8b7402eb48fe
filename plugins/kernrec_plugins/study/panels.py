"""The charts of a study's report."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from kernrec_plugins.reports import ACCENT, INK, MUTED, PALETTE, Report, chart_label, name_rows
from kernrec_plugins.study.design import PARTS, VALIDATIONS, Cell, Method
from kernrec_plugins.study.scoring import MEASURES, ScoredAnswers
from kernrec_plugins.study.study_run import StudyRun

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH = 10.7
_MAP_ROWS = 64
_APPLICABLE = "#7fb0e4"
_BASELINES = ("default_rbf", "best_constant", "random", "oracle")
_VARIED = ("hit_rate", "precision", "set_size", "top_hit_rate", "top_arr", "auc_regret")


class Panels:
    """Each method adds one chart to the page."""

    def __init__(self, page: Report, study: StudyRun) -> None:
        self.page, self.study, self.answers = page, study, study.answers
        self.design = study.design
        self._recommenders, self._rivals = self.design.recommenders, self.design.rivals
        self._varied = [part for part in PARTS if len({m.part(part) for m in self._recommenders}) > 1]

    def variety(self, method: Method) -> str:
        """What tells a method from others of its name."""
        return ", ".join(filter(None, [method.meta_features, *map(method.part, self._varied)]))

    def label(self, method: Method) -> str:
        return ": ".join(filter(None, [method.name, self.variety(method)]))

    def methods(self, measure: str, caption: str) -> None:
        """One measure: a row for each method that has it, and a panel for each beta."""
        betas, strictest = self.design.betas, self.design.strictest
        methods = [*self._recommenders, *self._rivals]
        methods = [m for m in methods if measure in self.answers[Cell(betas[0], strictest, m)].measures]
        if absent := [rival.name for rival in self._rivals if rival not in methods]:
            caption += f" Not shown, as they name no kernel: {', '.join(absent)}."
        rows = [[method] for method in methods]
        with self.page.chart(_WIDTH, 1.1 + 0.235 * len(rows), caption) as figure:
            panels = figure.subplots(1, len(betas), sharex=True, sharey=True, squeeze=False)[0]
            for axes, beta in zip(panels, betas, strict=True):
                self._dots(axes, rows, list(map(_colour, methods)), beta, measure)
                name_rows(axes, list(map(self.label, methods)))
                axes.locator_params(axis="x", nbins=5)
                axes.set(title=f"beta = {beta:g}", xlabel=MEASURES[measure])
                if measure == "hit_rate":
                    sizes = [self.answers[Cell(beta, strictest, m)].mean("set_size") for m in methods]
                    _margin(axes, ["size", *(f"{size:.1f}" for size in sizes)])
            _legend(figure)

    def variants(self, variants: Mapping[str, Sequence[Method]], caption: str) -> None:
        """A row for each variant, in a grid of betas by measures."""
        betas, rows = self.design.betas, list(variants.values())
        colours = [ACCENT, *[PALETTE[-1]] * (len(rows) - 1)]
        with self.page.chart(_WIDTH, 0.8 + len(betas) * (0.2 + 0.235 * len(rows)), caption) as figure:
            grid = figure.subplots(len(betas), len(_VARIED), sharex="col", sharey=True, squeeze=False)
            for panels, beta in zip(grid, betas, strict=True):
                for axes, measure in zip(panels, _VARIED, strict=True):
                    self._dots(axes, rows, colours, beta, measure)
                    name_rows(axes, list(variants))
                    axes.locator_params(axis="x", nbins=3)
                panels[0].set_ylabel(f"beta = {beta:g}", weight="bold")
            for axes, measure in zip(grid[0], _VARIED, strict=True):
                axes.set_title(MEASURES[measure])
            _legend(figure)

    def against_best(self, caption: str) -> None:
        """A scatter plot for each beta and method."""
        betas, rivals = self.design.betas, self.design.rivals_of(self.design.lead)
        methods = [self.design.lead, *(rival for rival in rivals if rival.name not in ("random", "oracle"))]
        if absent := [rival.name for rival in rivals if rival not in methods]:
            caption += f" Not shown, as they are only bounds: {', '.join(absent)}."
        # A few data sets with an AUC near chance have extreme ratios, which would squeeze the others.
        reach = max(0.1, 1.2 * np.quantile([s.best_arr - 1 for s in self.study.scorers.values()], 0.93))
        side = min(_WIDTH / len(methods), 2.6)
        with self.page.chart(max(side * len(methods), 3.5), 0.6 + side * len(betas), caption) as figure:
            grid = figure.subplots(len(betas), len(methods), sharex=True, sharey=True, squeeze=False)
            for panels, beta in zip(grid, betas, strict=True):
                scorer = self.study.scorers[beta]
                for axes, method in zip(panels, methods, strict=True):
                    found = self.answers[Cell(beta, self.design.strictest, method)].measures
                    best, reached = scorer.best_arr, found.get("top_arr")
                    if reached is None:
                        kernels = scorer.sampled["sampled_arr"][:, : len(self.design.kernels)]
                        best, reached = kernels.max(axis=1), found["sampled_arr"]
                    _against_best(axes, best, reached, _colour(method), reach)
                panels[0].set_ylabel(f"ARR at beta = {beta:g}")
            for axes, method in zip(grid[0], methods, strict=True):
                axes.set_title(chart_label(method.name))
            figure.supxlabel("ARR of the best kernel", fontsize=9)

    def applicability(self, caption: str) -> None:
        """The data sets in blocks, side by side where they fit, each with a panel for each beta."""
        corpus, scorers = self.study.corpus, self.study.scorers
        order = np.argsort(scorers[self.design.betas[0]].best, kind="stable")
        width = 1.6 + len(scorers) * (0.1 + 0.105 * len(corpus.kernels.labels))
        blocks = np.array_split(order, 2 if len(order) > _MAP_ROWS and 2 * width < 1.2 * _WIDTH else 1)
        rows = math.ceil(len(order) / len(blocks))
        with self.page.chart(width * len(blocks), 1.7 + 0.125 * rows, caption) as figure:
            panels = figure.subplots(1, len(blocks) * len(scorers), squeeze=False).reshape(len(blocks), -1)
            for block, block_panels in zip(blocks, panels, strict=True):
                for axes, (beta, scorer) in zip(block_panels, scorers.items(), strict=True):
                    arr, applicable, best = scorer.arr[block], scorer.applicable[block], scorer.best[block]
                    _applicability(axes, corpus.kernels.labels, applicable, best, np.isnan(arr))
                    axes.set(title=f"beta = {beta:g}", yticks=[], ylim=(rows - 0.4, -0.6))
                names = [corpus.datasets[row].name for row in block]
                name_rows(block_panels[0], names + [""] * (rows - len(block)))
                block_panels[0].tick_params(axis="y", labelsize=7)
            _legend(figure)

    def _dots(
        self, axes: "Axes", rows: Sequence[Sequence[Method]], colours: list[str], beta: float, measure: str
    ) -> None:
        """Each row's mean and standard error under each validation. Only the strictest's dot is filled.

        A row's methods are averaged data set by data set.
        """
        validations = [validation for validation in VALIDATIONS if validation in self.design.validations]
        for position, validation in enumerate(validations):
            answers = [[self.answers[Cell(beta, validation, method)] for method in row] for row in rows]
            averaged = map(ScoredAnswers.averaged, answers)
            means, errors = np.transpose([(a.mean(measure), a.standard_error(measure)) for a in averaged])
            heights = np.arange(len(rows)) + 0.36 * (position - (len(validations) - 1) / 2)
            fill, key = (colours, INK) if validation == self.design.strictest else ("white", "white")
            axes.hlines(heights, means - errors, means + errors, colors=colours, linewidth=1, alpha=0.55)
            axes.scatter(means, heights, s=20, facecolors=fill, edgecolors=colours, linewidths=1.1, zorder=3)
            axes.scatter([], [], s=20, facecolors=key, edgecolors=INK, label=VALIDATIONS[validation])
        for row in range(0, len(rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f4f6f9", linewidth=0, zorder=0)
        if constant := next((rival for rival in self._rivals if rival.name == "best_constant"), None):
            mean = self.answers[Cell(beta, self.design.strictest, constant)].mean(measure)
            axes.axvline(mean, color=INK, linestyle=(0, (3, 3)), linewidth=0.8, label="best constant answer")
        axes.grid(axis="x")


def _colour(method: Method) -> str:
    if method.comparator is None:
        return ACCENT
    return PALETTE[-1] if method.name in _BASELINES else PALETTE[1 if method.meta_features else 2]


def _margin(axes: "Axes", texts: Sequence[str]) -> None:
    """A column to the right of the rows. The first text is its title."""
    place = axes.get_yaxis_transform()
    for row, text in enumerate(texts, start=-1):
        axes.text(1.06, row, text, transform=place, ha="center", va="center", fontsize=8, color="#5b6675")


def _legend(figure: "Figure") -> None:
    """The first panel's keys, above all panels."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))


def _against_best(axes: "Axes", best: np.ndarray, reached: np.ndarray, colour: str, reach: float) -> None:
    """One point for each data set. Those farther than `reach` from 1 are drawn at the edge."""
    known = ~np.isnan(reached)
    axes.axline((1, 1), slope=1, color=MUTED, linewidth=1)
    x, y = np.minimum(best, 1 + reach), np.clip(reached, 1 - reach, 1 + reach)
    inside = (x == best) & (y == reached)
    for rows, marker, size in ((inside, "o", 9), (known & ~inside, "v", 20)):
        axes.scatter(x[rows], y[rows], s=size, marker=marker, color=colour, alpha=0.6, linewidths=0, zorder=3)
    if known.any():
        share = np.mean(reached[known] >= best[known] - 1e-12)
        axes.text(0.04, 0.97, f"{share:.0%} reach it", transform=axes.transAxes, va="top", fontsize=8)
    axes.locator_params(nbins=3)
    axes.grid()


def _applicability(
    axes: "Axes", kernels: Sequence[str], applicable: np.ndarray, best: np.ndarray, failed: np.ndarray
) -> None:
    """A square for each applicable kernel, and a dot for the best, with a row for each data set."""
    rows, columns = applicable.nonzero()
    axes.scatter(columns, rows, color=_APPLICABLE, marker="s", s=46, linewidths=0, label="applicable")
    axes.scatter(best, np.arange(len(best)), color=INK, s=9, linewidths=0, label="highest ARR")
    rows, columns = failed.nonzero()
    axes.scatter(columns, rows, color="#d55e00", marker="x", s=18, label="failed")
    axes.set_xticks(range(len(kernels)), [chart_label(kernel) for kernel in kernels], rotation=90, fontsize=7)
    axes.set_xlim(-0.7, len(kernels) - 0.3)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_facecolor("#f4f6f9")
