"""Class probabilities from the decision values of pairs of classes.

A sigmoid per pair (Platt 1999) gives the log odds l[a, b] of class a against b. They are coupled by
p[a] ~ 1 / (1 + sum over b of exp(-l[a, b])) (Price et al. 1995), which heeds a class's closest rivals
and ignores the rest. That ranks rows better than counting votes does.
"""

from dataclasses import dataclass, replace

import numpy as np

from kernrec_plugins.svm.fitted import pair_places

# For a pair that cross-validation says nothing about: a row on the margin gets odds of 20.
_UNTESTED_SLOPE = 3.0


@dataclass(frozen=True)
class Calibration:
    """Log odds = slope * decision value + intercept, for each pair."""

    slope: np.ndarray
    intercept: np.ndarray
    #: The coupled probabilities are raised to this, and normalised again.
    power: float = 1.0
    #: Whether the class with the most votes is always made the most probable, so that labels are `SVC`'s.
    follows_votes: bool = False
    #: Each class counts as if it were this many times as common.
    class_weights: np.ndarray | None = None

    @classmethod
    def learn(
        cls, decisions: np.ndarray, starts: np.ndarray, weights: np.ndarray | None = None
    ) -> "Calibration":
        """From the out-of-fold decision values (rows, pairs) of rows sorted by class."""
        # Imported here, so that predicting needs no numba.
        from kernrec_plugins.svm.calibration_fit import fit_sigmoids

        calibration = cls(np.empty(decisions.shape[1]), np.empty(decisions.shape[1]))
        weights = np.ones(len(decisions)) if weights is None or not len(weights) else weights / weights.mean()
        fit_sigmoids(decisions, starts, weights, calibration.slope, calibration.intercept)
        calibration.slope[np.isnan(calibration.slope)] = _UNTESTED_SLOPE
        return calibration

    @classmethod
    def untested(cls, classes: int) -> "Calibration":
        """For SVMs that no row could be held out from."""
        pairs = classes * (classes - 1) // 2
        return cls(np.full(pairs, _UNTESTED_SLOPE), np.zeros(pairs))

    def shifted(self, class_weights: np.ndarray) -> "Calibration":
        """The same, as if each class were that many times as common."""
        before = 1.0 if self.class_weights is None else self.class_weights
        return replace(self, class_weights=before * class_weights)

    def __call__(self, decisions: np.ndarray) -> np.ndarray:
        """The probabilities, (rows, classes)."""
        odds = np.multiply(decisions.T, self.slope[:, None], order="C")
        odds += self.intercept[:, None]
        probabilities = self.adjusted(_coupled(np.exp(odds.clip(-300, 300, out=odds), out=odds)))
        if not self.follows_votes:
            return probabilities
        from kernrec_plugins.svm.scores import ovr_scores

        return led_by(ovr_scores(decisions, probabilities.shape[1]).argmax(axis=1), probabilities)

    def adjusted(self, coupled: np.ndarray) -> np.ndarray:
        """Coupled probabilities, with the power and the class weights applied. None falls to zero."""
        if self.power != 1:
            raised = (coupled**self.power).clip(min=1e-300)
            coupled = raised / raised.sum(axis=1, keepdims=True)
        return coupled if self.class_weights is None else prior_shifted(coupled, self.class_weights)


@dataclass(frozen=True)
class MeanCorrection:
    """The calibration of an SVR. Its loss aims at the median, and `shift` moves that to the mean."""

    shift: float = 0.0
    low: float | None = None
    high: float | None = None

    def __call__(self, decisions: np.ndarray) -> np.ndarray:
        means = decisions + self.shift
        return means if self.low is None else means.clip(self.low, self.high)


def prior_shifted(probabilities: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """The probabilities that hold if each class is that many times as common."""
    weighted = probabilities * class_weights
    return weighted / weighted.sum(axis=1, keepdims=True)


def led_by(chosen: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Level each row's chosen class with those above it, and give it a lead that keeps the rows' order."""
    is_chosen = chosen[:, None] == np.arange(probabilities.shape[1])
    own = (probabilities * is_chosen).sum(axis=1, keepdims=True)
    level = probabilities >= own
    count = level.sum(axis=1, keepdims=True)
    mean = (probabilities * level).sum(axis=1, keepdims=True) / count
    lead = 1e-6 * (1 + own - mean) * (is_chosen - 1 / count)
    return np.where(level, mean + lead, probabilities)


def brier_scores(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row's squared error, halved so that it lies in [0, 1] for any number of classes."""
    return (1 + np.einsum("ij,ij->i", probabilities, probabilities)) / 2 - probabilities[np.arange(len(y)), y]


def _coupled(odds: np.ndarray) -> np.ndarray:
    """(rows, classes) from the odds (pairs, rows)."""
    classes = round((1 + (1 + 8 * len(odds)) ** 0.5) / 2)
    (first, second), rivals = pair_places(classes), np.empty((2 * len(odds), odds.shape[1]))
    rivals[first], rivals[second] = 1 / odds, odds
    shares = 1 / (1 + rivals.reshape(classes, classes - 1, -1).sum(axis=1))
    return np.ascontiguousarray((shares / shares.sum(axis=0)).T)
