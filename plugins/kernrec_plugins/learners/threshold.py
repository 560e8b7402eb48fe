"""Turn a ranking into a set: a threshold that is a linear function of the row's scores."""

from typing import Any

import numpy as np

from kernrec_plugins.learners.base import MultiLabelLearner

_RIDGE = 1e-6


class LearnedThreshold(MultiLabelLearner):
    """A learner whose scores only rank. Its `_fit` ends by calling `_fit_threshold`.

    Attributes
    ----------
    threshold_coef_, threshold_intercept_ : ndarray, float
        The threshold's linear model.
    """

    def thresholds(self, X: Any) -> np.ndarray:
        """For each row, the score that a label must exceed to be predicted."""
        return self._thresholds(self.decision_function(X))

    def _fit_threshold(self, scores: np.ndarray, Y: np.ndarray, beyond: float, highest: bool) -> None:
        """Regress each row's best cut on its scores. The outermost cuts lie `beyond` the outermost scores."""
        cuts = _highest_best_cuts(scores, Y, beyond) if highest else -_highest_best_cuts(-scores, ~Y, beyond)
        design = np.column_stack([scores, np.ones(len(scores))])
        # A kernel machine's scores sum to zero, so without the ridge the system is singular.
        normal = design.T @ design + _RIDGE * np.identity(design.shape[1])
        weights = np.linalg.solve(normal, design.T @ cuts)
        self.threshold_coef_, self.threshold_intercept_ = weights[:-1], float(weights[-1])

    def _thresholds(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.threshold_coef_ + self.threshold_intercept_


def _highest_best_cuts(scores: np.ndarray, Y: np.ndarray, beyond: float) -> np.ndarray:
    """For each row, the highest of the cuts through its scores that make the fewest label errors."""
    order = np.argsort(-scores, axis=1)
    ranked, relevant = np.take_along_axis(scores, order, axis=1), np.take_along_axis(Y, order, axis=1)
    cuts = np.hstack([ranked[:, :1] + beyond, (ranked[:, :-1] + ranked[:, 1:]) / 2, ranked[:, -1:] - beyond])
    added_errors = np.zeros(cuts.shape)
    added_errors[:, 1:] = np.where(relevant, -1, 1).cumsum(axis=1)
    added_errors[:, 1:-1][ranked[:, :-1] == ranked[:, 1:]] = np.inf  # no cut parts equal scores
    return cuts[np.arange(len(cuts)), added_errors.argmin(axis=1)]
