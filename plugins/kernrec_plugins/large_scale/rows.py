"""A table with its equal rows merged, binned, and in random order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.large_scale.bins import Bins


@dataclass(frozen=True)
class Rows:
    """`train` and `held` are (rows, classes): the weight of each class in the rows that were merged."""

    values: np.ndarray
    bins: Bins
    codes: np.ndarray
    train: np.ndarray
    held: np.ndarray
    groups: np.ndarray | None
    place_of: np.ndarray  # for each row of the table

    @classmethod
    def of(cls, data: Dataset, is_held: np.ndarray, seed: int) -> "Rows":
        """Weights are brought to a mean of 1, as the marginal likelihoods take them for numbers of rows."""
        _, first, merged = np.unique(_hashes(data.values, seed), return_index=True, return_inverse=True)
        weights = np.ones(len(data.y)) if data.weights is None else data.weights / data.weights.mean()
        shape = len(first), len(data.class_counts)
        slots = merged * shape[1] + data.y
        train, held = (
            np.bincount(slots[part], weights[part], shape[0] * shape[1]).reshape(shape).astype(np.float32)
            for part in (~is_held, is_held)
        )
        values = data.values[first]
        bins = Bins.learn(values, data.levels)
        groups = None if data.groups is None else data.groups[first]
        return cls(values, bins, bins(values), train, held, groups, merged)

    @cached_property
    def held_places(self) -> np.ndarray:
        return np.flatnonzero(self.held.any(axis=1))


def _hashes(values: np.ndarray, seed: int) -> np.ndarray:
    """64 bits for each row, by the mixing of SplitMix64. Sorting by them also shuffles."""
    hashes = np.full(len(values), seed, dtype=np.uint64)
    for column in values.T:
        hashes += np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)  # one NaN, and one zero
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
        hashes ^= hashes >> np.uint64(31)
    return hashes
