"""A table with its equal rows merged, binned, and in random order. All of its splits share that work."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.learned_kernel.bins import Bins
from kernrec_plugins.learned_kernel.loss import Loss
from kernrec_plugins.learned_kernel.model import Coordinates

_ROWS_FOR_QUANTILES, _MOST_CELLS = 100_000, 2**22
_LEAST_WEIGHT = 1e-12  # of the mean; float32 must hold both a weight and its inverse


class BinnedTable:
    """`codes` is (columns, rows). The bins of all columns are also numbered in one run, from `starts`."""

    def __init__(self, data: Dataset, seed: int) -> None:
        hashes = _hashes(data.values, seed)
        _, first, self.place_of = np.unique(hashes, return_index=True, return_inverse=True)
        self.values, self.groups = data.values[first], None if data.groups is None else data.groups[first]
        self.bins = Bins.learn(self.values, data.levels)
        self.codes, self.starts = self.bins(self.values), np.append(0, np.cumsum(self.bins.sizes))
        self.is_numeric = data.levels == 0
        #: The share of rows in each bin, for each column.
        self.shares = [
            np.bincount(c, minlength=n) / len(c) for c, n in zip(self.codes, self.bins.sizes, strict=True)
        ]

    @cached_property
    def numbers(self) -> Coordinates:
        """The numeric columns that vary, standardised."""
        numeric = np.flatnonzero(self.is_numeric & (self.bins.sizes > 2))
        blocks = np.array_split(numeric, 1 + len(numeric) * len(self.values) // _MOST_CELLS)
        median, deviation = np.hstack([_location(self.values[:, block]) for block in blocks])
        return Coordinates(numeric, median, deviation, np.empty(0, np.int64), [])


@dataclass(frozen=True)
class SplitTable:
    """`train` and `held` are the loss's counts for each of the table's merged rows."""

    table: BinnedTable
    loss: Loss
    train: np.ndarray
    held: np.ndarray
    test_places: np.ndarray  # where each held-out row went

    @classmethod
    def of(
        cls,
        table: BinnedTable,
        loss: Loss,
        y: np.ndarray,
        weights: np.ndarray | None,
        split: tuple[np.ndarray, np.ndarray],
    ) -> "SplitTable":
        """Weights are brought to a mean of 1, as the marginal likelihoods take them for numbers of rows."""
        weights = np.ones(len(y)) if weights is None else np.maximum(weights / weights.mean(), _LEAST_WEIGHT)
        train, held = (
            loss.counts(y[rows], weights[rows], table.place_of[rows], len(table.values)) for rows in split
        )
        return cls(table, loss, train, held, table.place_of[split[1]])

    @cached_property
    def held_places(self) -> np.ndarray:
        return np.unique(self.test_places)


def _location(columns: np.ndarray) -> np.ndarray:
    """Each column's median, and its deviation without the outer hundredths, unless nothing else varies."""
    size = np.fmax.reduce(np.abs(columns))  # so that 1e300 can be squared
    columns = columns / size
    some = np.sort(columns[:_ROWS_FOR_QUANTILES], axis=0)
    places = np.rint(np.outer([0.01, 0.5, 0.99], np.maximum((~np.isnan(some)).sum(axis=0) - 1, 0)))
    low, median, high = np.nan_to_num(np.take_along_axis(some, places.astype(np.int64), axis=0))
    deviation = np.nanstd(np.where(low < high, columns.clip(low, high), columns), axis=0)
    return np.array([median, deviation]) * size


def _hashes(values: np.ndarray, seed: int) -> np.ndarray:
    """64 bits for each row, by the mixing of SplitMix64. Sorting by them also shuffles."""
    hashes, height = np.empty(len(values), dtype=np.uint64), 1 + 2**16 // values.shape[1]
    salts = np.random.default_rng(seed).integers(2**64, size=values.shape[1], dtype=np.uint64)
    for top in range(0, len(values), height):
        block = values[top : top + height]
        cells = np.where(np.isnan(block), np.inf, block + 0.0).view(np.uint64) + salts  # one NaN, one zero
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            cells ^= cells >> np.uint64(shift)
            cells *= np.uint64(factor)
        hashes[top : top + height] = (cells ^ cells >> np.uint64(31)).sum(axis=1)
    return hashes
