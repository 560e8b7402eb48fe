"""Grow and prune a C4.5 tree: Quinlan (1993), with the penalty on numeric tests of Quinlan (1996).

With W the weight of a node's rows and f(w) = w log2 w, W times the class entropy is
f(W) - sum over classes of f(w_c). Gains below are in these units: bits for the whole node.
"""

from statistics import NormalDist

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.sorted_table import SortedTable, TableArrays, midway, sort_rows
from kernrec_plugins.classifiers.tree import (
    COUNTS,
    DEPTH,
    FEATURE,
    FIRST_CHILD,
    N_CHILDREN,
    THRESHOLD,
    WEIGHT,
    Tree,
    count_classes,
    divide,
    enlarged,
)

# Sums of fractional weights that differ by less than this are equal.
_TINY = 1e-6
# The slack, in bits per row or in errors, with which C4.5 compares gains and training errors.
_SLACK = 1e-3
_NO_TEST = -1.0
# In pruning, the smaller tree wins unless it is expected to make this many more errors.
_MARGIN = 0.1 + 1e-6


def fit_c45(
    table: SortedTable,
    y: np.ndarray,
    n_classes: int,
    confidence: float = 0.25,
    min_rows: int = 2,
    prune: bool = True,
) -> Tree:
    """The tree for the rows whose class in `y` is not -1."""
    y = table.checked(y, n_classes)
    rows = np.flatnonzero(y >= 0).astype(np.uint32)
    nodes = _grow(table.arrays, y, int(n_classes), rows, float(min_rows))
    if prune:
        _prune(nodes, table.arrays.by_column, y, rows, float(confidence), -NormalDist().inv_cdf(confidence))
    return Tree(_drop_unreachable(nodes), len(table.levels))


@compiled
def _f(weight: float, whole: np.ndarray) -> float:
    """w log2 w. Weights are whole numbers until a missing value is met, and `whole` lists their values."""
    nearest = np.uint32(weight + 0.5)
    if abs(weight - nearest) < 1e-11:
        return whole[nearest]
    return weight * np.log2(weight) if weight > 0 else 0.0


@compiled
def _nominal_test(
    column: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    weight_of: np.ndarray,
    counts: np.ndarray,
    min_rows: float,
    whole: np.ndarray,
) -> tuple[float, float, float]:
    """The gain of one branch per category, the weight of known values, and the sum of f over the branches."""
    n_levels, n_classes = counts.shape
    counts.fill(0.0)
    for row in rows:
        if column[row] >= 0:
            counts[int(column[row]), y[row]] += weight_of[row]
    gain, known, branches, n_large = 0.0, 0.0, 0.0, 0
    for level in range(n_levels):
        size = 0.0
        for c in range(n_classes):
            size += counts[level, c]
            gain += _f(counts[level, c], whole)
        known += size
        branches += _f(size, whole)
        n_large += size > min_rows - _TINY
    for c in range(n_classes):
        size = 0.0
        for level in range(n_levels):
            size += counts[level, c]
        gain -= _f(size, whole)
    return max(gain + _f(known, whole) - branches, 0.0) if n_large >= 2 else _NO_TEST, known, branches


@compiled
def _numeric_test(
    column: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    weight_of: np.ndarray,
    counts: np.ndarray,
    min_rows: float,
    whole: np.ndarray,
) -> tuple[float, float, float, int]:
    """As `_nominal_test` for the best cut of the sorted `rows`, and the position of the last row below it."""
    n_classes = counts.shape[1]
    below, above, terms = counts[0], counts[1], counts[2]
    counts.fill(0.0)
    n_known, known = len(rows), 0.0
    while n_known and np.isnan(column[rows[n_known - 1]]):
        n_known -= 1
    for i in range(n_known):
        above[np.uint32(y[rows[i]])] += weight_of[rows[i]]
        known += weight_of[rows[i]]
    classes = 0.0
    for c in range(n_classes):
        terms[c] = _f(above[c], whole)
        classes += terms[c]
    unsplit = _f(known, whole) - classes
    least = max(min_rows, min(0.1 * known / n_classes, 25.0)) - _TINY
    best, best_branches, best_at, n_cuts, size = 0.0, 0.0, 0, 0, 0.0
    for i in range(n_known - 1):
        row = rows[i]
        moved, weight = np.uint32(y[row]), weight_of[row]
        below[moved] += weight
        above[moved] -= weight
        size += weight
        term = _f(below[moved], whole) + _f(above[moved], whole)
        classes += term - terms[moved]
        terms[moved] = term
        if column[row] < column[rows[i + 1]] and size >= least and known - size >= least:
            n_cuts += 1
            branches = _f(size, whole) + _f(known - size, whole)
            if unsplit - branches + classes > best + _TINY:
                best, best_branches, best_at = unsplit - branches + classes, branches, i
    gain = best - np.log2(max(n_cuts, 1))  # naming one cut among n_cuts costs that many bits
    return gain if gain > _TINY else _NO_TEST, known, best_branches, best_at


@compiled
def _choose(gains: np.ndarray, ratios: np.ndarray, levels: np.ndarray, n_rows: int) -> int:
    """The column of highest gain ratio among those of at least average gain, or -1."""
    # Columns with nearly as many categories as rows would inflate the average, unless all are like that.
    all_crowded = True
    for n_levels in levels:
        all_crowded &= n_levels >= 0.3 * n_rows
    total, n_tests = 0.0, 0
    for j, gain in enumerate(gains):
        if gain >= 0 and (all_crowded or levels[j] < 0.3 * n_rows):
            total += gain
            n_tests += 1
    best, best_ratio = -1, 0.0
    for j, gain in enumerate(gains):
        if n_tests and gain >= max(total / n_tests - _SLACK, 0.0) and ratios[j] > best_ratio + _TINY:
            best, best_ratio = j, ratios[j]
    return best


@compiled
def _threshold(column: np.ndarray, onward: np.ndarray, y: np.ndarray, low: float, high: float) -> float:
    """The largest training value up to midway from `low` to `high`. `onward` are the rows from `low` up."""
    threshold = low
    for row in onward:
        if column[row] > midway(low, high):
            break
        if y[row] >= 0:
            threshold = column[row]
    return threshold


@compiled
def _grow(
    table: TableArrays, y: np.ndarray, n_classes: int, all_rows: np.ndarray, min_rows: float
) -> np.ndarray:
    _, levels, by_column, order, rank = table
    n_columns, n_rows = by_column.shape
    whole = np.zeros(len(all_rows) + 2)
    for count in range(2, len(whole)):
        whole[count] = count * np.log2(count)
    most_levels = 3
    for n_levels in levels:
        most_levels = max(most_levels, n_levels)
    counts, weight_of = np.empty((most_levels, n_classes)), np.empty(n_rows)
    marks, in_order = np.zeros(n_rows // 64 + 1, np.int64), np.empty(n_rows, np.uint32)
    gains, ratios, cuts = np.empty(n_columns), np.empty(n_columns), np.zeros(n_columns, np.int64)
    nodes, n_nodes = np.zeros((32, COUNTS + n_classes)), 1
    waiting = [(0, all_rows, np.ones(len(all_rows)))]
    while waiting:
        at, rows, weights = waiting.pop()
        errors = count_classes(nodes[at], y, rows, weights)
        total = nodes[at, WEIGHT]
        if errors < _TINY or total < 2 * min_rows - _TINY:
            continue
        for i, row in enumerate(rows):
            weight_of[row] = weights[i]
        for j in range(n_columns):
            if levels[j]:
                gain, known, branches = _nominal_test(
                    by_column[j], y, rows, weight_of, counts[: levels[j]], min_rows, whole
                )
            else:
                sort_rows(rows, order[j], rank[j], marks, in_order)
                gain, known, branches, cuts[j] = _numeric_test(
                    by_column[j], y, in_order[: len(rows)], weight_of, counts[:3], min_rows, whole
                )
            gains[j] = gain / total
            # Missing values count as one more branch in the split information.
            ratios[j] = gain / (_f(total, whole) - branches - _f(total - known, whole))
        j = _choose(gains, ratios, levels, len(all_rows))
        if j < 0:
            continue
        threshold, n_children = np.nan, levels[j] or 2
        if not levels[j]:
            sort_rows(rows, order[j], rank[j], marks, in_order)
            low, high, column = in_order[cuts[j]], in_order[cuts[j] + 1], by_column[j]
            threshold = _threshold(column, order[j][rank[j, low] :], y, column[low], column[high])
        if n_nodes + n_children > len(nodes):
            nodes = enlarged(nodes, 2 * (n_nodes + n_children))
        node = nodes[at]
        node[FEATURE], node[THRESHOLD] = j, threshold
        node[FIRST_CHILD], node[N_CHILDREN] = n_nodes, n_children
        for child_rows, child_weights in divide(node, by_column, rows, weights):
            waiting.append((n_nodes, child_rows, child_weights))
            n_nodes += 1
    _collapse(nodes[:n_nodes])
    return nodes[:n_nodes]


@compiled
def _collapse(nodes: np.ndarray) -> None:
    """Make a leaf of every subtree that gets no more training rows right than a leaf would."""
    correct = np.zeros(len(nodes))
    for at in range(len(nodes) - 1, -1, -1):  # children come after their parent
        as_leaf, as_tree = 0.0, 0.0
        for count in nodes[at, COUNTS:]:
            as_leaf = max(as_leaf, count)
        for child in range(int(nodes[at, N_CHILDREN])):
            as_tree += correct[int(nodes[at, FIRST_CHILD]) + child]
        correct[at] = max(as_leaf, as_tree)
        if as_tree <= as_leaf + _SLACK:
            nodes[at, N_CHILDREN] = 0


@compiled
def expected_errors(total: float, errors: float, confidence: float, z: float) -> float:
    """`total` times the upper confidence limit of the error rate; `z` is the normal deviate of `confidence`.

    The limit is exact for no errors, Wilson's with a continuity correction from one error on,
    and linear in between.
    """
    if total <= 0:
        return 0.0
    counted = max(errors, 1.0)
    limit = max(total, counted)
    if counted + 0.5 < total:
        rate = (counted + 0.5) / total
        spread = z * np.sqrt(rate * (1 - rate) / total + (z / (2 * total)) ** 2)
        limit = total * (rate + z * z / (2 * total) + spread) / (1 + z * z / total)
    if errors >= 1:
        return limit
    return errors * limit + (1 - errors) * total * (1 - confidence ** (1 / total))


@compiled
def _prune(
    nodes: np.ndarray, by_column: np.ndarray, y: np.ndarray, all_rows: np.ndarray, confidence: float, z: float
) -> None:
    """From the leaves up, replace a subtree by a leaf or its largest branch if that should err no more."""
    expected, scratch = np.zeros(len(nodes)), np.zeros(nodes.shape[1])
    # A node is visited on the way down, to count its rows, and again once its children are pruned.
    waiting = [(0, all_rows, np.ones(len(all_rows)))]
    while waiting:
        visit, rows, weights = waiting.pop()
        at = visit if visit >= 0 else ~visit
        node = nodes[at]
        first, n_children = int(node[FIRST_CHILD]), int(node[N_CHILDREN])
        if visit >= 0:
            errors = count_classes(node, y, rows, weights)
            expected[at] = expected_errors(node[WEIGHT], errors, confidence, z)
            if n_children:
                waiting.append((~at, rows, weights))
                for child, part in enumerate(divide(node, by_column, rows, weights)):
                    waiting.append((first + child, part[0], part[1]))
            continue
        as_tree, largest = 0.0, first
        for child in range(first, first + n_children):
            as_tree += expected[child]
            if nodes[child, WEIGHT] >= nodes[largest, WEIGHT] - 1e-6:
                largest = child
        as_branch = 0.0
        trial = [(largest, rows, weights)]
        while trial:
            below, below_rows, below_weights = trial.pop()
            if nodes[below, N_CHILDREN]:
                for child, part in enumerate(divide(nodes[below], by_column, below_rows, below_weights)):
                    trial.append((int(nodes[below, FIRST_CHILD]) + child, part[0], part[1]))
            else:
                errors = count_classes(scratch, y, below_rows, below_weights)
                as_branch += expected_errors(scratch[WEIGHT], errors, confidence, z)
        if expected[at] <= min(as_tree, as_branch) + _MARGIN:
            node[N_CHILDREN] = 0
        elif as_branch <= as_tree + _MARGIN:
            for field in (FEATURE, THRESHOLD, FIRST_CHILD, N_CHILDREN):
                node[field] = nodes[largest, field]
            waiting.append((at, rows, weights))  # the raised branch has more rows now: prune it afresh
        else:
            expected[at] = as_tree


@compiled
def _drop_unreachable(nodes: np.ndarray) -> np.ndarray:
    """The nodes that the root still leads to, in breadth-first order and with their depths."""
    kept, n_kept = np.zeros(len(nodes), np.int64), 1
    for at in range(len(nodes)):
        if at < n_kept:
            for child in range(int(nodes[kept[at], N_CHILDREN])):
                kept[n_kept] = int(nodes[kept[at], FIRST_CHILD]) + child
                n_kept += 1
    result, first = np.zeros((n_kept, nodes.shape[1])), 1
    for at, node in enumerate(result):
        for field in range(len(node)):
            node[field] += nodes[kept[at], field]  # the depth is there already, and 0 in `nodes`
        node[FIRST_CHILD] = first
        if not node[N_CHILDREN]:
            node[FEATURE], node[THRESHOLD], node[FIRST_CHILD] = -1.0, np.nan, -1.0
        for _ in range(int(node[N_CHILDREN])):
            result[first, DEPTH] = node[DEPTH] + 1
            first += 1
    return result
