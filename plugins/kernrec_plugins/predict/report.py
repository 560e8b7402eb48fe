"""The HTML report of `predict`."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from kernrec_core.terminal import counted
from kernrec_plugins.assessment import Tested, add_assessment, add_importance, column_importance
from kernrec_plugins.models import Model
from kernrec_plugins.predict.labelling import Labelling
from kernrec_plugins.reports import Report

_MOST_LISTED = 15


def predict_report(
    title: str, model: Model, done: Labelling, thresholds: Mapping[str, float], warnings: Sequence[str]
) -> Report:
    """What was predicted and, if the file has labels, how well."""
    report = Report(
        title, f"{counted(len(done.labels), 'row')}, of which {len(done.labelled):,} came with a label"
    )
    report.notes(warnings)
    for label, least in thresholds.items():
        report.text(f"A row was called {label!r} if the probability of that class was at least {least:g}.")
    if done.is_judged and done.assessment and (held := done.assessment.predictions):
        add_assessment(report, done.assessment)
        tested = Tested(done.values[done.labelled], np.array(done.classes), model.predictions)
        add_importance(report, column_importance(held, [tested], model.columns.names))
    else:
        report.text(
            "No row has one of the model's classes as its label, so the predictions cannot be judged."
        )
    _add_predictions(report, done)
    report.heading("How the file was read")
    report.notes(done.new.notes)
    report.versions()
    return report


def _add_predictions(report: Report, done: Labelling) -> None:
    report.heading("Predictions")
    codes = {label: code for code, label in enumerate(done.classes)}
    chosen = np.array([codes[label] for label in done.labels])
    given, counts = done.probabilities[np.arange(len(chosen)), chosen], Counter(done.labels)
    report.table(
        ["predicted class", "rows", "share", "mean probability"],
        [
            [
                label,
                counts[label],
                counts[label] / len(chosen),
                given[chosen == code].mean() if counts[label] else None,
            ]
            for label, code in codes.items()
        ],
    )
    ids = done.new.ids
    report.table(
        ["row", *ids, "predicted class", "its probability"],
        [
            [row + 1, *(cells[row] for cells in ids.values()), done.labels[row], given[row]]
            for row in np.argsort(given, kind="stable")[:_MOST_LISTED].tolist()
        ],
        caption="The rows that the model is least sure of.",
    )
