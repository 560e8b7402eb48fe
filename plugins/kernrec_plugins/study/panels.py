"""Arrange a study's results into charts of several panels."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from kernrec_plugins.reports import ACCENT, PALETTE, Report, chart_label, name_rows
from kernrec_plugins.study import figures
from kernrec_plugins.study.design import PARTS, VALIDATIONS, Cell, Method
from kernrec_plugins.study.scoring import MEASURES, ScoredAnswers
from kernrec_plugins.study.study_run import StudyRun

_WIDTH = 10.7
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
                series = self._series(rows, beta, measure)
                labels, colours = list(map(self.label, methods)), list(map(_colour, methods))
                figures.dots(axes, labels, colours, series, self._constant(beta, measure))
                axes.set(title=f"beta = {beta:g}", xlabel=MEASURES[measure])
                if measure == "hit_rate":
                    sizes = self._series(rows, beta, "set_size")[VALIDATIONS[strictest]][0]
                    figures.margin_numbers(axes, "size", sizes)
            figures.legend(figure)

    def variants(self, variants: Mapping[str, Sequence[Method]], caption: str) -> None:
        """A row for each variant, in a grid of betas by measures."""
        betas, rows = self.design.betas, list(variants.values())
        colours = [ACCENT, *[PALETTE[-1]] * (len(rows) - 1)]
        with self.page.chart(_WIDTH, 0.8 + len(betas) * (0.2 + 0.235 * len(rows)), caption) as figure:
            grid = figure.subplots(len(betas), len(_VARIED), sharex="col", sharey=True, squeeze=False)
            for panels, beta in zip(grid, betas, strict=True):
                for axes, measure in zip(panels, _VARIED, strict=True):
                    series = self._series(rows, beta, measure)
                    figures.dots(axes, list(variants), colours, series, self._constant(beta, measure))
                    axes.locator_params(axis="x", nbins=3)
                panels[0].set_ylabel(f"beta = {beta:g}", weight="bold")
            for axes, measure in zip(grid[0], _VARIED, strict=True):
                axes.set_title(MEASURES[measure])
            figures.legend(figure)

    def against_best(self, caption: str) -> None:
        """A scatter plot for each beta and method."""
        betas, rivals = self.design.betas, self.design.lead_rivals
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
                    figures.against_best(axes, best, reached, _colour(method), reach)
                panels[0].set_ylabel(f"ARR at beta = {beta:g}")
            for axes, method in zip(grid[0], methods, strict=True):
                axes.set_title(chart_label(method.name))
            figure.supxlabel("ARR of the best kernel", fontsize=9)

    def applicability(self, caption: str) -> None:
        """The data sets in blocks, side by side where they fit, each with a panel for each beta."""
        corpus, scorers = self.study.corpus, self.study.scorers
        order = np.argsort(scorers[self.design.betas[0]].truth.best, kind="stable")
        width = 1.6 + len(scorers) * (0.1 + 0.105 * len(corpus.kernels.labels))
        blocks = np.array_split(order, 2 if len(order) > figures.MAP_ROWS and 2 * width < 1.2 * _WIDTH else 1)
        rows = math.ceil(len(order) / len(blocks))
        with self.page.chart(width * len(blocks), 1.7 + 0.125 * rows, caption) as figure:
            panels = figure.subplots(1, len(blocks) * len(scorers), squeeze=False).reshape(len(blocks), -1)
            for block, block_panels in zip(blocks, panels, strict=True):
                for axes, (beta, scorer) in zip(block_panels, scorers.items(), strict=True):
                    arr, applicable, best = (table[block] for table in scorer.truth)
                    figures.applicability(axes, corpus.kernels.labels, applicable, best, np.isnan(arr))
                    axes.set(title=f"beta = {beta:g}", yticks=[], ylim=(rows - 0.4, -0.6))
                names = [corpus.datasets[row].name for row in block]
                name_rows(block_panels[0], names + [""] * (rows - len(block)))
                block_panels[0].tick_params(axis="y", labelsize=7)
            figures.legend(figure)

    def _series(self, rows: Sequence[Sequence[Method]], beta: float, measure: str) -> dict[str, np.ndarray]:
        """Means and standard errors, by validation. A row's methods are averaged data set by data set."""
        series = {}
        for validation, name in VALIDATIONS.items():
            if validation in self.design.validations:
                averaged = [
                    ScoredAnswers.averaged([self.answers[Cell(beta, validation, m)] for m in row])
                    for row in rows
                ]
                pairs = [(found.mean(measure), found.standard_error(measure)) for found in averaged]
                series[name] = np.transpose(pairs)
        return series

    def _constant(self, beta: float, measure: str) -> float | None:
        cells = [Cell(beta, self.design.strictest, r) for r in self._rivals if r.name == "best_constant"]
        return self.answers[cells[0]].mean(measure) if cells else None


def _colour(method: Method) -> str:
    if method.comparator is None:
        return ACCENT
    return PALETTE[-1] if method.name in _BASELINES else PALETTE[1 if method.meta_features else 2]
