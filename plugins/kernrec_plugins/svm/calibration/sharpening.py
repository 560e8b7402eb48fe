"""Learn the power that makes coupled probabilities as sure as the classifier is right.

Pairwise coupling is underconfident. A pair's sigmoid never claims odds much above the number of its rows,
and a class has many rivals: with 40 small classes far apart, the right one gets 0.2. One power for all
classes (temperature scaling) corrects that, and changes no predicted class.
"""

import numpy as np

from kernrec_core.compilation import compiled

# The prior's weight against the summed log loss. The fewer the classes, the less there is to correct.
_PRIOR_TIMES_CLASSES = 20.0
_MOST_POWER = 30.0  # so that the top probability among 500 classes cannot underflow


def learn_power(probabilities: np.ndarray, y: np.ndarray, shares: np.ndarray, cases: int) -> float:
    """The power t >= 1 that minimises the log loss plus a prior of (log t)^2.

    `shares` weigh the out-of-fold rows and sum to 1. They come from `cases` independent rows or groups.
    """
    logs = np.log(probabilities / probabilities.max(axis=1, keepdims=True))
    return _newton(logs, y, shares, _PRIOR_TIMES_CLASSES / probabilities.shape[1] / cases)


@compiled
def _newton(logs: np.ndarray, y: np.ndarray, shares: np.ndarray, prior: float) -> float:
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
