"""Let a scikit-learn scorer, which asks an estimator, score predictions that are already there."""

import inspect
import math
import re
import threading
import warnings
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import _safe_indexing

from kernrec_core.errors import InputError, shown
from kernrec_core.parameters import require_choice
from kernrec_core.terminal import log
from kernrec_plugins.models import log_odds
from kernrec_plugins.validation.target import Classes, Target

_OF_ONE_CLASS = ("f1", "precision", "recall", "jaccard", "average_precision")
_LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")
# The warning filters are common to all threads, so two that change and restore them at once would spoil them.
_FILTERS = threading.RLock()


class _Recorded(BaseEstimator):
    """An estimator that knows its predictions for the rows of `X`, and for no others."""

    def __init__(self, predictions: np.ndarray, X: Any, scoring: str) -> None:
        self.predictions, self.X, self.scoring = predictions, X, scoring

    def _predictions_for(self, X: Any) -> np.ndarray:
        if X is self.X:
            return self.predictions
        places = {key: place for place, key in enumerate(_keys(self.X))}
        if -1 in (found := [places.get(key, -1) for key in _keys(X)]):
            raise InputError(
                f"scoring={self.scoring} asks for predictions of rows other than the test rows that it was "
                "given. Only those are known in the search. Choose another scorer, or use GridSearchCV."
            )
        return self.predictions[found]


class _RecordedRegressor(RegressorMixin, _Recorded):
    def predict(self, X: Any) -> np.ndarray:
        return self._predictions_for(X)[:, 0]


class _RecordedClassifier(ClassifierMixin, _Recorded):
    classes_: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._predictions_for(X)

    def decision_function(self, X: Any) -> np.ndarray:
        return log_odds(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class _SklearnScorer:
    """A `Measure`, with its `name` and the `notes` that the user should read."""

    notes: tuple[str, ...] = ()

    def __init__(self, scoring: Any, X: Any, weighted: bool) -> None:
        if isinstance(scoring, list | tuple | set | dict):
            raise InputError(f"scoring cannot be {shown(scoring)}. Give one scorer, to choose the winner by.")
        if not callable(scoring):
            require_choice("scoring", scoring, tuple(get_scorer_names()))
        self._is_named = isinstance(scoring, str)
        self.name = name = scoring if self._is_named else getattr(scoring, "__name__", repr(scoring))
        if callable(scoring) and _is_metric(scoring):
            raise InputError(f"scoring={name} is a metric, not a scorer. Give make_scorer({name}).")
        self._scorer, self._weighted, self._takes_weights = get_scorer(scoring), weighted, True
        self._X = None if self._is_named else X.tocsr() if hasattr(X, "tocsr") else X

    def _rows_of_X(self, rows: Any) -> Any:
        return None if self._X is None or rows is None else _safe_indexing(self._X, rows)

    def _score(self, estimator: _Recorded, y: np.ndarray, weights: Any, may_be_undefined: bool) -> float:
        try:
            value = self._call(estimator, estimator.X, y, weights)
        except InputError:
            raise
        except ValueError as error:
            if may_be_undefined:
                return math.nan
            raise InputError(
                f"scoring={self.name} does not suit this target: {error} Choose another."
            ) from error
        if np.ndim(value) or isinstance(value, dict):
            raise InputError(
                f"scoring={self.name} gives several values. Give a scorer with one, to choose by."
            )
        return float(value)

    def _call(self, estimator: _Recorded, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Any:
        with _FILTERS, warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a poor candidate may never predict some class
            if weights is None or not self._takes_weights:
                return self._scorer(estimator, X, y)
            try:
                return self._scorer(estimator, X, y, sample_weight=weights)
            except TypeError:
                value, self._takes_weights = self._scorer(estimator, X, y), False
        if self._weighted:
            log.warning(f"{self.name} takes no sample_weight, so it counts rows alike.")
        return value


class NumberScorer(_SklearnScorer):
    def __init__(self, scoring: Any, target: Any, X: Any, weighted: bool) -> None:
        super().__init__(scoring, X, weighted)
        if self._is_named:
            if not re.fullmatch(r"r2|explained_variance|d2_absolute.*|.*_(error|deviance)", self.name):
                raise InputError(
                    f"scoring={self.name} is for classes, and this target is a number. Choose one such as "
                    "r2 or neg_mean_absolute_error."
                )
            mean = np.full((len(target.y), 1), target.y.mean())
            self._score(_RecordedRegressor(mean, None, self.name), target.y, None, may_be_undefined=False)

    def __call__(self, target: Target, predictions: np.ndarray, weights: Any, rows: Any) -> float:
        estimator = _RecordedRegressor(predictions, self._rows_of_X(rows), self.name)
        # A named scorer suits the target, but a deviance is undefined for a candidate that predicts 0.
        return self._score(estimator, target.y, weights, may_be_undefined=self._is_named)


class ClassScorer(_SklearnScorer):
    def __init__(self, scoring: Any, target: Any, X: Any, weighted: bool) -> None:
        super().__init__(scoring, X, weighted)
        # Named scorers get class indices, which all of them take. A callable gets the user's labels.
        self._order = np.arange(len(target.labels))
        self._labels = self._order if self._is_named else _with_own_type(target.labels)
        if scoring in (*_OF_ONE_CLASS, *_LIKELIHOOD_RATIOS):
            positive = _positive_class(self.name, target)
            self._labels = self._order = self._order if positive else self._order[::-1]
            self.notes = (f"{self.name} is that of the class {target.labels.tolist()[positive]!r}.",)

    def __call__(self, target: Target, probabilities: np.ndarray, weights: Any, rows: Any) -> float:
        y, absent = target.y, np.setdiff1d(self._order, target.y)
        if self.name in ("neg_log_loss", "neg_brier_score") and len(absent):
            # These want a row of every class, and one of weight 0 changes nothing.
            weights = np.append(np.ones(len(y)) if weights is None else weights, np.zeros(len(absent)))
            y, probabilities = np.append(y, absent), np.vstack([probabilities, probabilities[0 * absent]])
        estimator = _RecordedClassifier(probabilities[:, self._order], self._rows_of_X(rows), self.name)
        estimator.classes_ = self._labels[self._order]
        return self._score(estimator, self._labels[y], weights, may_be_undefined=bool(len(absent)))


def _keys(X: Any) -> list[Any]:
    """One for each row, and the same for equal rows."""
    if hasattr(X, "tocsr"):
        rows = (X.tocsr()[[i]] for i in range(X.shape[0]))
        return [joblib.hash((X.shape[1], row.indices, row.data)) for row in rows]
    texts = pd.DataFrame(np.asarray(X, dtype=object)).astype(str)
    return pd.util.hash_pandas_object(texts, index=False).tolist()


def _with_own_type(labels: np.ndarray) -> np.ndarray:
    """scikit-learn's metrics refuse numbers of dtype object."""
    return np.array(labels.tolist()) if labels.dtype == object and not isinstance(labels[0], str) else labels


def _is_metric(function: Any) -> bool:
    """A metric starts with the true labels, and a scorer with an estimator."""
    return list(inspect.signature(function).parameters)[:1] in (["y_true"], ["y1"], ["labels_true"])


def _positive_class(name: str, target: Classes) -> int:
    """As in scikit-learn: class 1, or a likelihood ratio's second. Where that fails, the rarer class."""
    if (classes := len(target.labels)) > 2:
        has_average = name not in ("average_precision", *_LIKELIHOOD_RATIOS)
        other = f"{name}_macro or {name}_weighted" if has_average else "roc_auc"
        raise InputError(f"scoring={name} needs two classes, not {classes}. Use {other}.")
    if target.positive is not None:
        return int(target.labels.tolist()[1] == target.positive)
    if name in _LIKELIHOOD_RATIOS:
        return 1
    ones = [k for k, label in enumerate(target.labels.tolist()) if str(label).lower() in ("1", "1.0", "true")]
    return ones[0] if ones else int(np.mean(target.y) <= 0.5)
