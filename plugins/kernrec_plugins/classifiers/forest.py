"""A random forest (Breiman 2001), grown in one compiled call.

A split maximises sum(l_c^2) / sum(l_c) + sum(r_c^2) / sum(r_c) over the class counts l and r of its two
sides, which is the same as minimising their Gini impurity.
"""

from dataclasses import dataclass

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.shuffling import draw, draw_into, seeded
from kernrec_plugins.classifiers.sorted_table import (
    SortedTable,
    TableArrays,
    midway,
    pinned,
    queries,
    sort_rows,
)
from kernrec_plugins.classifiers.tree import enlarged

# A test is (column, kind, threshold, its left child); the right child follows the left.
_COLUMN, _KIND, _THRESHOLD, _NEXT = range(4)
# A leaf is (-1, class, share, 0). One that holds several classes chains further entries through _NEXT.
_CLASS, _SHARE = _KIND, _THRESHOLD
# The kinds of test: which values go left.
_AT_MOST, _AT_MOST_OR_NAN, _EQUAL = range(3)


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees. The first `n_trees` are the roots."""

    nodes: np.ndarray
    n_trees: int
    n_classes: int
    n_columns: int

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """The mean, over the trees, of the class shares at each row's leaf."""
        values = queries(values, self.n_columns)
        return _vote(pinned(self.nodes, np.float64), self.n_trees, self.n_classes, values) / self.n_trees


def fit_forest(
    table: SortedTable, y: np.ndarray, n_classes: int, n_trees: int, n_tried: int, seed: int
) -> Forest:
    """Fully grown trees on bootstrap samples of the rows whose class in `y` is not -1."""
    y, n_classes, n_trees = table.checked(y, n_classes), int(n_classes), int(n_trees)
    nodes = _grow(table.arrays, y, n_classes, n_trees, int(n_tried), seeded(seed))
    return Forest(nodes.copy(), n_trees, n_classes, len(table.levels))


@compiled
def _goes_left(value: float, kind: float, threshold: float) -> bool:
    if kind == _EQUAL:
        return value == threshold
    return (value <= threshold) | ((kind == _AT_MOST_OR_NAN) & np.isnan(value))


@compiled
def _best_test(
    column: np.ndarray,
    nominal: bool,
    rows: np.ndarray,
    y: np.ndarray,
    copies: np.ndarray,
    counts: np.ndarray,
    left: np.ndarray,
    to_beat: float,
) -> tuple[float, int, float]:
    """The score, kind and threshold of the best test on the sorted `rows`, if any is above `to_beat`."""
    total, squares = 0.0, 0.0
    for count in counts:
        total += count
        squares += count * count
    n_known = len(rows)
    while n_known and np.isnan(column[rows[n_known - 1]]):
        n_known -= 1
    has_missing = n_known < len(rows)
    best_kind, best_at = -1, 0
    # Rows join the left side one by one. A second sweep starts with the NaNs there, by wrapping around.
    for start in range(2 if has_missing and not nominal else 1):
        left.fill(0.0)
        size, left_squares, right_squares = 0.0, 0.0, squares
        for i in range(n_known - len(rows) if start else 0, min(n_known, len(rows) - 1 + nominal) - start):
            row = rows[i]
            c, weight = np.uint32(y[row]), copies[row]
            left_squares += weight * (2 * left[c] + weight)
            right_squares -= weight * (2 * (counts[c] - left[c]) - weight)
            left[c] += weight
            size += weight
            if i < 0 or (i + 1 < n_known and column[row] == column[rows[i + 1]]):
                continue
            rest = total - size
            if left_squares * rest + right_squares * size > to_beat * size * rest and rest > 0:
                to_beat, best_at = (left_squares / size + right_squares / rest) * (1 + 1e-12), i
                # Where training saw no missing value, a later one follows the majority.
                missing_left = start == 1 or (not has_missing and size > rest)
                best_kind = _EQUAL if nominal else _AT_MOST_OR_NAN if missing_left else _AT_MOST
            if nominal:
                left.fill(0.0)
                size, left_squares, right_squares = 0.0, 0.0, squares
    threshold = column[rows[best_at]]
    if best_kind >= 0 and not nominal:
        threshold = midway(threshold, column[rows[best_at + 1]]) if best_at + 1 < n_known else np.inf
    return to_beat, best_kind, threshold


@compiled
def _make_leaf(nodes: np.ndarray, at: int, n_nodes: int, counts: np.ndarray) -> int:
    """Returns the new number of nodes. Without any rows, all classes share equally."""
    total, first = 0.0, True
    for count in counts:
        total += count
    for c, count in enumerate(counts):
        if count or not total:
            if not first:
                nodes[at, _NEXT] = n_nodes
                at, n_nodes = n_nodes, n_nodes + 1
            nodes[at, _COLUMN], nodes[at, _CLASS] = -1, c
            nodes[at, _SHARE] = count / total if total else 1 / len(counts)
            first = False
    return n_nodes


@compiled
def _grow(
    table: TableArrays, y: np.ndarray, n_classes: int, n_trees: int, n_tried: int, state: np.ndarray
) -> np.ndarray:
    _, levels, by_column, order, rank = table
    n_columns, n_rows = by_column.shape
    used, n_used = np.empty(n_rows, np.uint32), 0
    for row in range(n_rows):
        used[n_used] = row
        n_used += y[row] >= 0
    used = used[:n_used]
    marks, in_order = np.zeros(n_rows // 64 + 1, np.int64), np.empty(n_rows, np.uint32)
    sample, copies, columns = np.empty(n_rows, np.uint32), np.empty(n_rows), np.empty(n_columns, np.uint32)
    for j in range(n_columns):
        columns[j] = j
    counts, left = np.empty(n_classes), np.empty(n_classes)
    nodes, n_nodes = np.zeros((32 * n_trees, 4)), n_trees
    for root in range(n_trees):
        copies.fill(0.0)
        for _ in used:
            copies[used[draw(state, len(used))]] += 1
        n_sampled = 0
        for row in range(n_rows):
            sample[n_sampled] = row
            n_sampled += copies[row] > 0
        waiting = [(root, 0, n_sampled)]
        while waiting:
            at, start, stop = waiting.pop()
            rows = sample[start:stop]
            if n_nodes + n_classes + 2 > len(nodes):
                nodes = enlarged(nodes, 2 * (n_nodes + n_classes))
            counts.fill(0.0)
            mixed = False
            for row in rows:
                counts[y[row]] += copies[row]
                mixed |= y[row] != y[rows[0]]
            best, j, kind, threshold = 0.0, -1, 0, 0.0
            for tried in range(n_columns if mixed else 0):
                if tried >= n_tried and j >= 0:  # more are tried only while all have been constant
                    break
                k = draw_into(state, columns, tried)
                sort_rows(rows, order[k], rank[k], marks, in_order)
                test = _best_test(
                    by_column[k], levels[k] > 0, in_order[: len(rows)], y, copies, counts, left, best
                )
                if test[1] >= 0:
                    j, (best, kind, threshold) = int(k), test
            if j < 0:
                n_nodes = _make_leaf(nodes, at, n_nodes, counts)
                continue
            n_left = 0
            for i, row in enumerate(rows):
                rows[i], rows[n_left] = rows[n_left], row
                n_left += _goes_left(by_column[j, row], float(kind), threshold)
            nodes[at, _COLUMN], nodes[at, _KIND] = j, kind
            nodes[at, _THRESHOLD], nodes[at, _NEXT] = threshold, n_nodes
            waiting.append((n_nodes, start, start + n_left))
            waiting.append((n_nodes + 1, start + n_left, stop))
            n_nodes += 2
    return nodes[:n_nodes]


@compiled
def _vote(nodes: np.ndarray, n_trees: int, n_classes: int, values: np.ndarray) -> np.ndarray:
    votes = np.zeros((len(values), n_classes))
    for root in range(n_trees):
        for row in range(len(values)):
            at = root
            while nodes[at, _COLUMN] >= 0:
                value = values[row, int(nodes[at, _COLUMN])]
                left = _goes_left(value, nodes[at, _KIND], nodes[at, _THRESHOLD])
                at = int(nodes[at, _NEXT]) + 1 - left
            while True:
                votes[row, int(nodes[at, _CLASS])] += nodes[at, _SHARE]
                at = int(nodes[at, _NEXT])
                if not at:
                    break
    return votes
