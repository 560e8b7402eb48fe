"""What a model should be good at: the user's `scoring` and `class_weight`, or the default."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kernrec_plugins.validation.target import Classes, Target

#: The scorings that need no scikit-learn, by their names in a target's `metrics`.
BUILT_IN = {"roc_auc": "auc", "accuracy": "accuracy", "balanced_accuracy": "balanced_accuracy"}

#: From some rows' target, their predictions, their weights or None, and their positions in X or None.
Measure = Callable[[Target, np.ndarray, np.ndarray | None, np.ndarray | None], float]


@dataclass(frozen=True)
class Scorer:
    """Higher is better. `measure` gives NaN where it is undefined, as AUC is on rows of one class."""

    name: str
    measure: Measure
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, scoring: Any, target: Target, X: Any = None, weighted: bool = False) -> "Scorer":
        """From a scorer's name in scikit-learn, or a callable `scorer(estimator, X, y)`.

        Only a callable needs `X`. `weighted` says whether the user gave the rows weights.
        """
        if isinstance(scoring, str) and scoring in BUILT_IN and isinstance(target, Classes):
            return cls(scoring, partial(_built_in, BUILT_IN[scoring]))
        from kernrec_plugins.validation.sklearn_scorers import ClassScorer, NumberScorer

        scorer = (ClassScorer if isinstance(target, Classes) else NumberScorer)(scoring, target, X, weighted)
        return cls(scorer.name, scorer, scorer.notes)


@dataclass(frozen=True, eq=False)
class Objective:
    """Without a scorer, candidates are compared by their squared error: for classes, the Brier score."""

    scorer: Scorer | None = None
    class_weights: np.ndarray | None = None  # None if all weigh the same

    @property
    def scoring(self) -> str | None:
        """The name of the metric that the user asked for."""
        return None if self.scorer is None else self.scorer.name


def _built_in(
    metric: str, target: Target, predictions: np.ndarray, weights: np.ndarray | None, _: Any
) -> float:
    undefined = metric == "auc" and np.ptp(target.y) == 0
    return math.nan if undefined else target.metrics(predictions, weights)[metric]
