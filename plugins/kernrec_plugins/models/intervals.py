"""Prediction intervals: the quantiles of held-out errors, stretched by the error expected in each row.

This is conformal prediction with normalised residuals (Papadopoulos et al. 2008), on cross-validated errors.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.terminal import log
from kernrec_plugins.learned_kernel import LearnedModel


@dataclass(frozen=True)
class Intervals:
    """`spread` gives the logarithm of a row's expected error, from `with_prediction`."""

    spread: LearnedModel
    #: Held-out errors over their rows' expected ones, ascending, and the share of new ones below each.
    errors: np.ndarray
    shares: np.ndarray
    low: float | None = None  # zero, if no target was below it
    high: float | None = None

    def __call__(self, values: Any, predictions: np.ndarray, level: float) -> np.ndarray:
        tails = np.array([1 - level, 1 + level]) / 2
        if (most := 1 - 2 * max(self.shares[0], 1 - self.shares[-1])) < level - 1e-9:
            log.warning(
                f"The model has too few held-out errors for a level of {level:g}. These intervals reach as "
                f"far as the largest of them, which holds about {max(most, 0):.1%} of new rows."
            )
        below, above = np.interp(tails, self.shares, self.errors)
        expected = np.exp(self.spread.scores(with_prediction(values, predictions)))
        bounds = predictions[:, None] + expected * [min(below, 0), max(above, 0)]
        return bounds if self.low is None and self.high is None else bounds.clip(self.low, self.high)


def with_prediction(values: Any, predictions: np.ndarray) -> np.ndarray:
    """What the size of an error may depend on: the prediction, and the columns unless they are sparse."""
    return np.column_stack([predictions, values]) if isinstance(values, np.ndarray) else predictions[:, None]
