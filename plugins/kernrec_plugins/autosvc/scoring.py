"""The metric that a user asks for, measured on class probabilities."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kernrec_plugins.svm.scores import METRICS, split_metrics

#: The scorings that need no scikit-learn, by their names in `METRICS`. They take any number of classes.
BUILT_IN = {"roc_auc": "auc", "accuracy": "accuracy", "balanced_accuracy": "balanced_accuracy"}

#: From class indices, probabilities, the rows' weights or None, and their positions in X or None.
Measure = Callable[[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray | None], float]


@dataclass(frozen=True)
class Scorer:
    """Higher is better. It gives NaN where it is undefined, as AUC is on rows of one class."""

    name: str
    measure: Measure
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, scoring: Any, classes: np.ndarray, y: np.ndarray, X: Any = None) -> "Scorer":
        """From a scorer's name in scikit-learn, or a callable `scorer(estimator, X, y)`.

        `y` holds the class indices of the training rows. Only a callable needs `X`.
        """
        if isinstance(scoring, str) and scoring in BUILT_IN:
            return cls(scoring, partial(_built_in, BUILT_IN[scoring]))
        from kernrec_plugins.autosvc.sklearn_scorers import adapted

        return cls(*adapted(scoring, classes, y, X))

    def __call__(
        self,
        y: np.ndarray,
        probabilities: np.ndarray,
        weights: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> float:
        return self.measure(y, probabilities, weights, rows)


def usual_metrics(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> dict[str, float]:
    """Each of `METRICS`. AUC is one against the rest, weighted by class size."""
    if weights is None:
        values = split_metrics(y, probabilities, np.array([0, len(y)]))[:, 0].tolist()
        return dict(zip(METRICS, values, strict=True))
    totals, hits = np.bincount(y, weights), np.bincount(y, weights * (probabilities.argmax(axis=1) == y))
    present = np.flatnonzero(totals)
    areas = [_area(probabilities[:, c], weights * (y == c), weights * (y != c)) for c in present]
    values = [
        np.average(areas, weights=totals[present]),
        hits.sum() / totals.sum(),
        np.mean(hits[present] / totals[present]),
    ]
    return dict(zip(METRICS, map(float, values), strict=True))


def _area(scores: np.ndarray, members: np.ndarray, others: np.ndarray) -> float:
    rank = np.unique(scores, return_inverse=True)[1]
    members, others = np.bincount(rank, members), np.bincount(rank, others)
    pairs = members.sum() * others.sum()
    return float(members @ (others.cumsum() - others / 2) / pairs) if pairs else 0.5


def _built_in(
    metric: str, y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None, _: Any
) -> float:
    undefined = metric == "auc" and y.min() == y.max()
    return math.nan if undefined else usual_metrics(y, probabilities, weights)[metric]
