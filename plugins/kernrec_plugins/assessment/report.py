"""The sections that an assessment adds to an HTML report."""

from contextlib import nullcontext

import numpy as np

from kernrec_plugins.assessment import figures
from kernrec_plugins.assessment.auc import auc_of
from kernrec_plugins.assessment.classes import ClassAssessment
from kernrec_plugins.assessment.curves import Curve, reliability
from kernrec_plugins.assessment.importance import Importance
from kernrec_plugins.assessment.numbers import NumberAssessment, covered
from kernrec_plugins.assessment.predictions import Predictions
from kernrec_plugins.assessment.result import Assessment
from kernrec_plugins.reports import PALETTE, Report, escaped

_WEAKEST_IN_COLOUR, _MOST_COLUMNS_SHOWN, _MOST_CLASSES_UNFOLDED = 3, 20, 12


def add_assessment(report: Report, result: Assessment) -> None:
    """The verdict, and the charts that suit the target."""
    report.heading("Verdict")
    report.notes(result.caveats)
    conclusion, *evidence = result.sentences
    report.lead(conclusion, " ".join([*evidence, *result.notes]))
    report.tiles(
        (name, value, meaning if baseline is None else f"baseline {escaped(baseline)}")
        for name, value, baseline, meaning in result.tables[0].rows
    )
    report.notes(result.warnings)
    for table in result.period_tables:
        caption = "The score by period. A fall over time means that the model should be fitted again often."
        report.table(table.header, table.rows, caption=caption)
    held = result.predictions
    assert held is not None  # only a model file's assessment lacks its rows
    if isinstance(result, NumberAssessment):
        _add_errors(report, result, held)
    elif isinstance(result, ClassAssessment) and result.auc is None:
        _add_classes(report, result, np.full(len(held.classes), np.nan))
    elif isinstance(result, ClassAssessment):
        aucs, focus = auc_of(held).by_class, _focus(result, held)
        _add_curves(report, held, aucs, focus, is_chosen=held.classes[focus] == result.positive)
        _add_classes(report, result, aucs)
        _add_thresholds(report, held, focus)


def add_importance(report: Report, found: Importance | None) -> None:
    """Which columns the model leans on, if that was measured."""
    if found is None:
        return
    report.heading("Column importance")
    shown = min(len(found.names), _MOST_COLUMNS_SHOWN)
    caption = f"The first {shown} of {found.columns:,} columns. " if shown < found.columns else ""
    if len(found.names) < found.columns:
        caption += "Among so many, some stand out by chance alone. "
    caption += (
        f"Measured on {found.rows:,} tested rows. Lines are 95% intervals, and grey bars may be noise. "
        "Columns that carry the same information hide each other, and importance is not causation."
    )
    with report.chart(7.5, 0.7 + 0.24 * shown, caption, "Column importance") as figure:
        figures.importance(figure.subplots(), found, shown)


def _add_errors(report: Report, result: NumberAssessment, held: Predictions) -> None:
    caption = "Each dot is a tested row, or stands for several in a large table. Dashes mark perfect answers"
    if has_intervals := result.coverage is not None:
        caption += ", and in the last chart the intervals' level; its bars are 95% intervals"
    alternative = "Predicted against true values, residuals" + ", and interval coverage" * has_intervals
    with report.chart(10.6, 3.4, f"{caption}.", alternative) as figure:
        left, middle, *right = figure.subplots(1, 2 + has_intervals)
        figures.errors(left, middle, held.y, held.predicted)
        if has_intervals:
            figures.coverage(right[0], reliability(held, held.predicted, covered(held)), result.level)


def _focus(result: ClassAssessment, held: Predictions) -> int:
    """The class that the reader wants found. By default: of two the rarer, and of more the weakest."""
    if result.positive in result.recall:
        return held.classes.index(result.positive)
    if len(result.recall) == 2:
        first, second = np.flatnonzero(held.class_weights)
        return int(first if held.class_weights[first] < held.class_weights[second] else second)
    findable = np.unique(held.y[~held.unknown]) if not held.unknown.all() else np.unique(held.y)
    return int(min(findable, key=lambda code: (result.recall[held.classes[code]], -held.class_weights[code])))


def _add_curves(report: Report, held: Predictions, aucs: np.ndarray, focus: int, is_chosen: bool) -> None:
    present = np.flatnonzero(held.class_weights).tolist()
    label = str(held.classes[focus])
    if is_chosen or len(present) == 2:
        caption = f"The class {label!r} against the {'other' if len(present) == 2 else 'rest'} (--positive)."
        present = coloured = [focus]
        bins = reliability(held, held.scores[:, focus], held.y == focus)
        axis_names = f"probability given to {label}", "observed share"
    else:
        many = len(present) > len(PALETTE)
        coloured = sorted(present, key=aucs.__getitem__)[:_WEAKEST_IN_COLOUR] if many else present
        bins = reliability(held, held.scores.max(axis=1), held.y == held.scores.argmax(axis=1))
        axis_names = "probability of the likeliest class", "observed share right"
        caption = "Each class against the rest" + (", with those of lowest AUC in colour." if many else ".")
    caption += " Dashes mark chance, and in the last chart perfect calibration; its bars are 95% intervals."
    if held.folds.any():
        caption += " The curves pool the folds, while the AUC compares rows within each."
    curves = {code: Curve.of(held, code) for code in [*(c for c in present if c not in coloured), *coloured]}
    named = {code: str(held.classes[code]) for code in coloured}
    with report.chart(10.6, 3.4, caption, "ROC, precision-recall and calibration curves") as figure:
        left, middle, right = figure.subplots(1, 3)
        figures.ranking(left, middle, curves, named)
        figures.calibration(right, bins, *axis_names)


def _add_classes(report: Report, result: ClassAssessment, aucs: np.ndarray) -> None:
    report.heading("Confusion matrix")
    counts, labels = result.confusion, [str(label) for label in result.classes]
    right, sizes, calls = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    with np.errstate(invalid="ignore"):  # a class with no rows, or never called, shows a dash
        shares = right / sizes, 1 - (calls - right) / (result.rows - sizes), right / calls
    side = min(2.2 + 0.24 * len(labels), 10)
    with report.side_by_side():
        caption = "Counts of rows, shaded by their share of the true class."
        with report.chart(side + 0.8, side, caption, "Confusion matrix") as figure:
            figures.confusion(figure.subplots(), labels, counts)
        with report.folded("Each class's figures") if len(labels) > _MOST_CLASSES_UNFOLDED else nullcontext():
            report.table(
                ["class", "rows", "recall", "specificity", "precision", "AUC"],
                zip(labels, sizes, *shares, aucs, strict=True),
                caption="Recall (sensitivity) is the share of a class that is found. Specificity is the "
                "share of other rows that are not mistaken for it. Precision is the share of its predictions "
                "that are right.",
            )


def _add_thresholds(report: Report, held: Predictions, focus: int) -> None:
    label, curve = str(held.classes[focus]), Curve.of(held, focus)
    share = held.class_weights[focus] / held.class_weights.sum()
    thresholds = np.unique([float(f"{t:.2g}") for t in (share / 2, share, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)])
    report.heading("Thresholds")
    report.text(
        f"With kernrec predict --threshold {label}=P, a row is called {label!r} if that class's probability "
        "is at least P. A lower threshold finds more of them, and raises more false alarms."
    )
    with report.side_by_side():
        with report.chart(5.2, 3.3, "", "Sensitivity, specificity and precision by threshold") as figure:
            figures.by_threshold(figure.subplots(), curve, label)
        at = curve.at(thresholds)
        rows = zip(thresholds, curve.sensitivity[at], curve.specificity[at], curve.precision[at], strict=True)
        report.table(["threshold", "sensitivity", "specificity", "precision"], rows)
