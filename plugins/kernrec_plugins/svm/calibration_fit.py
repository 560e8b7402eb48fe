"""Learn a `Calibration` by Newton's method: Platt's sigmoid for each pair of classes, and one power."""

import numpy as np

from kernrec_core.compilation import compiled

# In units of the decision values' deviation: a weak prior for the slope, which steadies small classes,
# and a floor, so that a binary SVM which does badly in cross-validation is muted but never turned around.
_USUAL_SLOPE, _LEAST_SLOPE = 2.0, 0.2
# The weight of the power's prior, against the summed log loss. Fewer classes need less correction.
_PRIOR_TIMES_CLASSES = 20.0
_MOST_POWER = 30.0  # so that the top probability among 500 classes cannot underflow


@compiled
def fit_sigmoids(
    decisions: np.ndarray, starts: np.ndarray, weights: np.ndarray, slope: np.ndarray, intercept: np.ndarray
) -> None:
    """Fill in `slope` and `intercept`. The slope is NaN for a pair that lacks rows of one class."""
    x, target, w = np.empty(len(decisions)), np.empty(len(decisions)), np.empty(len(decisions))
    pair = 0
    for a in range(len(starts) - 2):
        for b in range(a + 1, len(starts) - 1):
            in_a, in_b = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
            if not in_a or not in_b:
                slope[pair], intercept[pair] = np.nan, 0.0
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
            steepness, offset = _sigmoid(x[:n], target[:n], w[:n], np.log(w[:in_a].sum() / w[in_a:n].sum()))
            slope[pair], intercept[pair] = steepness / deviation, offset - steepness * mean / deviation
            pair += 1


@compiled
def _sigmoid(x: np.ndarray, target: np.ndarray, w: np.ndarray, offset: float) -> tuple[float, float]:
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


def learn_power(probabilities: np.ndarray, y: np.ndarray, shares: np.ndarray, cases: int) -> float:
    """The power t >= 1 that minimises the log loss plus a prior of (log t)^2.

    Pairwise coupling is underconfident. A pair's sigmoid never claims odds much above the number of its rows,
    and a class has many rivals: with 40 small classes far apart, the right one gets 0.2. One power for all
    classes (temperature scaling) corrects that, and changes no predicted class.

    `shares` weigh the out-of-fold rows and sum to 1. They come from `cases` independent rows or groups.
    """
    logs = np.log(probabilities / probabilities.max(axis=1, keepdims=True))
    return _best_power(logs, y, shares, _PRIOR_TIMES_CLASSES / probabilities.shape[1] / cases)


@compiled
def _best_power(logs: np.ndarray, y: np.ndarray, shares: np.ndarray, prior: float) -> float:
    power = 1.0
    for _ in range(30):
        slope, curvature = 2 * prior * np.log(power) / power, 2 * prior / power**2
        for row in range(len(y)):
            total = mean = square = 0.0
            for log in logs[row]:
                if power * log > -20:
                    part = np.exp(power * log)
                    total, mean, square = total + part, mean + part * log, square + part * log * log
            slope += shares[row] * (mean / total - logs[row, y[row]])
            curvature += shares[row] * (square / total - (mean / total) ** 2)
        last, power = power, max(1.0, power / 2, min(power - slope / curvature, 2 * power, _MOST_POWER))
        if abs(power - last) < 0.03 * power:
            break
    return power
