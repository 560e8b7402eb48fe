"""Supervised discretisation by Fayyad and Irani's minimum description length rule (IJCAI 1993)."""

import math

import numpy as np

from kernrec_core.compilation import compiled


def discretise(values: np.ndarray, order: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The interval, from 0, that each value falls in; -1 for a missing value.

    `values` is (columns, rows), and `order` sorts each column with NaN last. A range of values is
    cut where the class entropy is least, for as long as the gain pays for describing the cut.
    """
    counts = np.arange(len(y) + 1)
    bins = np.full(values.shape, -1, dtype=np.int64)
    _fill_bins(values, order, y, counts * np.log2(np.maximum(counts, 1)), bins)
    return bins


@compiled
def _fill_bins(
    values: np.ndarray, order: np.ndarray, y: np.ndarray, n_log_n: np.ndarray, bins: np.ndarray
) -> None:
    ends = np.empty(len(y) + 1, dtype=np.int64)  # a stack: where the ranges that await a cut end
    sides = np.empty((2, y.max() + 1), dtype=np.int64)  # room for the class counts on each side of a cut
    for j in range(len(values)):
        column, rows = values[j], order[j]
        known = len(rows)
        while known and math.isnan(column[rows[known - 1]]):
            known -= 1
        start, interval, depth = 0, 0, 0
        ends[0] = known
        while start < known:
            cut = _accepted_cut(column, rows[start : ends[depth]], y, n_log_n, sides)
            if cut:
                depth += 1
                ends[depth] = start + cut
            else:
                for place in range(start, ends[depth]):
                    bins[j, rows[place]] = interval
                start, interval, depth = ends[depth], interval + 1, depth - 1


@compiled
def _accepted_cut(
    column: np.ndarray, rows: np.ndarray, y: np.ndarray, n_log_n: np.ndarray, sides: np.ndarray
) -> int:
    """How many of `rows` lie below their best cut, or 0 if it is not worth making."""
    sides.fill(0)
    n, left, right = len(rows), sides[0], sides[1]
    for row in rows:
        right[y[row]] += 1
    # n rows with class counts c hold n log n - sum(c log c) bits, which one moved row changes in two terms.
    left_sum, right_sum, left_classes, right_classes = 0.0, 0.0, 0, 0
    for count in right:
        right_sum += n_log_n[count]
        right_classes += count > 0
    bits, classes = n_log_n[n] - right_sum, right_classes
    least, best, candidates, saving = bits - 1e-9, 0, 0, 0.0
    for cut in range(1, n):
        c = y[rows[cut - 1]]
        left_sum += n_log_n[left[c] + 1] - n_log_n[left[c]]
        right_sum += n_log_n[right[c] - 1] - n_log_n[right[c]]
        left[c] += 1
        right[c] -= 1
        left_classes += left[c] == 1
        right_classes -= right[c] == 0
        if column[rows[cut - 1]] < column[rows[cut]]:
            candidates += 1
            left_bits, right_bits = n_log_n[cut] - left_sum, n_log_n[n - cut] - right_sum
            if left_bits + right_bits < least:
                least, best = left_bits + right_bits - 1e-9, cut
                saving = classes * bits / n - left_classes * left_bits / cut
                saving -= right_classes * right_bits / (n - cut)
    if best == 0:
        return 0
    # log2(3^classes - 2), in a form that cannot overflow.
    naming_classes = classes * math.log2(3.0) + math.log2(1.0 - 2.0 * 3.0 ** -float(classes))
    # As in Weka, a cut is named among the places where the value changes, not among all n - 1.
    return best if bits - least > math.log2(candidates) + naming_classes - saving else 0
