"""ML-kNN."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from kernrec_plugins.declarations import Count, Positive, estimator
from kernrec_plugins.learners.base import ProbabilisticLearner
from kernrec_plugins.learners.inputs import Features
from kernrec_plugins.learners.neighbours import NeighbourIndex


@estimator
class MLkNN(ProbabilisticLearner):
    """ML-kNN: Bayes' rule on how many of a row's k nearest neighbours carry each label.

    With c that count, P(label | c) is proportional to P(label) P(c | label). Both factors are smoothed
    frequencies among the training rows, where no row is its own neighbour, even if it has duplicates.
    score = P(label | c) - 1/2. Distances are Euclidean, and a tie goes to the earlier training row.

    Parameters
    ----------
    k : int, default=5
        The number of neighbours; at most one fewer than the training rows are used.
    smoothing : float, default=1.0
        Added to every count. 1 is Laplace's rule.

    Attributes
    ----------
    k_ : int
        The number of neighbours used.
    posterior_ : ndarray of shape (k_ + 1, n_labels)
        P(label | c).

    References
    ----------
    Zhang and Zhou, Pattern Recognition 40(7), 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> MLkNN(k=3).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    k: Count = 5
    _: KW_ONLY
    smoothing: Positive = 1.0
    scale: bool = False
    at_least_one: bool = False

    def _learn_features(self, X: Any) -> tuple[Features, Any]:
        return Features.learn(X, keep_missing=False, keep_sparse=True, scale=self.scale)

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        n_rows, n_labels = Y.shape
        self.k_ = min(self.k, n_rows - 1)
        self._neighbours, self._labels = NeighbourIndex(X), Y
        counts = Y[self._neighbours.of_own_rows(self.k_)].sum(axis=1)
        cells = counts * n_labels + np.arange(n_labels)
        joint = []
        for has in (Y, ~Y):
            tally = np.bincount(cells[has], minlength=(self.k_ + 1) * n_labels)
            seen = tally.reshape(-1, n_labels) + self.smoothing
            prior = (has.sum(axis=0) + self.smoothing) / (n_rows + 2 * self.smoothing)
            joint.append(prior * seen / seen.sum(axis=0))
        self.posterior_ = joint[0] / (joint[0] + joint[1])

    def _probabilities(self, X: Any) -> np.ndarray:
        counts = self._labels[self._neighbours.of(X, self.k_)].sum(axis=1)
        return np.take_along_axis(self.posterior_, counts, axis=0)
