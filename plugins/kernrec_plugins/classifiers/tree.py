"""A decision tree with multiway splits, held in one array, and how rows pass down it."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.classifiers.sorted_table import pinned, queries

# The columns of a node table. The weight of each class follows, from COUNTS on. Values up to THRESHOLD go to
# the first child; it is NaN at leaves and where each category has a child.
FEATURE, THRESHOLD, FIRST_CHILD, N_CHILDREN, DEPTH, WEIGHT, COUNTS = range(7)


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in breadth-first order. A node's children are consecutive."""

    nodes: np.ndarray
    n_columns: int

    @property
    def feature(self) -> np.ndarray:
        """The column that each node tests; -1 at a leaf."""
        return self.nodes[:, FEATURE].astype(np.int64)

    @property
    def depth(self) -> np.ndarray:
        """The number of tests above each node."""
        return self.nodes[:, DEPTH].astype(np.int64)

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """The class shares at each row's leaf. A missing or new value takes every branch, by its weight."""
        return _descend(pinned(self.nodes, np.float64), queries(values, self.n_columns))


@compiled
def _branch(value: float, threshold: float) -> int:
    """The child that `value` belongs to, or -1 if that is unknown."""
    if np.isnan(value):
        return -1
    return int(value) if np.isnan(threshold) else int(value > threshold)


@compiled
def divide(
    node: np.ndarray, by_column: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows and weights of each child. A row with a missing value is shared out as the other rows are."""
    column, threshold, n_children = by_column[int(node[FEATURE])], node[THRESHOLD], int(node[N_CHILDREN])
    sizes, shares = np.zeros(n_children, np.int64), np.zeros(n_children)
    n_missing, known = 0, 0.0
    for i, row in enumerate(rows):
        child = _branch(column[row], threshold)
        if child < 0:
            n_missing += 1
        else:
            sizes[child] += 1
            shares[child] += weights[i]
            known += weights[i]
    parts = []
    for child in range(n_children):
        shares[child] = shares[child] / known if known > 0 else 1 / n_children
        size = sizes[child] + (n_missing if shares[child] > 0 else 0)
        parts.append((np.empty(size, np.uint32), np.empty(size)))
        sizes[child] = 0
    for i, row in enumerate(rows):
        taken = _branch(column[row], threshold)
        for child in range(max(taken, 0), n_children if taken < 0 else taken + 1):
            if taken >= 0 or shares[child] > 0:
                child_rows, child_weights = parts[child]
                child_rows[sizes[child]] = row
                child_weights[sizes[child]] = weights[i] * (shares[child] if taken < 0 else 1.0)
                sizes[child] += 1
    return parts


@compiled
def count_classes(node: np.ndarray, y: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> float:
    """Record the rows' class weights in `node`, and return the weight outside the commonest class."""
    for at in range(WEIGHT, len(node)):
        node[at] = 0.0
    for i, row in enumerate(rows):
        node[COUNTS + y[row]] += weights[i]
    most = 0.0
    for at in range(COUNTS, len(node)):
        node[WEIGHT] += node[at]
        most = max(most, node[at])
    return node[WEIGHT] - most


@compiled
def _descend(nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    n_classes = nodes.shape[1] - COUNTS
    result = np.zeros((len(values), n_classes))
    waiting, shares = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    for row in range(len(values)):
        waiting[0], shares[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            at, share = waiting[n_waiting], shares[n_waiting]
            first, n_children = int(nodes[at, FIRST_CHILD]), int(nodes[at, N_CHILDREN])
            total, before = nodes[at, WEIGHT], n_waiting
            if n_children:
                taken = _branch(values[row, int(nodes[at, FEATURE])], nodes[at, THRESHOLD])
                for child in range(max(taken, 0), n_children if taken < 0 else min(taken + 1, n_children)):
                    weight = nodes[first + child, WEIGHT]
                    if weight > 0:
                        waiting[n_waiting] = first + child
                        shares[n_waiting] = share * (weight / total if taken < 0 else 1.0)
                        n_waiting += 1
            if n_waiting == before:  # a leaf, or the parent of one that no training row reached
                for c in range(n_classes):
                    result[row, c] += share * (nodes[at, COUNTS + c] / total if total > 0 else 1 / n_classes)
    return result


@compiled
def enlarged(nodes: np.ndarray, size: int) -> np.ndarray:
    """`nodes`, followed by zeros up to `size` rows."""
    larger = np.zeros((size, nodes.shape[1]))
    for at in range(len(nodes)):
        for field in range(nodes.shape[1]):
            larger[at, field] = nodes[at, field]
    return larger
