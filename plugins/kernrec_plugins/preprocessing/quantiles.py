"""The rank scaling's inner loop."""

import numpy as np

from kernrec_core.compilation import compiled


@compiled
def to_quantiles(X: np.ndarray, knots: np.ndarray) -> None:
    """Interpolate between knots, onto a uniform spread of variance 1. Ties share their middle rank."""
    last = knots.shape[1] - 1
    for row in range(len(X)):
        for column in range(len(knots)):
            x, below, at_most = X[row, column], 0, 0
            for k in range(last + 1):  # counting vectorises, and beats a binary search's missed branches
                below += knots[column, k] < x
                at_most += knots[column, k] <= x
            if below == at_most and 0 < below <= last:
                low, high = knots[column, below - 1], knots[column, below]
                place = below - 1 + (x - low) / (high - low)
            else:
                place = (below + at_most - 1) / 2
            X[row, column] = (place / max(last, 1) - 0.5) * 12**0.5
