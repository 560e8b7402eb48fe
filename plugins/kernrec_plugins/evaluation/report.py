"""The report of `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kernrec_core.recipes.step import Run
from kernrec_plugins.evaluation.result import HEADERS, Evaluation, legend, ranking
from kernrec_plugins.reports import Report, chart_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BOXES = 20
_SURFACES_IN_A_ROW = 2


def write_report(path: Path, run: Run, result: Evaluation, subtitle: str) -> None:
    """The ranking, the spread over folds and, if there is a grid, each kernel's AUC over it."""
    report = Report(f"Kernels measured on {run.data_name}", subtitle)
    failures = [f"{label} failed: {reason}" for label, reason in result.failures.items()]
    report.notes([*run.table.warnings, *result.warnings, *result.notes, *failures])
    kernels = list(dict.fromkeys(setting.kernel for setting in result.settings))
    if len(kernels) < len(result.settings):
        _surfaces(report, result, kernels)
    report.heading("Ranking")
    report.text(legend(result))
    rows, marked = ranking(result), range(len(result.applicable))
    report.table(HEADERS, rows, marked=marked)
    labels = [row[0] for row in rows[:-1]][:_MOST_BOXES]
    auc = result.auc[:, [result.kernels.index(label) for label in labels]]
    report.boxes(labels, auc, axis="AUC", marked=marked, caption="AUC over the folds.")
    report.data(run.data_json)
    report.notes(run.table.notes)
    report.versions()
    report.save(path)


def _surfaces(report: Report, result: Evaluation, kernels: list[str]) -> None:
    report.heading("AUC by C and width")
    columns = min(len(kernels), _SURFACES_IN_A_ROW)
    rows = -(-len(kernels) // columns)
    caption = "Mean AUC over the folds; darker is better. If the best cell lies on an edge, extend the grid."
    with report.chart(7.5, 3.0 * rows, caption) as figure:
        for place, kernel in enumerate(kernels, start=1):
            _surface(figure.add_subplot(rows, columns, place), result, kernel)


def _surface(axes: "Axes", result: Evaluation, kernel: str) -> None:
    means = result.auc.mean(axis=0)
    own = {(s.width, s.C): auc for s, auc in zip(result.settings, means, strict=True) if s.kernel == kernel}
    widths, Cs = (sorted(set(values)) for values in zip(*own, strict=True))
    auc = np.array([[own[width, C] for C in Cs] for width in widths])
    lowest, highest = np.nanmin(means), np.nanmax(means)  # one scale for all kernels
    axes.imshow(auc, cmap="Blues", vmin=lowest, vmax=highest + 1e-9, origin="lower", aspect="auto")
    for (row, column), value in np.ndenumerate(auc):
        colour = "white" if value > lowest + 0.6 * (highest - lowest) else "black"
        text = "failed" if np.isnan(value) else f"{value:.3f}"
        axes.text(column, row, text, ha="center", va="center", color=colour, size=min(8, 50 / len(Cs)))
    axes.set_xticks(range(len(Cs)), [f"{C:g}" for C in Cs])
    axes.set_yticks(range(len(widths)), [f"{width:g}" for width in widths])
    axes.set(title=chart_label(kernel), xlabel="C", ylabel="width")
