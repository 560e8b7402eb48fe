"""Let a scikit-learn scorer, which asks an estimator, judge probabilities that are already there."""

import inspect
import logging
import math
import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import _safe_indexing

from kernrec_core.errors import InputError, shown
from kernrec_core.parameters import require_choice
from kernrec_plugins.autosvc.model import log_odds
from kernrec_plugins.autosvc.scoring import Measure

_OF_ONE_CLASS = (
    "f1",
    "precision",
    "recall",
    "jaccard",
    "average_precision",
    "positive_likelihood_ratio",
    "neg_negative_likelihood_ratio",
)


class _Answers(ClassifierMixin, BaseEstimator):
    """A classifier that gives the same probabilities whatever it is asked."""

    def __init__(self, classes: np.ndarray, probabilities: np.ndarray) -> None:
        self.classes_, self.probabilities = classes, probabilities

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.probabilities

    def decision_function(self, X: Any) -> np.ndarray:
        return log_odds(self.probabilities)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.probabilities.argmax(axis=1)]


def adapted(scoring: Any, classes: np.ndarray, y: np.ndarray, X: Any) -> tuple[str, Measure, tuple[str, ...]]:
    """The scorer's name, its measure, and what to tell the user about it."""
    if isinstance(scoring, list | tuple | set | dict):
        raise InputError(f"scoring cannot be {shown(scoring)}. Give one scorer, to choose the winner by.")
    if not callable(scoring):
        require_choice("scoring", scoring, tuple(get_scorer_names()))
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))
    if callable(scoring) and _is_metric(scoring):
        raise InputError(f"scoring={name} is a metric, not a scorer. Give make_scorer({name}).")
    scorer, order, labels, notes = get_scorer(scoring), np.arange(len(classes)), classes, []
    if classes.dtype == object and not isinstance(classes[0], str):
        labels = np.array(classes.tolist())  # scikit-learn's metrics refuse numbers of dtype object
    if scoring in _OF_ONE_CLASS:
        positive = _positive_class(name, classes, y)
        order, labels = (order, order) if positive else (order[::-1], order[::-1])
        notes.append(f"{name} is that of the class {classes.tolist()[positive]!r}.")
    rows_of_X = None if isinstance(scoring, str) else X.tocsr() if hasattr(X, "tocsr") else X
    takes_weights = True

    def measure(y: np.ndarray, probabilities: np.ndarray, weights: Any, rows: Any) -> float:
        nonlocal takes_weights
        answers = _Answers(labels[order], probabilities[:, order])
        asked = None if rows_of_X is None or rows is None else _safe_indexing(rows_of_X, rows)
        options = {"sample_weight": weights} if takes_weights and weights is not None else {}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)  # a poor candidate may never predict some class
                value = scorer(answers, asked, labels[y], **options)
        except TypeError:
            if not options:
                raise
            takes_weights = False
            value = measure(y, probabilities, None, rows)
            logging.getLogger("kernrec").warning(f"{name} takes no sample_weight, so it counts rows alike.")
        except ValueError as error:
            if len(np.unique(y)) < len(classes):
                return math.nan
            raise InputError(f"scoring={name} cannot judge these classes: {error} Choose another.") from error
        if np.ndim(value) or isinstance(value, dict):
            raise InputError(f"scoring={name} gives several values. Give a scorer with one, to choose by.")
        return float(value)

    return name, measure, tuple(notes)


def _is_metric(function: Any) -> bool:
    """A metric starts with the true labels, and a scorer with an estimator."""
    return list(inspect.signature(function).parameters)[:1] in (["y_true"], ["y1"], ["labels_true"])


def _positive_class(name: str, classes: np.ndarray, y: np.ndarray) -> int:
    """Class 1, as in scikit-learn. Where that would fail, the rarer class."""
    if len(classes) > 2:
        if name == "average_precision" or "likelihood" in name:
            raise InputError(f"scoring={name} needs two classes, not {len(classes)}. Use roc_auc.")
        raise InputError(
            f"scoring={name} needs two classes, not {len(classes)}. Use {name}_macro or {name}_weighted."
        )
    ones = [k for k, label in enumerate(classes.tolist()) if str(label).lower() in ("1", "1.0", "true")]
    return ones[0] if ones else int(np.mean(y) <= 0.5)
