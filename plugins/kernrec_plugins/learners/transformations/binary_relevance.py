"""Binary relevance."""

from typing import Any

import numpy as np

from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.transformations.base import ProbabilisticTransformation
from kernrec_plugins.learners.transformations.base_models import class_probabilities


@estimator
class BinaryRelevance(ProbabilisticTransformation):
    """Binary relevance: one two-class model for each label.

    score_k(x) = P_k(relevant | x) - 1/2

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
