"""The report of `evaluate`."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from kernrec_core.recipes.step import Run
from kernrec_plugins.evaluation.result import Evaluation, headers, legend, measures, over_folds, ranking
from kernrec_plugins.reports import Report, chart_label

_MOST_BOXES = 20
_SURFACES_IN_A_ROW = 2


def write_report(path: Path, run: Run, result: Evaluation, subtitle: str) -> None:
    """The ranking, the spread over folds and, if there is a grid, each kernel's score over it."""
    report = Report(f"Kernels measured on {run.data_name}", subtitle)
    failures = [f"{label} failed: {reason}" for label, reason in result.failures.items()]
    report.notes([*run.table.warnings, *result.warnings, *result.notes, *failures])
    (name, title), _ = measures(result).items()
    kernels = list(dict.fromkeys(setting.kernel for setting in result.settings))
    if len(kernels) < len(result.settings):
        report.heading(f"{title} by C and width")
        across, down = min(len(kernels), _SURFACES_IN_A_ROW), math.ceil(len(kernels) / _SURFACES_IN_A_ROW)
        caption = "darker is better. If the best cell is on an edge, extend the grid."
        with report.chart(7.5, 3.0 * down, f"Mean {title} over the folds; {caption}") as figure:
            for place, kernel in enumerate(kernels, start=1):
                _surface(figure.add_subplot(down, across, place), result, kernel, name)
    report.heading("Ranking")
    report.text(legend(result))
    rows, marked = ranking(result), range(len(result.applicable))
    report.table(headers(result), rows, marked=marked)
    labels = [row[0] for row in rows[:-1]][:_MOST_BOXES]
    scores = getattr(result, name)[:, [result.kernels.index(label) for label in labels]]
    report.boxes(labels, scores, axis=title, marked=marked, caption=f"{title} over the folds.")
    report.data(run.data_json, run.table.notes)
    report.versions()
    report.save(path)


def _surface(axes: Axes, result: Evaluation, kernel: str, name: str) -> None:
    means = over_folds(name, getattr(result, name))
    own = {(s.width, s.C): mean for s, mean in zip(result.settings, means, strict=True) if s.kernel == kernel}
    widths, Cs = (sorted(set(values)) for values in zip(*own, strict=True))
    cells = np.array([[own[width, C] for C in Cs] for width in widths])
    # One scale for all kernels. An error far above the baseline's would leave all others one colour.
    worst, best = np.nanmin(means), np.nanmax(means)
    if name == "rmse":
        worst, best = max(min(best, result.baseline_rmse), worst), worst
    shades = (cells - worst) / (best - worst or np.inf)
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=1, origin="lower", aspect="auto")
    for (row, column), value in np.ndenumerate(cells):
        colour = "white" if shades[row, column] > 0.6 else "black"
        text = "failed" if np.isnan(value) else format(value, ".3f" if name == "auc" else ".4g")
        axes.text(column, row, text, ha="center", va="center", color=colour, size=min(8, 50 / len(Cs)))
    axes.set_xticks(range(len(Cs)), [f"{C:g}" for C in Cs])
    axes.set_yticks(range(len(widths)), [f"{width:g}" for width in widths])
    axes.set(title=chart_label(kernel), xlabel="C", ylabel="width")
