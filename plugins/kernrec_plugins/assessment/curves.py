"""How one class fares against the rest at every threshold, and how true the probabilities are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernrec_plugins.assessment.predictions import Predictions

_MOST_BINS, _LEAST_ROWS_IN_BIN = 10, 25


@dataclass(frozen=True)
class Curve:
    """Calling a row the class when its score is at least each threshold. The first threshold calls none."""

    thresholds: np.ndarray  # falling
    found: np.ndarray  # the weight of the class's rows that are called
    false_alarms: np.ndarray  # and of the others

    @classmethod
    def of(cls, held: Predictions, code: int) -> "Curve":
        negated, place = np.unique(-held.scores[:, code], return_inverse=True)
        member = held.y == code
        sums = (np.r_[0, np.bincount(place, held.weights * rows).cumsum()] for rows in (member, ~member))
        return cls(np.r_[np.inf, -negated], *sums)

    @property
    def sensitivity(self) -> np.ndarray:
        return self.found / self.found[-1]

    @property
    def specificity(self) -> np.ndarray:
        return 1 - self.false_alarms / self.false_alarms[-1]

    @property
    def precision(self) -> np.ndarray:
        """NaN where no row is called."""
        called = self.found + self.false_alarms
        return self.found / np.where(called > 0, called, np.nan)

    def at(self, thresholds: np.ndarray) -> np.ndarray:
        """The positions on the curve of any thresholds."""
        return np.searchsorted(-self.thresholds, -thresholds, side="right") - 1


class Reliability(NamedTuple):
    """For each bin of rows: the mean probability given, the share that came true, and its 95% interval."""

    said: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray


def reliability(held: Predictions, said: np.ndarray, came_true: np.ndarray) -> Reliability:
    """Bins of about equal size, with Wilson's intervals, in which a group counts once."""
    bins = int(np.clip(len(said) // _LEAST_ROWS_IN_BIN, 2, _MOST_BINS))
    place = np.searchsorted(np.quantile(said, np.arange(1, bins) / bins), said)
    masks = [place == number for number in np.unique(place)]
    mean, share = (
        np.array([np.average(values[mask], weights=held.weights[mask]) for mask in masks])
        for values in (said, came_true)
    )
    k = 1.96**2 / np.array([len(np.unique(held.groups[mask])) for mask in masks])
    centre, reach = (share + k / 2) / (1 + k), np.sqrt(k * share * (1 - share) + k**2 / 4) / (1 + k)
    return Reliability(mean, share, centre - reach, centre + reach)
