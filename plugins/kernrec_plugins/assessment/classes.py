"""The assessment of a classifier: its figures, its words and its tables."""

from typing import Any

import numpy as np

from kernrec_plugins.assessment import wording
from kernrec_plugins.assessment.class_scores import ClassScores
from kernrec_plugins.assessment.predictions import Answers, Predictions
from kernrec_plugins.assessment.result import FIGURES_HEADER, ShownTable

_MOST_CLASSES_IN_MATRIX, _MOST_CLASSES_LISTED = 6, 12


class ClassAssessment(ClassScores):
    """How a classifier did on rows that had no part in making it."""

    @classmethod
    def of(
        cls, y: Any, probabilities: np.ndarray, classes: Any, predicted: Any = None, groups: Any = None
    ) -> "ClassAssessment":
        """Assess one model's answers for labelled rows. A label that is not in `classes` counts as missed."""
        answers = Answers(np.arange(len(probabilities)), classes, probabilities, predicted)
        return cls.measure(Predictions.gather(y, [answers], groups))

    @property
    def brief(self) -> str:
        return wording.brief(self)

    @property
    def tables(self) -> list[ShownTable]:
        return [_figure_table(self), _class_table(self)]

    def _findings(self) -> list[str]:
        return wording.findings(self)

    def _failings(self) -> list[str]:
        return wording.failings(self)


def _figure_table(result: ClassScores) -> ShownTable:
    """The baseline ignores the columns: it answers the commonest class, with the classes' shares."""
    shares = result.class_shares[result.class_shares > 0]
    rows: list[list[Any]] = [
        *([name, value, None, "the metric you asked for"] for name, value in result.requested.items()),
        ["AUC", result.auc, 0.5, "how often a row of a class outranks one of another"],
        ["accuracy", result.accuracy, result.baseline_accuracy, "the share of rows labelled correctly"],
        ["balanced accuracy", result.balanced_accuracy, 1 / len(shares), "the mean of the classes' recalls"],
        ["log loss", result.log_loss, 0.0 - shares @ np.log(shares), "error of the probabilities; 0 is best"],
    ]
    return ShownTable(FIGURES_HEADER, [row for row in rows if row[1] is not None])


def _class_table(result: ClassScores) -> ShownTable:
    """The confusion matrix with each class's recall. Of many classes, the weakest and their mistakes."""
    codes = {label: code for code, label in enumerate(result.classes)}
    counts = {label: result.confusion[codes[label]].tolist() for label in result.recall}
    if len(codes) <= _MOST_CLASSES_IN_MATRIX:
        rows = [[str(label), sum(row), result.recall[label], *row] for label, row in counts.items()]
        return ShownTable(["true class", "rows", "recall", *(f"called {label}" for label in codes)], rows)
    rows = []
    for label in sorted(counts, key=lambda label: result.recall[label])[:_MOST_CLASSES_LISTED]:
        wrong = [0 if code == codes[label] else count for code, count in enumerate(counts[label])]
        mistake = f"{result.classes[np.argmax(wrong)]} ({max(wrong):,})" if any(wrong) else None
        rows.append([str(label), sum(counts[label]), result.recall[label], mistake])
    title = f"The {len(rows)} weakest of {len(counts)} classes" if len(rows) < len(counts) else None
    return ShownTable(["true class", "rows", "recall", "most often mistaken for"], rows, title)
