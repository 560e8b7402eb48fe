"""Label powerset."""

import warnings
from typing import Any

import numpy as np

from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.transformations.base import ProbabilisticTransformation
from kernrec_plugins.learners.transformations.base_models import class_probabilities, gives_probabilities


@estimator
class LabelPowerset(ProbabilisticTransformation):
    """Label powerset: one model whose classes are the label sets seen in training.

    It predicts the most probable set. With p_k the total probability of the sets that hold label k,
    score_k = p_k inside the predicted set and p_k - 1 outside it, so the set leads the ranking.

    Attributes
    ----------
    label_sets_ : ndarray of shape (n_sets, n_labels)
        The distinct label sets.
    estimator_ : object
        The model of their positions.

    References
    ----------
    Tsoumakas and Katakis, Multi-label classification: an overview, 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> LabelPowerset("c45").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        self.label_sets_, classes = np.unique(Y, axis=0, return_inverse=True)
        trainer = self._trainer(X, self._features.levels)
        with warnings.catch_warnings():
            # Scikit-learn suspects a regression target when classes are many. Here they are meant to be.
            warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
            self.estimator_ = trainer.fit(classes.ravel(), len(self.label_sets_))

    def _scores(self, X: Any) -> np.ndarray:
        of_sets = self._set_probabilities(X)
        # An SVM's votes can disagree with its largest decision value.
        best = of_sets.argmax(axis=1) if gives_probabilities(self.estimator_) else self.estimator_.predict(X)
        of_labels = np.clip(of_sets @ self.label_sets_, np.finfo(float).tiny, 1)
        return np.where(self.label_sets_[best], of_labels, of_labels - 1)

    def _set_probabilities(self, X: Any) -> np.ndarray:
        return class_probabilities(self.estimator_, X, len(self.label_sets_))

    def _probabilities(self, X: Any) -> np.ndarray:
        return np.minimum(self._set_probabilities(X) @ self.label_sets_, 1)
