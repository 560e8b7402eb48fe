"""Find copies of rows, as oversampling leaves them, and tell them from rows that are equal by chance.

Chance repeats common combinations of values, and with them gives near misses: rows that differ in one
column. Copying repeats rare rows that have no near miss just as often.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset

# A row is rare if, with independent columns, fewer than this many others would be expected to equal it.
_EXPECTED_BY_CHANCE = 0.01
# Copying shows when, among a class's rare rows with no near miss, this share have this many copies in all.
_LEAST_SHARE, _FEWEST_COPIES = 0.15, 5


@dataclass(frozen=True)
class Copies:
    """`rows` of a table repeat an earlier one. `groups` keeps them together, as well as the table's own."""

    groups: np.ndarray
    rows: int

    @property
    def warning(self) -> str:
        return (
            f"{self.rows:,} of the {len(self.groups):,} rows are copies of others, too many for chance. "
            "A score is too high if a row is tested with its copy in training. "
            "If you oversampled a class, use the original rows and a class weight instead."
        )


def find_copies(data: Dataset) -> Copies | None:
    """None if there are too few to matter, if they may be chance, or if the groups keep them together."""
    is_dense = isinstance(data.values, np.ndarray)
    hashes = _cell_hashes(data.values).sum(axis=1) if is_dense else _hashes_of_sparse(data.values)
    _, first, kind, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    repeated = len(kind) - len(first)
    if repeated < _FEWEST_COPIES:
        return None
    y = data.y[first]
    # Equal rows in different classes are different cases, and within one group they do no harm.
    copies = np.where(np.bincount(kind, data.y != y[kind]), 0, counts - 1)
    if data.groups is not None:
        copies *= np.bincount(kind, data.groups != data.groups[first][kind]) > 0
    if copies.sum() < _FEWEST_COPIES:
        return None
    telling = (_cannot_recur_by_chance if is_dense else _fill_rare_columns)(data.values[first])
    y, copies = y[telling], copies[telling]
    widespread = np.bincount(y, copies > 0) >= _LEAST_SHARE * np.bincount(y)
    if copies[widespread[y]].sum() < _FEWEST_COPIES:
        return None
    return Copies(kind if data.groups is None else joined(data.groups, kind), repeated)


def _cell_hashes(values: np.ndarray) -> np.ndarray:
    """64 bits for each cell. Their sum stands for a row, and is many times quicker to sort."""
    bits = (np.where(np.isnan(values), np.inf, values) + 0.0).view(np.uint64)  # one NaN, and one zero
    bits ^= bits >> np.uint64(32)  # small whole numbers differ only in their high bits
    bits *= np.random.PCG64(0).random_raw(values.shape[1]) | np.uint64(1)
    return bits


def _hashes_of_sparse(rows: Any) -> np.ndarray:
    cells = _cell_hashes(rows.data[:, None])[:, 0] + np.uint64(1)
    cells *= np.random.PCG64(1).random_raw(rows.shape[1])[rows.indices] | np.uint64(1)
    return np.diff(np.append(np.uint64(0), np.cumsum(cells))[rows.indptr])


def _fill_rare_columns(rows: Any) -> np.ndarray:
    """Whether chance would hardly fill a sparse row's columns again. They go together, so the bar is high."""
    shares = np.bincount(rows.indices, minlength=rows.shape[1]).clip(min=1) / rows.shape[0]
    return (rows != 0) @ -np.log(shares) > 4 * np.log(rows.shape[0])


def _cannot_recur_by_chance(rows: np.ndarray) -> np.ndarray:
    """Which of these distinct rows are rare, and differ from every other in more than one column."""
    cells = np.add.reduceat(_cell_hashes(rows).T, _starts_of_variables(rows))
    log_shares = np.log((_occurrences(cells) - 0.5) / (len(rows) - 0.5))
    rare = log_shares.sum(axis=0) < np.log(_EXPECTED_BY_CHANCE / len(rows))
    return rare & (_occurrences(cells.sum(axis=0) - cells) == 1).all(axis=0)


def _starts_of_variables(rows: np.ndarray) -> list[int]:
    """Each column's position, except that a run of 0/1 columns with at most one 1 in a row counts once."""
    starts, taken = [], None
    for j, column in enumerate(rows.T):
        ones = column == 1
        is_indicator = bool((ones | (column == 0)).all())
        if is_indicator and taken is not None and not (taken & ones).any():
            taken |= ones
        else:
            starts.append(j)
            taken = ones if is_indicator else None
    return starts


def _occurrences(table: np.ndarray) -> np.ndarray:
    """For each entry, how often its value is in its row of `table`."""
    order = table.argsort()
    ordered, is_new = np.take_along_axis(table, order, axis=1), np.ones(table.shape, dtype=bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    run, counts = is_new.cumsum().reshape(table.shape), np.empty(table.shape, dtype=np.int64)
    np.put_along_axis(counts, order, np.bincount(run.ravel())[run], axis=1)
    return counts


def joined(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The finest grouping that splits neither of two others."""
    from scipy.sparse import coo_array, csgraph

    nodes = groups.max() + others.max() + 2
    links = coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + others)), shape=(nodes, nodes))
    return csgraph.connected_components(links, directed=False)[1][groups].astype(np.int64)
