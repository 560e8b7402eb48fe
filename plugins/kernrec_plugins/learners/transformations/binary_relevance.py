"""Binary relevance."""

from typing import Any

import numpy as np

from kernrec_plugins.learners.transformations.base import ProbabilisticTransformation
from kernrec_plugins.learners.transformations.base_models import class_probabilities


class BinaryRelevance(ProbabilisticTransformation):
    """Binary relevance: one two-class model for each label.

    score_k(x) = P_k(relevant | x) - 1/2

    Parameters
    ----------
    base : str or classifier, default="random_forest"
        A classifier's component name, or any scikit-learn classifier.
    base_params : dict, optional
        Parameters for the base, such as `{"n_estimators": 10}`.
    at_least_one : bool, default=False
        Give an empty set its top-scoring label.
    random_state : int, RandomState or None, default=0
        Seeds each base classifier that has no seed of its own.

    Attributes
    ----------
    estimators_ : list
        A model for each label.

    References
    ----------
    Tsoumakas and Katakis, Multi-label classification: an overview, 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> BinaryRelevance("c45").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        trainer = self._trainer(X, self._features.levels)
        self.estimators_ = [trainer.fit(relevant) for relevant in Y.T]

    def _probabilities(self, X: Any) -> np.ndarray:
        return np.column_stack([class_probabilities(model, X)[:, 1] for model in self.estimators_])
