"""The figures that say how good a classifier is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from kernrec_core.errors import listed
from kernrec_core.terminal import counted
from kernrec_plugins.assessment.auc import auc_of, interval
from kernrec_plugins.assessment.predictions import Predictions, critical_value
from kernrec_plugins.assessment.result import FEWEST_TO_JUDGE, LABELLED_ROWS, Assessment, Headline

_MOST_NAMED, _NEGLIGIBLE_AUC = 5, 0.02


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassScores(Assessment):
    """The attributes that an assessment of a classifier adds.

    Attributes
    ----------
    auc : float or None
        Each class against the rest, weighted by class size. None if the rows are all of one class.
    auc_interval : (float, float) or None
        Its 95% interval.
    accuracy, baseline_accuracy : float
        The share of rows labelled right, and the share of the commonest class.
    balanced_accuracy : float
        The mean of `recall`.
    log_loss : float or None
        Over the rows whose class the model knew. None if it gives no probabilities.
    recall : dict
        For each class with rows, the share of them that was found.
    precision : dict
        For each class that was predicted, the share of those predictions that were right.
    mean_probability : dict
        For each class, the share of the rows that the probabilities expect it to have.
    classes : list
    positive : class or None
        The class that the verdict and the report's curves speak of, if one was chosen.
    confusion : ndarray of shape (classes, classes)
        Counts of rows, with true classes down the side and predicted ones along the top.
    """

    _headline_keys = "auc", "auc_interval"

    auc: float | None
    auc_interval: tuple[float, float] | None
    accuracy: float
    baseline_accuracy: float
    balanced_accuracy: float
    log_loss: float | None
    recall: dict[Any, float]
    precision: dict[Any, float] = field(default_factory=dict)
    mean_probability: dict[Any, float] = field(default_factory=dict)
    classes: list[Any]
    positive: Any = None
    confusion: np.ndarray

    @classmethod
    def _figures(cls, held: Predictions, method: str) -> dict[str, Any]:
        def by_class(counts: np.ndarray, totals: np.ndarray) -> dict[Any, float]:
            return {held.classes[code]: float(counts[code] / totals[code]) for code in np.flatnonzero(totals)}

        cells, shares = held.confusion(weighted=True), held.shares
        recall = by_class(cells.diagonal(), held.class_weights)
        auc = auc_of(held) if len(recall) > 1 else None
        right, commonest = held.predicted == held.y, held.y == held.class_weights.argmax()
        gain, noise = held.mean(right.astype(float) - commonest)
        expected = (
            zip(held.classes, (shares @ held.scores).tolist(), strict=True) if held.are_probabilities else ()
        )
        return {
            "auc": auc.value if auc else None,
            "auc_interval": interval(held, auc) if auc else None,
            "accuracy": float(np.average(right, weights=held.weights)),
            "baseline_accuracy": float(np.average(commonest, weights=held.weights)),
            "beats_baseline": gain > critical_value(held.independent_units) * noise,
            "balanced_accuracy": float(np.mean(list(recall.values()))),
            "log_loss": _log_loss(held),
            "recall": recall,
            "precision": by_class(cells.diagonal(), cells.sum(axis=0)),
            "mean_probability": dict(expected),
            "classes": held.classes,
            "confusion": held.confusion(),
            "notes": _unknown_classes(held, method),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return super().from_json({**stored, "confusion": np.array(stored["confusion"])})

    def json(self) -> dict[str, Any]:
        found = super().json()
        for key in ("recall", "precision", "mean_probability"):
            found[key] = {str(label): share for label, share in found[key].items()}
        return found | {
            "classes": [str(label) for label in self.classes],
            "positive": None if self.positive is None else str(self.positive),
            "confusion": self.confusion.tolist(),
        }

    @property
    def headline(self) -> Headline | None:
        if self.auc is None or not self.auc_interval:
            return None
        return Headline("AUC", f"{self.auc:.3f}", self.auc, *self.auc_interval, _NEGLIGIBLE_AUC)

    @property
    def is_small_file(self) -> bool:
        others = self.rows - self.confusion.sum(axis=1).max()
        return self.method == LABELLED_ROWS and others < FEWEST_TO_JUDGE

    @property
    def class_shares(self) -> np.ndarray:
        """Each class's share of the tested rows."""
        sizes = self.predictions.class_weights if self.predictions else self.confusion.sum(axis=1)
        return sizes / sizes.sum()


def named_classes(labels: list[Any]) -> str:
    """Such as "the class 'ill'"."""
    return f"the {'class' if len(labels) == 1 else 'classes'} {listed(list(map(str, labels)), _MOST_NAMED)}"


def _unknown_classes(held: Predictions, method: str) -> list[str]:
    """A note on rows whose class their model had not seen, if there are any."""
    if not held.unknown.any():
        return []
    named = named_classes([held.classes[code] for code in np.unique(held.y[held.unknown])])
    rows = counted(len(set(held.rows[held.unknown])), "missed row")
    missed = f"which counts as {rows} and is left out of the log loss"
    if method == LABELLED_ROWS:
        return [f"The model was fitted without {named}, {missed}."]
    return [f"Testing {named} left no row to learn it from, {missed}. Add rows, or merge rare classes."]


def _log_loss(held: Predictions) -> float | None:
    if not held.are_probabilities or held.unknown.all():
        return None
    given = held.scores[np.arange(len(held.y)), held.y].clip(np.finfo(float).eps, 1)
    return float(np.average(0.0 - np.log(given), weights=held.weights * ~held.unknown))
