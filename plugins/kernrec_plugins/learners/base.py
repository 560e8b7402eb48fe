"""What all multi-label learners share: reading X and Y, and turning scores into sets."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.errors import InputError
from kernrec_plugins.declarations import check_fields
from kernrec_plugins.learners.inputs import Features, label_matrix


class MultiLabelLearner(ClassifierMixin, BaseEstimator, ABC):
    """A subclass writes `_learn_features`, `_fit` and `_scores`. `_fit` gets a boolean label matrix.

    Parameters
    ----------
    at_least_one : bool, default=False
        Give an empty set its top-scoring label.
    scale : bool, default=False
        Map each numeric column to [0, 1] by its training range.
    """

    at_least_one: bool

    def check_parameters(self) -> None:
        """Raise `InputError` if a parameter has a value that `fit` cannot use."""
        check_fields(self)
        seed = getattr(self, "random_state", None)
        is_seed = isinstance(seed, Integral) and 0 <= int(seed) < 2**32
        if not (is_seed or seed is None or isinstance(seed, np.random.RandomState)):
            raise InputError(
                f"random_state must be a whole number below 2**32, a RandomState or None, not {seed!r}."
            )

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from a table and a (rows, labels) matrix of 0 and 1, which scikit-learn wants called `y`."""
        self.check_parameters()
        self.__dict__.pop("classes_", None)  # a fit that fails must not leave half of an earlier model
        self._features, rows = self._learn_features(X)
        warn_of_other_order(X, y=y)
        Y = label_matrix(y, rows.shape[0])
        validate_data(self, X, skip_check_array=True)
        self._fit(rows, Y)
        self.classes_ = np.arange(Y.shape[1])
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A (rows, labels) array of scores. Higher is more relevant."""
        return self._scores(self._rows(X))

    def predict(self, X: Any) -> np.ndarray:
        """A (rows, labels) array with 1 for each label whose score is above the threshold."""
        return self.predict_with_scores(X)[0]

    def predict_with_scores(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """What `predict` and `decision_function` give, from one pass over the rows."""
        scores = self.decision_function(X)
        chosen = scores > self._thresholds(scores)[:, None]
        if self.at_least_one:
            # The top label is in every set that is not empty, so those do not change.
            chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return chosen.astype(np.int64), scores

    @abstractmethod
    def _fit(self, X: Any, Y: np.ndarray) -> None: ...

    @abstractmethod
    def _scores(self, X: Any) -> np.ndarray: ...

    @abstractmethod
    def _learn_features(self, X: Any) -> tuple[Features, Any]: ...

    def _thresholds(self, scores: np.ndarray) -> np.ndarray:
        return np.zeros(len(scores))

    def _rows(self, X: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if getattr(X, "ndim", 2) == 2:  # otherwise the features say how to reshape it
            validate_data(self, X, skip_check_array=True, reset=False)
        return self._features(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.multi_output = tags.target_tags.two_d_labels = True
        tags.target_tags.single_output = tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


class ProbabilisticLearner(MultiLabelLearner):
    """A subclass writes `_fit` and `_probabilities`. A label's score is its probability minus 1/2."""

    @abstractmethod
    def _probabilities(self, X: Any) -> np.ndarray: ...

    def _scores(self, X: Any) -> np.ndarray:
        return self._probabilities(X) - 0.5

    def _has_probabilities(self) -> bool:
        return True

    @available_if(lambda learner: learner._has_probabilities())  # noqa: SLF001 (its own)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label, as a (rows, labels) array."""
        return self._probabilities(self._rows(X))
