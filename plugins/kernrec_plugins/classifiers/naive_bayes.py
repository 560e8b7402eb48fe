"""Naive Bayes for tables that mix numbers, categories and missing values (John and Langley 1995)."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.sorted_table import SortedTable, TableArrays, pinned, queries


@dataclass(frozen=True, eq=False)
class Densities:
    """Each class's distribution of each column.

    `terms` has a column per class. Its first row is the log prior. Then a categorical column has a row of
    log probabilities per category, and a numeric one has three: mean, 1 / deviation, and the log of that.
    """

    terms: np.ndarray
    levels: np.ndarray

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """The posterior of each class. Missing values and new categories give no evidence."""
        values = queries(values, len(self.levels))
        return _posterior(pinned(self.terms, np.float64), pinned(self.levels, np.int64), values)


def fit_naive_bayes(table: SortedTable, y: np.ndarray, n_classes: int) -> Densities:
    """Estimate from the rows whose class in `y` is not -1."""
    return Densities(_estimate(table.arrays, table.checked(y, n_classes), int(n_classes)), table.levels)


@compiled
def _frequencies(column: np.ndarray, y: np.ndarray, terms: np.ndarray) -> None:
    n_levels, n_classes = terms.shape
    totals = np.zeros(n_classes)
    for row, value in enumerate(column):
        if y[row] >= 0 and value >= 0:
            terms[int(value), y[row]] += 1
            totals[y[row]] += 1
    for level in range(n_levels):
        for c in range(n_classes):
            terms[level, c] = np.log((terms[level, c] + 1) / (totals[c] + n_levels))


@compiled
def _normals(column: np.ndarray, order: np.ndarray, y: np.ndarray, terms: np.ndarray) -> None:
    low, high, n_distinct = np.nan, np.nan, 0
    for row in order:
        if y[row] >= 0 and column[row] != high and not np.isnan(column[row]):
            low, high = low if n_distinct else column[row], column[row]
            n_distinct += 1
    span = high - low
    if not 1e-290 < span < np.inf:  # a constant column keeps its zeros, which are the same for every class
        return
    # Sums are of values mapped to [0, 1], whose squares neither overflow nor cancel. The last slot pools all.
    pooled = terms.shape[1]
    sums = np.zeros((pooled + 1, 3))
    for row, value in enumerate(column):
        if y[row] >= 0 and not np.isnan(value):
            unit = (value - low) / span
            for c in (y[row], pooled):
                sums[c, 0] += 1
                sums[c, 1] += unit
                sums[c, 2] += unit * unit
    # Values are known only to the mean step between them, so three deviations cover at least half a step.
    least = 1 / (6 * (n_distinct - 1))
    for c in range(pooled):
        source = c if sums[c, 0] else pooled
        mean = sums[source, 1] / sums[source, 0]
        deviation = np.sqrt(max(sums[source, 2] / sums[source, 0] - mean * mean, least * least))
        terms[0, c], terms[1, c], terms[2, c] = low + mean * span, 1 / (deviation * span), -np.log(deviation)


@compiled
def _estimate(table: TableArrays, y: np.ndarray, n_classes: int) -> np.ndarray:
    n_terms = 1
    for n_levels in table.levels:
        n_terms += n_levels or 3
    terms = np.zeros((n_terms, n_classes))
    n_used = 0
    for c in y:
        if c >= 0:
            terms[0, c] += 1
            n_used += 1
    for c in range(n_classes):  # a class without rows is never predicted
        terms[0, c] = np.log(terms[0, c] + 1) if terms[0, c] or not n_used else -np.inf
    at = 1
    for j, n_levels in enumerate(table.levels):
        if n_levels:
            _frequencies(table.by_column[j], y, terms[at : at + n_levels])
        else:
            _normals(table.by_column[j], table.order[j], y, terms[at : at + 3])
        at += n_levels or 3
    return terms


@compiled
def _posterior(terms: np.ndarray, levels: np.ndarray, values: np.ndarray) -> np.ndarray:
    n_classes = terms.shape[1]
    result = np.zeros((len(values), n_classes))
    for row, scores in enumerate(result):
        at = 1
        for j, value in enumerate(values[row]):
            if levels[j] and 0 <= value < levels[j]:
                for c in range(n_classes):
                    scores[c] += terms[at + int(value), c]
            elif not levels[j] and not np.isnan(value):
                for c in range(n_classes):
                    z = (value - terms[at, c]) * terms[at + 1, c]
                    scores[c] += terms[at + 2, c] - 0.5 * min(z * z, 1e300)
            at += levels[j] or 3
        highest, total = -np.inf, 0.0
        for c in range(n_classes):
            scores[c] += terms[0, c]
            highest = max(highest, scores[c])
        for c in range(n_classes):
            scores[c] = np.exp(scores[c] - highest)
            total += scores[c]
        for c in range(n_classes):
            scores[c] /= total
    return result
