"""Platt's sigmoid for each pair of classes, fitted by Newton's method."""

import numpy as np

from kernrec_core.compilation import compiled

# In units of the decision values' deviation: a weak prior for the slope, which steadies small classes,
# and a floor, so that a binary SVM which does badly in cross-validation is muted but never turned around.
_USUAL_SLOPE, _LEAST_SLOPE = 2.0, 0.2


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
