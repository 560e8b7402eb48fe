"""The nearest-neighbour classifier IB1 (Aha, Kibler and Albert 1991)."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.sorted_table import SortedTable, pinned, queries


@dataclass(frozen=True, eq=False)
class StoredRows:
    """Training rows by column, with numbers mapped to [0, 1] by `(value / 2 - low) * scale`."""

    by_column: np.ndarray
    levels: np.ndarray
    low: np.ndarray
    scale: np.ndarray
    y: np.ndarray
    n_classes: int

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """The class shares among the training rows that tie for nearest."""
        with np.errstate(over="ignore"):  # a row infinitely far away ties with all, which is right
            scaled = (queries(values, len(self.levels)) / 2 - self.low) * self.scale
        levels, y = pinned(self.levels, np.int64), pinned(self.y, np.int64)
        return _vote(pinned(self.by_column, np.float64), levels, y, self.n_classes, scaled)


def fit_ib1(table: SortedTable, y: np.ndarray, n_classes: int) -> StoredRows:
    """Remember the rows whose class in `y` is not -1."""
    y = table.checked(y, n_classes)
    used = y >= 0
    values, nominal = table.values[used] / 2, table.levels > 0  # halved, so that no range overflows
    low = np.fmin.reduce(values, axis=0, initial=np.inf)
    span = np.fmax.reduce(values, axis=0, initial=-np.inf) - low
    varies = span >= np.finfo(float).tiny
    low = np.where(varies & ~nominal, low, 0.0)
    scale = np.divide(1.0, span, out=2.0 * nominal, where=varies & ~nominal)
    by_column = pinned(((values - low) * scale).T, np.float64)
    return StoredRows(by_column, table.levels, low, scale, y[used], int(n_classes))


@compiled
def _vote(
    by_column: np.ndarray, levels: np.ndarray, y: np.ndarray, n_classes: int, values: np.ndarray
) -> np.ndarray:
    result, distances = np.zeros((len(values), n_classes)), np.empty(len(y))
    for row, query in enumerate(values):
        distances.fill(0.0)
        for j, value in enumerate(query):
            column = by_column[j]
            if levels[j]:
                for i in range(len(y)):
                    distances[i] += 0.0 if column[i] == value else 1.0
            elif np.isnan(value):  # a missing value lies as far from the other value as the range allows
                for i in range(len(y)):
                    far = 0.5 + abs(column[i] - 0.5)
                    distances[i] += 1.0 if np.isnan(far) else far * far
            else:
                far = 0.5 + abs(value - 0.5)
                for i in range(len(y)):
                    step = column[i] - value
                    distances[i] += far * far if np.isnan(step) else step * step
        nearest, n_tied = np.inf, 0
        for distance in distances:
            nearest = min(nearest, distance)
        for i, distance in enumerate(distances):
            if distance <= nearest * (1 + 1e-12):
                result[row, y[i]] += 1
                n_tied += 1
        for c in range(n_classes):
            result[row, c] = result[row, c] / n_tied if n_tied else 1 / n_classes
    return result
