"""Class probabilities from the decision values of pairs of classes.

A sigmoid per pair (Platt 1999) gives the log odds l[a, b] of class a against b. They are coupled by
p[a] ~ 1 / (1 + sum over b of exp(-l[a, b])) (Price et al. 1995), which heeds a class's closest rivals
and ignores the rest. That ranks rows better than counting votes does.
"""

from dataclasses import dataclass, replace

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.svm.scores import ovr_scores

# In units of the decision values' deviation: a weak prior for the slope, which steadies small classes,
# and a floor, so that a binary SVM which does badly in cross-validation is muted but never turned around.
_USUAL_SLOPE, _LEAST_SLOPE = 2.0, 0.2
#: For a pair that cross-validation says nothing about: a row on the margin gets odds of 20.
UNTESTED_SLOPE = 3.0


@dataclass(frozen=True)
class Calibration:
    """Log odds = slope * decision value + intercept, for each pair."""

    slope: np.ndarray
    intercept: np.ndarray
    #: The coupled probabilities are raised to this, and normalised again.
    power: float = 1.0
    #: Whether the class with the most votes is always made the most probable, so that labels are `SVC`'s.
    follows_votes: bool = False

    @classmethod
    def learn(
        cls, decisions: np.ndarray, starts: np.ndarray, weights: np.ndarray | None = None
    ) -> "Calibration":
        """From the out-of-fold decision values (rows, pairs) of rows sorted by class."""
        calibration = cls(np.empty(decisions.shape[1]), np.empty(decisions.shape[1]))
        weights = np.ones(len(decisions)) if weights is None else weights / weights.mean()
        _fit_sigmoids(decisions, starts, weights, calibration.slope, calibration.intercept)
        return calibration

    def favouring(self, weights: np.ndarray) -> "Calibration":
        """The same, as if each class were `weights` times as common."""
        log_weights = np.log(weights)
        differences = (log_weights[:, None] - log_weights)[~np.tri(len(weights), dtype=bool)]
        return replace(self, intercept=self.intercept + differences)

    def probabilities(self, decisions: np.ndarray) -> np.ndarray:
        """(rows, classes)."""
        odds = decisions * self.slope
        odds += self.intercept
        np.exp(odds.clip(-300, 300, out=odds), out=odds)
        probabilities = np.ones((len(odds), round((1 + (1 + 8 * odds.shape[1]) ** 0.5) / 2)))
        _couple(odds, probabilities)
        if self.power != 1:
            probabilities = sharpened(probabilities, self.power)
        if self.follows_votes:
            probabilities = _led_by(
                ovr_scores(decisions, probabilities.shape[1]).argmax(axis=1), probabilities
            )
        return probabilities


def sharpened(probabilities: np.ndarray, power: float) -> np.ndarray:
    """The probabilities raised to a power, and normalised. None falls to zero."""
    raised = (probabilities**power).clip(min=1e-300)
    return raised / raised.sum(axis=1, keepdims=True)


def _led_by(chosen: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Level each row's chosen class with those above it, and give it a lead that keeps the rows' order."""
    is_chosen = chosen[:, None] == np.arange(probabilities.shape[1])
    own = probabilities[is_chosen][:, None]
    level = probabilities >= own
    count = level.sum(axis=1, keepdims=True)
    mean = (probabilities * level).sum(axis=1, keepdims=True) / count
    lead = 1e-6 * (1 + own - mean) * (is_chosen - 1 / count)
    return np.where(level, mean + lead, probabilities)


def brier_scores(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row's squared error, halved so that it lies in [0, 1] for any number of classes."""
    return (1 + np.einsum("ij,ij->i", probabilities, probabilities)) / 2 - probabilities[np.arange(len(y)), y]


@compiled
def _fit_sigmoids(
    decisions: np.ndarray, starts: np.ndarray, weights: np.ndarray, slope: np.ndarray, intercept: np.ndarray
) -> None:
    x, target, w = np.empty(len(decisions)), np.empty(len(decisions)), np.empty(len(decisions))
    pair = 0
    for a in range(len(starts) - 2):
        for b in range(a + 1, len(starts) - 1):
            in_a, in_b = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
            if not in_a or not in_b:
                slope[pair], intercept[pair] = UNTESTED_SLOPE, 0.0
                pair += 1
                continue
            n, mean, variance = in_a + in_b, 0.0, 0.0
            for t in range(n):
                row = starts[a] + t if t < in_a else starts[b] + t - in_a
                x[t], w[t] = decisions[row, pair], weights[row]
                target[t] = (in_a + 1) / (in_a + 2) if t < in_a else 1 / (in_b + 2)
                mean += x[t] / n
            for t in range(n):
                variance += (x[t] - mean) ** 2 / n
            # The floor keeps the rounding noise of a constant SVM from being magnified.
            deviation = max(variance**0.5, 1e-3)
            for t in range(n):
                x[t] = (x[t] - mean) / deviation
            steepness, offset = _newton(x[:n], target[:n], w[:n], np.log(w[:in_a].sum() / w[in_a:n].sum()))
            slope[pair], intercept[pair] = steepness / deviation, offset - steepness * mean / deviation
            pair += 1


@compiled
def _newton(x: np.ndarray, target: np.ndarray, w: np.ndarray, offset: float) -> tuple[float, float]:
    slope = _USUAL_SLOPE
    for iteration in range(40):
        g_slope, g_offset, h_slope, h_both, h_offset = slope - _USUAL_SLOPE, 0.0, 1.0, 0.0, 1e-6
        for t in range(len(x)):
            p = 1 / (1 + np.exp(-slope * x[t] - offset))
            error, curvature = w[t] * (p - target[t]), w[t] * p * (1 - p)
            g_slope += error * x[t]
            g_offset += error
            h_slope += curvature * x[t] * x[t]
            h_both += curvature * x[t]
            h_offset += curvature
        d_slope = (h_offset * g_slope - h_both * g_offset) / (h_slope * h_offset - h_both * h_both)
        d_slope = min(d_slope, slope - _LEAST_SLOPE)
        d_offset = (g_offset - h_both * d_slope) / h_offset
        length = max(abs(d_slope), abs(d_offset))
        share = 1 / max(1.0, length * (1 + iteration / 8))  # a limit that tightens, so that it cannot cycle
        slope, offset = slope - share * d_slope, offset - share * d_offset
        if length < 0.05:
            break
    return slope, offset


@compiled
def _couple(odds: np.ndarray, probabilities: np.ndarray) -> None:
    classes = probabilities.shape[1]
    for row in range(len(odds)):
        pair, total = 0, 0.0
        for a in range(classes):
            for b in range(a + 1, classes):
                probabilities[row, a] += 1 / odds[row, pair]
                probabilities[row, b] += odds[row, pair]
                pair += 1
            probabilities[row, a] = 1 / probabilities[row, a]
            total += probabilities[row, a]
        for a in range(classes):
            probabilities[row, a] /= total
