"""Overlapping cells of nearby rows: each row belongs to its two nearest centres."""

import math
from itertools import pairwise

import numpy as np

from kernrec_core.kernel import distance_factors

_ROWS_PER_CENTRE = 128  # of the sample that places the centres
_BLOCK_ROWS, _TILE_VALUES = 2**15, 2**16


def place_centres(Z: np.ndarray, count: int) -> np.ndarray:
    """The means of `count` equally large clusters of rows, which must be in random order.

    k-means would give sparse regions as many centres as dense ones, and a cell costs its size squared.
    """
    centres, clusters = [], [(Z[: _ROWS_PER_CENTRE * count], count)]
    while clusters:
        rows, count = clusters.pop()
        if count == 1:
            centres.append(rows.mean(axis=0))
            continue
        centred = rows - rows.mean(axis=0)
        direction = centred[np.square(centred[:50]).sum(axis=1).argmax()]
        for _ in range(5):  # towards the first principal direction
            direction = (centred @ direction) @ centred
            direction /= np.abs(direction).max() + np.float32(1e-30)
        order, cut = np.argsort(centred @ direction, kind="stable"), len(rows) * (count // 2) // count
        clusters += [(rows[order[:cut]], count // 2), (rows[order[cut:]], count - count // 2)]
    return np.array(centres)


def memberships(
    Z: np.ndarray, centres: np.ndarray, dtype: type = np.float64
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each centre, its rows and its share in each. Shares are a half each on the border of two cells.

    float32 is quicker, but its rounding differs from batch to batch, and may decide a row's cells.
    """
    if len(centres) == 1:
        return [(np.arange(len(Z)), np.ones(len(Z)))]
    nearest, squared = np.empty((len(Z), 2), dtype=np.int64), np.empty((len(Z), 2))
    for first in range(0, len(Z), _BLOCK_ROWS):
        block = slice(first, first + _BLOCK_ROWS)
        left, right = distance_factors(Z[block].astype(np.float64), centres.astype(np.float64))
        _two_least(left.astype(dtype), np.ascontiguousarray(right.T, dtype), nearest[block], squared[block])
    squared = np.maximum(squared, 1e-12)
    second = (squared[:, 0] / squared[:, 1]) ** 2 / 2
    shares, order = np.column_stack([1 - second, second]).ravel(), np.argsort(nearest.ravel(), kind="stable")
    ends = np.bincount(nearest.ravel(), minlength=len(centres)).cumsum().tolist()
    rows, shares = order // 2, shares[order]
    return [(rows[start:stop], shares[start:stop]) for start, stop in pairwise([0, *ends])]


def _two_least(left: np.ndarray, right: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    """Of each row of left @ right, in tiles that stay in the processor's cache."""
    height = max(16, _TILE_VALUES // right.shape[1])
    for top in range(0, len(left), height):
        tile = left[top : top + height] @ right
        rows = np.arange(len(tile))
        for rank in range(2):
            places[top : top + height, rank] = found = tile.argmin(axis=1)
            values[top : top + height, rank] = tile[rows, found]
            tile[rows, found] = np.inf


def bounded(rows: np.ndarray, shares: np.ndarray, most: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """A cell in parts of at most `most` rows. It first gives up rows that are nearer to another centre."""
    if len(rows) > most:
        kept = np.sort(np.argsort(-shares, kind="stable")[: max(most, np.count_nonzero(shares >= 0.5))])
        rows, shares = rows[kept], shares[kept]
    parts = math.ceil(len(rows) / most)
    return [(rows[part::parts], shares[part::parts]) for part in range(parts)]
