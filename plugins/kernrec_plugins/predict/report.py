"""The HTML report of `predict`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kernrec_core.terminal import counted
from kernrec_plugins.assessment import Tested, add_assessment, add_importance, amount, column_importance
from kernrec_plugins.models import Model
from kernrec_plugins.predict.labelling import Labelling
from kernrec_plugins.reports import Report

_MOST_LISTED = 15


def predict_report(
    title: str, model: Model, done: Labelling, thresholds: Mapping[str, float], warnings: Sequence[str]
) -> Report:
    """What was predicted and, if the file has labels, how well."""
    rows = counted(len(done.labels), "row")
    report = Report(title, f"{rows}, of which {len(done.labelled):,} came with a label")
    report.notes(warnings)
    for label, least in thresholds.items():
        report.text(f"A row was called {label!r} if the probability of that class was at least {least:g}.")
    if (assessment := done.shown_assessment) and (held := assessment.predictions):
        add_assessment(report, assessment)
        tested = Tested.of(model, done.values[done.labelled])._replace(classes=done.classes)
        add_importance(report, column_importance(held, [tested], model.columns.names))
    else:
        wanted = "one of the model's classes as its label" if done.classes else "a true value"
        report.text(f"No row has {wanted}, so the predictions cannot be judged.")
    report.heading("Predictions")
    (_add_classes if done.classes else _add_numbers)(report, done)
    report.heading("How the file was read")
    report.notes(done.new.notes)
    report.versions()
    return report


def _add_numbers(report: Report, done: Labelling) -> None:
    quantiles = np.quantile(done.scores[:, 0], [0, 0.25, 0.5, 0.75, 1])
    header = ["lowest", "lower quartile", "median", "upper quartile", "highest"]
    report.table(header, [list(map(amount, quantiles))])
    if done.new.y is not None:
        predicted, y = done.scores[:, 0], done.new.y
        worst = done.labelled[np.argsort(-abs(predicted - y)[done.labelled], kind="stable")[:_MOST_LISTED]]
        cells = {row: [amount(y[row]), amount(predicted[row])] for row in worst}
        _add_rows(report, done, ["true value", "predicted"], cells, "The rows with the largest errors.")


def _add_classes(report: Report, done: Labelling) -> None:
    codes = {label: code for code, label in enumerate(done.classes)}
    chosen = np.array([codes[label] for label in done.labels])
    probability = done.scores[np.arange(len(chosen)), chosen]
    by_class = []
    for label, code in codes.items():
        own = probability[chosen == code]
        by_class.append([label, len(own), len(own) / len(chosen), own.mean() if len(own) else None])
    report.table(["predicted class", "rows", "share", "mean probability"], by_class)
    least_sure = np.argsort(probability, kind="stable")[:_MOST_LISTED].tolist()
    cells = {row: [done.labels[row], probability[row]] for row in least_sure}
    caption = "The rows that the model is least sure of."
    _add_rows(report, done, ["predicted class", "its probability"], cells, caption)


def _add_rows(
    report: Report, done: Labelling, header: list[str], cells: dict[int, Any], caption: str
) -> None:
    """A table of some of the file's rows, each led by its number and its `--id` columns."""
    ids = done.new.ids
    rows = [[row + 1, *(column[row] for column in ids.values()), *own] for row, own in cells.items()]
    report.table(["row", *ids, *header], rows, caption=caption)
