"""The HTML report of `predict`."""

from collections import Counter
from collections.abc import Mapping, Sequence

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
    report = Report(
        title, f"{counted(len(done.labels), 'row')}, of which {len(done.labelled):,} came with a label"
    )
    report.notes(warnings)
    for label, least in thresholds.items():
        report.text(f"A row was called {label!r} if the probability of that class was at least {least:g}.")
    if done.is_assessed and done.assessment and (held := done.assessment.predictions):
        add_assessment(report, done.assessment)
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
    report.table(
        ["lowest", "lower quartile", "median", "upper quartile", "highest"], [list(map(amount, quantiles))]
    )
    if done.new.y is not None:
        ids, predicted, y = done.new.ids, done.scores[:, 0], done.new.y
        worst = done.labelled[np.argsort(-abs(predicted - y)[done.labelled], kind="stable")[:_MOST_LISTED]]
        report.table(
            ["row", *ids, "true value", "predicted"],
            [
                [row + 1, *(c[row] for c in ids.values()), amount(y[row]), amount(predicted[row])]
                for row in worst
            ],
            caption="The rows with the largest errors.",
        )


def _add_classes(report: Report, done: Labelling) -> None:
    codes = {label: code for code, label in enumerate(done.classes)}
    chosen = np.array([codes[label] for label in done.labels])
    given, counts = done.scores[np.arange(len(chosen)), chosen], Counter(done.labels)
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
