"""The three kinds of chart in a study's report. They know nothing of methods or measures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from kernrec_plugins.reports import INK, MUTED, chart_label, name_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAP_ROWS = 64
_APPLICABLE = "#7fb0e4"


def dots(
    axes: "Axes",
    labels: Sequence[str],
    colours: Sequence[str],
    series: Mapping[str, np.ndarray],
    reference: float | None = None,
) -> None:
    """A row for each label, with a dot for each series of means and errors. Only the last one is filled."""
    rows = np.arange(len(labels))
    for position, (name, (means, errors)) in enumerate(series.items()):
        heights = rows + 0.36 * (position - (len(series) - 1) / 2)
        fill = colours if position == len(series) - 1 else "white"
        axes.hlines(heights, means - errors, means + errors, colors=list(colours), linewidth=1, alpha=0.55)
        axes.scatter(means, heights, s=20, facecolors=fill, edgecolors=colours, linewidths=1.1, zorder=3)
        key = INK if position == len(series) - 1 else "white"
        axes.scatter([], [], s=20, facecolors=key, edgecolors=INK, label=name)
    for row in rows[::2]:
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f6f9", linewidth=0, zorder=0)
    if reference is not None:
        axes.axvline(reference, color=INK, linestyle=(0, (3, 3)), linewidth=0.8, label="best constant answer")
    name_rows(axes, labels)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")


def margin_numbers(axes: "Axes", title: str, values: np.ndarray) -> None:
    """A column of numbers to the right of the rows."""
    for row, text in enumerate([title, *(f"{value:.1f}" for value in values)], start=-1):
        place = axes.get_yaxis_transform()
        axes.text(1.06, row, text, transform=place, ha="center", va="center", fontsize=8, color="#5b6675")


def legend(figure: "Figure") -> None:
    """The first panel's keys, above all panels."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))


def against_best(axes: "Axes", best: np.ndarray, reached: np.ndarray, colour: str, reach: float) -> None:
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


def applicability(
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
