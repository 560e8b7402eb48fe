"""The problem of `smo`, for tables whose Gram matrix does not fit in memory.

Each round takes the few thousand rows that are furthest from optimal, solves for them alone, and updates
every residual with the kernel rows of those that changed. Kernel values thus come in large blocks,
which suits BLAS and kernels written in plain NumPy.
"""

import math
import time
from collections.abc import Callable
from itertools import combinations

import numpy as np

from kernrec_plugins.svm.one_vs_one import BinarySVMs, regularisation_path, rescale
from kernrec_plugins.svm.row_cache import RowCache
from kernrec_plugins.svm.smo import bias_of, extreme_residuals, optimise, stopping_gap

_MOST_WORKING_ROWS = 4096
_WORK_PER_ROUND = 500_000_000
# In passes over the table: how long to go on at all, and beyond the plain tolerance (see `smo`).
_MOST_PASSES, _MOST_REFINING_PASSES = 100, 1


class OutOfTime(Exception):
    """The deadline passed before the fit was done."""


def train_by_decomposition(
    cache_for: Callable[[np.ndarray], RowCache],
    starts: np.ndarray,
    C: float,
    weights: np.ndarray,
    tolerance: float,
    deadline: float = math.inf,
) -> BinarySVMs:
    """As `one_vs_one.train` with one C and no held-out rows. `deadline` is on `time.monotonic`'s clock.

    `cache_for` makes the cache for the rows of one pair of classes.
    """
    svms = BinarySVMs.blank(1, np.zeros((1, starts[-1]), dtype=bool), len(starts) - 1)
    for pair, (a, b) in enumerate(combinations(range(len(starts) - 1), 2)):
        rows = np.r_[starts[a] : starts[a + 1], starts[b] : starts[b + 1]]
        signs = np.where(rows < starts[b], 1.0, -1.0)
        coef, bias, converged = _solve(cache_for(rows), signs, C, weights[rows], tolerance, deadline)
        svms.coef[0, 0, np.where(signs > 0, b - 1, a), rows] = coef
        svms.bias[0, 0, pair] = bias
        svms.capped[0, 0] |= not converged
    return svms


def _solve(
    cache: RowCache, signs: np.ndarray, C: float, weights: np.ndarray, tolerance: float, deadline: float
) -> tuple[np.ndarray, float, bool]:
    coef, residual, previous = np.zeros(len(signs)), signs.copy(), C
    for stage, place in zip(*regularisation_path((C,)), strict=True):
        box = stage * weights
        rescale(signs, box, coef, residual, stage / previous)
        converged = _optimise(cache, signs, box, coef, residual, tolerance if place == 0 else 0.3, deadline)
        previous = stage
    return coef, bias_of(signs, box, coef, residual), converged


def _optimise(
    cache: RowCache,
    signs: np.ndarray,
    box: np.ndarray,
    coef: np.ndarray,
    residual: np.ndarray,
    tolerance: float,
    deadline: float,
) -> bool:
    size = min(len(signs), _MOST_WORKING_ROWS)
    gram, rounds_per_pass = np.empty((size, size), dtype=np.float32), 5 + len(signs) // size
    working, rounds_left, converged = np.arange(0), _MOST_PASSES * rounds_per_pass, False
    while True:
        highest, lowest = extreme_residuals(signs, box, coef, residual)
        if not converged and highest - lowest <= tolerance:
            converged, rounds_left = True, _MOST_REFINING_PASSES * rounds_per_pass
        if not rounds_left or not highest - lowest > stopping_gap(signs, box, residual, tolerance):
            return converged
        rounds_left -= 1
        working = _working_rows(signs * box, coef, residual - (highest + lowest) / 2, working, size)
        cache.fill_gram(working, gram)
        moved = coef.copy()
        part = coef[working]
        # An exact answer for these rows would be undone by the next round.
        gap = max(tolerance / 2, min((highest - lowest) / 10, 0.2))
        diagonal = gram.diagonal().copy()
        optimise(gram, diagonal, signs[working], box[working], part, residual[working], gap, _WORK_PER_ROUND)
        moved[working] = part
        for rows in cache.batches(np.flatnonzero(moved != coef)):
            if time.monotonic() > deadline:
                raise OutOfTime
            cache.subtract(rows, moved[rows] - coef[rows], residual)
        coef[working] = part


def _working_rows(
    bound: np.ndarray, coef: np.ndarray, residual: np.ndarray, previous: np.ndarray, size: int
) -> np.ndarray:
    """The rows that most want to rise and to fall, in equal numbers, and the last round's margin rows.

    Without the margin rows, each round would undo much of the one before.
    """
    urgency = np.full(len(coef), np.inf)
    # Rows with equal residuals, as all are at the start, are taken from all over the table.
    shuffled = np.random.RandomState(len(previous)).permutation(len(coef))
    for can_move, pull in ((coef < np.maximum(bound, 0), -residual), (coef > np.minimum(bound, 0), residual)):
        rows = shuffled[can_move[shuffled]]
        rows = rows[np.argsort(pull[rows], kind="stable")]
        urgency[rows] = np.minimum(urgency[rows], np.arange(len(rows)))
    on_margin = previous[(coef[previous] != 0) & (coef[previous] != bound[previous])]
    urgency[on_margin[: size // 2]] = -1
    return np.argsort(urgency, kind="stable")[:size]
