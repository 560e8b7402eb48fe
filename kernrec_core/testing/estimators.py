"""The contracts of multi-label learners and feature selectors, which are scikit-learn estimators."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from kernrec_core.testing.contract import close, enforce, require, require_array

Problem = tuple[np.ndarray, np.ndarray]


def _problem(rows: int = 24, columns: int = 5, labels: int = 3) -> Problem:
    """Label j holds where column j is high."""
    X = np.random.default_rng(0).random((rows, columns))
    return X, (X[:, np.arange(labels) % columns] > np.linspace(0.4, 0.6, labels)).astype(np.int64)


def _changed(X: Any = 1, Y: Any = 1, always: Any = 0) -> Callable[[], Problem]:
    return lambda: (_problem()[0] * X, _problem()[1] * Y | always)


_CASES: dict[str, Callable[[], Problem]] = {
    "an ordinary problem": _problem,
    "a label that no row has and one that every row has": _changed(Y=[0, 1, 1], always=[0, 0, 1]),
    "the same labels in every row": _changed(Y=0, always=[1, 0, 1]),
    "only constant columns": _changed(X=0),
    "one column": lambda: _problem(columns=1),
    "two labels": lambda: _problem(labels=2),
    "four rows": lambda: _problem(rows=4, columns=10),
}


def check_learner(learner: Any) -> None:
    """0/1 predictions and finite scores of the right shape, that are repeatable and point the right way."""
    enforce(learner, BaseEstimator, (_predicts,), _CASES)
    enforce(
        learner, BaseEstimator, (_scores_relevant_labels_higher,), {"an easy problem": lambda: _problem(60)}
    )


def check_selector(selector: Any) -> None:
    """A repeatable mask that keeps at least one column, and a `transform` that agrees with it."""
    enforce(selector, BaseEstimator, (_selects,), _CASES)


def _fitted(estimator: Any, problem: Problem) -> Any:
    estimator = clone(estimator)
    X, Y = (part.copy() for part in problem)
    require(estimator.fit(X, Y) is estimator, "fit must return self")
    require(np.array_equal(X, problem[0]) and np.array_equal(Y, problem[1]), "fit must not change X or Y")
    return estimator


def _predicts(learner: Any, problem: Problem) -> None:
    X, Y = problem
    fitted = _fitted(learner, problem)
    predicted = require_array(fitted.predict(X), Y.shape, "predict")
    require(np.isin(predicted, (0, 1)).all(), "predict must give only 0 and 1")
    scores = require_array(fitted.decision_function(X), Y.shape, "decision_function")
    alone = require_array(fitted.decision_function(X[:1]), Y[:1].shape, "for one row, decision_function")
    require(close(scores, np.vstack([alone, scores[1:]])), "a row's scores must not depend on the other rows")
    again = _fitted(learner, problem).decision_function(X)
    require(close(scores, again), "two fits must give the same scores; let random_state default to a number")


def _scores_relevant_labels_higher(learner: Any, problem: Problem) -> None:
    X, Y = problem
    scores = _fitted(learner, problem).decision_function(X)
    require(scores[Y == 1].mean() > scores[Y == 0].mean(), "relevant labels must get the higher scores")


def _selects(selector: Any, problem: Problem) -> None:
    X = problem[0]
    fitted = _fitted(selector, problem)
    mask = require_array(fitted.get_support(), X.shape[1:], "get_support")
    require(mask.dtype == bool, "get_support must give a boolean mask")
    require(mask.any(), "it must keep at least one column")
    require(np.array_equal(fitted.transform(X), X[:, mask]), "transform must give the columns of get_support")
    again = _fitted(selector, problem).get_support()
    require(
        np.array_equal(mask, again),
        "two fits must keep the same columns; let random_state default to a number",
    )
