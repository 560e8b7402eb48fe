"""Each column's values as a few hundred numbered bins, on which kernels of one column are cheap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Bins of equal counts follow the bulk of a column, and bins of equally many distinct values its tails.
_BINS_BY_COUNT, _BINS_BY_VALUE = 160, 95
_MOST_ROWS = 100_000
#: The bin of missing values. Then comes, for a category, the bin of those that training never saw.
MISSING = 0


@dataclass(frozen=True)
class Bins:
    """For each column: its `edges` (none for a category), its number of bins, and where NaN goes."""

    edges: list[np.ndarray | None]
    sizes: np.ndarray
    for_missing: np.ndarray  # the median's bin, if a numeric column had no missing value to learn from

    @classmethod
    def learn(cls, values: np.ndarray, levels: np.ndarray) -> "Bins":
        """From rows in random order, as `Columns.values` gives them."""
        edges: list[np.ndarray | None] = [None] * len(levels)
        sizes, for_missing = levels.astype(np.int64) + 2, np.full(len(levels), MISSING)
        for column in np.flatnonzero(levels == 0):
            some = values[:_MOST_ROWS, column]
            known = np.sort(some[~np.isnan(some)])
            # With the whole column's ends, one that varies only in a few rows is still seen to vary.
            ends = np.array([np.fmin.reduce(values[:, column]), np.fmax.reduce(values[:, column])])
            knots = np.union1d(known, ends[~np.isnan(ends)])
            if len(knots) > _BINS_BY_COUNT + _BINS_BY_VALUE:
                knots = np.union1d(_spaced(known, _BINS_BY_COUNT), _spaced(knots, _BINS_BY_VALUE))
            edges[column] = between = knots[:-1] / 2 + knots[1:] / 2
            sizes[column] = len(between) + 2
            if len(known) == len(some):
                for_missing[column] = 1 + np.searchsorted(between, known[len(known) // 2])
        return cls(edges, sizes, for_missing)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(columns, rows)."""
        codes = np.empty(values.shape[::-1], dtype=np.int32)
        for top in range(0, len(values), height := max(1024, 2**17 // values.shape[1])):
            X = np.ascontiguousarray(values[top : top + height].T)
            below = np.maximum(X, -1) + 1
            for column, edges in enumerate(self.edges):
                if edges is not None:
                    below[column] = edges.searchsorted(X[column])
            codes[:, top : top + height] = np.where(np.isnan(X), self.for_missing[:, None], below + 1)
        return codes


@dataclass(frozen=True)
class BinTables:
    """Several tables that have an entry for each bin of a column, end to end, to be looked up at once."""

    entries: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, tables: Sequence[np.ndarray]) -> "BinTables":
        return cls(np.concatenate(tables), np.cumsum([0, *map(len, tables[:-1])]))

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        """(tables, rows, ...), from each table's codes."""
        return self.entries.take(codes + self.starts[:, None], axis=0)


def _spaced(ordered: np.ndarray, count: int) -> np.ndarray:
    return ordered[np.linspace(0, len(ordered) - 1, count).astype(np.int64)]
