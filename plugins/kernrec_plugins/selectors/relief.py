"""ReliefF."""

import math
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from kernrec_core.compilation import compiled, compiled_sums
from kernrec_core.data.columns import Columns
from kernrec_plugins.declarations import Count, estimator
from kernrec_plugins.learners import require_dense_fits
from kernrec_plugins.selectors.base import ScoringSelector

_BLOCK_CELLS = 2**20


@estimator
class ReliefF(ScoringSelector):
    """ReliefF: how much more a column differs between near rows of different classes than of the same.

        score = mean over rows of  sum_c P(c) / (1 - P(own class)) diff(misses in c) - diff(hits)

    diff is the mean absolute difference from the nearest rows of a class, over the column's range, or
    the share of them in another category. Nearness is the sum of all columns' differences. Every row is
    used, so nothing is random and the cost grows with the square of the rows.

    Parameters
    ----------
    threshold : float, optional
        Keep columns that score above it. With neither this nor `k`, those above the mean score.
    n_neighbors : int, default=10
        The nearest rows taken from each class, or as many as it has.

    References
    ----------
    Kononenko, ECML 1994. Missing values count as they do in Weka, except that a constant column scores 0.

    Examples
    --------
    >>> X, Y = [[0, 5], [1, 6], [8, 5], [9, 6]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> ReliefF(k=1).fit(X, Y).get_support().tolist()
    [True, False]
    """

    _: KW_ONLY
    n_neighbors: Count = 10

    def _default_threshold(self) -> float:
        # Among correlated columns nearly every score is positive, so 0 would select nothing out.
        return max(0.0, float(self.scores_.mean()))

    def _score(self, X: Any, y: Any) -> np.ndarray:
        require_dense_fits(X)
        columns, values = Columns.learn(X)
        n_rows, levels = len(values), columns.levels
        targets = self._targets(y, n_rows)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        varies = low < high
        # Halves, so that a range from -1e308 to 1e308 does not overflow.
        scaled = np.where(
            levels > 0, values, (values / 2 - low / 2) / np.where(varies, high / 2 - low / 2, 1)
        )
        scaled, levels = np.ascontiguousarray(scaled[:, varies]), levels[varies]
        nan_difference = np.where(levels > 0, 1 - 1 / levels.clip(1), 0.0)
        complete = not np.isnan(scaled).any()
        class_sizes = np.array([np.bincount(target, minlength=targets.max() + 1) for target in targets])

        totals, step = np.zeros(scaled.shape[1]), max(1, _BLOCK_CELLS // n_rows)
        for start in range(0, n_rows, step):
            distances = np.empty((min(step, n_rows - start), n_rows))
            _fill_distances(scaled, nan_difference, complete, start, distances)
            nearest_first = np.argsort(distances, axis=1, kind="stable")
            weights = _neighbour_weights(nearest_first, start, targets, class_sizes, int(self.n_neighbors))
            _add_differences(scaled, nan_difference, start, weights, totals)
        scores = np.zeros(len(varies))
        scores[varies] = totals / targets.size
        return scores


@compiled
def _difference(a: float, b: float, nan_difference: float) -> float:
    """From 0 to 1. `nan_difference` is 1 - 1 / categories, and so 0 for a numeric column."""
    if not (math.isnan(a) or math.isnan(b)):
        return min(abs(a - b), 1.0)
    if nan_difference > 0:
        return nan_difference
    known = b if math.isnan(a) else a
    return 1.0 if math.isnan(known) else max(known, 1.0 - known)


@compiled_sums
def _fill_distances(
    X: np.ndarray, nan_difference: np.ndarray, complete: bool, start: int, distances: np.ndarray
) -> None:
    for i in range(len(distances)):
        row = X[start + i]
        for other in range(len(X)):
            total, other_row = 0.0, X[other]
            if complete:  # without the tests for missing values, the loop vectorises
                for j in range(len(row)):
                    apart = abs(row[j] - other_row[j])
                    total += apart if apart < 1.0 else 1.0
            else:
                for j in range(len(row)):
                    total += _difference(row[j], other_row[j], nan_difference[j])
            distances[i, other] = total


@compiled
def _neighbour_weights(
    nearest_first: np.ndarray, start: int, targets: np.ndarray, class_sizes: np.ndarray, n_neighbors: int
) -> np.ndarray:
    """The weight of each pair's differences: negative for a hit, positive for a miss, summed over targets."""
    n_rows = nearest_first.shape[1]
    weights = np.zeros(nearest_first.shape)
    taken = np.empty(class_sizes.shape[1], dtype=np.int64)
    for t in range(len(targets)):
        y, sizes = targets[t], class_sizes[t]
        for i in range(len(nearest_first)):
            own = y[start + i]
            if sizes[own] == n_rows:  # a single class says nothing about any column
                break
            taken[:] = 0
            for other in nearest_first[i]:
                c = y[other]
                if other != start + i and taken[c] < n_neighbors:
                    taken[c] += 1
                    if c == own:
                        weights[i, other] -= 1 / min(n_neighbors, sizes[c] - 1)
                    else:
                        weights[i, other] += sizes[c] / (n_rows - sizes[own]) / min(n_neighbors, sizes[c])
    return weights


@compiled
def _add_differences(
    X: np.ndarray, nan_difference: np.ndarray, start: int, weights: np.ndarray, totals: np.ndarray
) -> None:
    for i in range(len(weights)):
        for other in range(len(X)):
            weight = weights[i, other]
            if weight != 0:
                for j in range(len(totals)):
                    totals[j] += weight * _difference(X[start + i, j], X[other, j], nan_difference[j])
