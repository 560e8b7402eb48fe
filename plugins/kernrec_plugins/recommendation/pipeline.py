"""Scale the meta-features, select some, and learn which kernels go with them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.recipes.choices import Choice
from kernrec_plugins.knowledge import RankScaler


class Pipeline:
    """A selector (or None) and a multi-label learner on ranked or raw meta-features, fitted together."""

    def __init__(self, learner: Any, selector: Any = None, ranked: bool = True) -> None:
        self.learner, self.selector, self.ranked = learner, selector, ranked

    @classmethod
    def of(cls, learner: Any, selector: Any = None, classifier: Any = None) -> "Pipeline":
        """From choices as in a recipe, `"br"` or `{"br": {...}}`, or from estimators."""
        built = _build("learners", learner)
        if classifier is not None:
            if "base" not in built.get_params(deep=False):
                name = type(built).__name__ if built is learner else Choice.of("learners", learner).name
                raise InputError(
                    f"The learner {name!r} has no base classifier. Leave the classifier out, "
                    "or choose a transformation such as 'br'."
                )
            built = _clone(built).set_params(base=_build("classifiers", classifier))
        return cls(built, None if selector is None else _build("selectors", selector))

    def fit(self, features: np.ndarray, applicable: np.ndarray) -> "Pipeline":
        """Learn from (sets, meta-features) values and a (sets, kernels) 0/1 matrix."""
        Y = np.asarray(applicable, dtype=np.int64)
        self.scale_ = scaling_of(features, self.ranked)
        ranks = self.scale_(features)
        self.selected_ = np.ones(ranks.shape[1], dtype=bool)
        if self.selector is not None:
            self.selected_ = _clone(self.selector).fit(ranks, Y).get_support()
        self.learner_ = _clone(self.learner).fit(ranks[:, self.selected_], Y)
        return self

    def predict(self, features: np.ndarray, *, probabilities: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each data set's kernels as a mask, which may be empty, and every kernel's score.

        With `probabilities`, the scores are those if the learner has any.
        """
        ranks = self.scale_(features)[:, self.selected_]
        if hasattr(self.learner_, "predict_with_scores"):
            sets, scores = self.learner_.predict_with_scores(ranks)
        else:
            sets, scores = self.learner_.predict(ranks), self.learner_.decision_function(ranks)
        if probabilities and hasattr(self.learner_, "predict_proba"):
            scores = self.learner_.predict_proba(ranks)
        return np.asarray(sets, dtype=bool), scores


def scaling_of(known: np.ndarray, ranked: bool) -> Callable[[np.ndarray], np.ndarray]:
    """What turns meta-features into their ranks among the `known` ones, or else leaves them alone."""
    return RankScaler.learn(known).transform if ranked else np.asarray


def never_empty(sets: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`sets`, with the best-scored kernel put into each empty one."""
    best = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
    return np.where(sets.any(axis=1, keepdims=True), sets, best)


def _build(kind: str, spec: Any) -> Any:
    return spec if hasattr(spec, "fit") else Choice.of(kind, spec).build()


def _clone(estimator: Any) -> Any:
    from sklearn.base import clone  # the default recommender needs no scikit-learn

    return clone(estimator)
