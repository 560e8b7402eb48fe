"""A head start for a pair of classes with few support vectors, as most pairs among many classes have.

The working set only grows, by the few rows that are furthest from optimal, and keeps its rows of the Gram
matrix. So hardly a value is computed that the solution does not need, and none twice. `decomposition` then
checks the solution, and finishes it if need be.
"""

import math
from collections.abc import Callable

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.svm.gram import shared_part
from kernrec_plugins.svm.solvers.smo import (
    DualState,
    bias_of,
    blank_state,
    extreme_residuals,
    optimise,
    stopping_gap,
    subtract_rows,
    work_limit,
)
from kernrec_plugins.svm.tiles import LARGEST_VALUE, KernelMatrix

_FEWEST_NEW_ROWS, _GROWTH = 24, 0.33
_FEWEST_ROWS_TO_JUDGE = 500
_OPTIMAL, _STUCK = -1, -2


class RowCache:
    """It keeps its values in `room`: the members' whole rows, and beside them their own Gram matrix."""

    def __init__(self, matrix: KernelMatrix, room: np.ndarray) -> None:
        self._matrix, n = matrix, len(matrix.left)
        most = min(n, int(math.sqrt(n * n / 4 + len(room)) - n / 2))
        self._rows = room[: most * n].reshape(most, n)
        self._gram = room[most * n : most * (n + most)].reshape(most, most)
        self._members, self._size = np.empty(most, np.int64), 0

    def optimise(self, state: DualState, tolerance: float, check_time: Callable[[], None]) -> bool:
        """Improve `state` in place. Returns whether that reached the optimum."""
        signs = state.signs
        first = 0 if self._size else _FEWEST_NEW_ROWS  # of each class
        new = np.concatenate([np.flatnonzero(signs == sign)[:first] for sign in (1, -1)])
        violators, pulls = np.empty(len(signs), np.int64), np.empty(len(signs))
        while (size := self._size + len(new)) <= len(self._members):
            check_time()
            self._members[self._size : size] = new
            kept = self._rows, self._gram, self._members[:size]
            if len(new):
                values = self._matrix.whole_rows(new)
                if not self._size:  # as in `GramBuilder.build`
                    self._offset = values.dtype.type(shared_part(values))
                if not _keep(values, self._offset, *kept):
                    return False
            self._size = size
            found = _solve(*kept, state, tolerance, len(new) > 4, violators, pulls)
            # If much of the pair is inside the margin, its whole Gram matrix is the quicker way.
            if found < 0 or (size > _FEWEST_ROWS_TO_JUDGE and size + found > len(signs) / 2):
                return found == _OPTIMAL
            new, count = violators[:found], max(_FEWEST_NEW_ROWS, int(size * _GROWTH))
            if found > count:
                new = new[pulls[:found].argpartition(-count)[-count:]]
        return False


@compiled
def _keep(values: np.ndarray, offset: float, rows: np.ndarray, gram: np.ndarray, members: np.ndarray) -> bool:
    """Store the rows of the last members. Returns whether all values are usable."""
    unusable, old = 0, len(members) - len(values)
    for k in range(old, len(members)):
        source, row = values[k - old], rows[k]
        for t in range(len(row)):
            row[t] = source[t] - offset
            unusable += not abs(source[t]) < np.float32(LARGEST_VALUE)
        for t in range(k + 1):
            gram[k, t] = gram[t, k] = row[members[t]]
    return unusable == 0


@compiled
def _solve(
    rows: np.ndarray,
    gram: np.ndarray,
    members: np.ndarray,
    state: DualState,
    tolerance: float,
    is_rough: bool,
    violators: np.ndarray,
    pulls: np.ndarray,
) -> int:
    """Solve for the members, list the other rows that are inside the margin, and return their number."""
    signs, box, coef, residual = state
    size = len(members)
    own = blank_state(size)
    for t, row in enumerate(members):
        own.signs[t], own.box[t] = signs[row], box[row]
        own.coef[t], own.residual[t] = coef[row], residual[row]
    gap = 0.8 * stopping_gap(state, tolerance)
    if is_rough:  # the next rows would undo an exact answer
        highest, lowest = extreme_residuals(own)
        gap = max(gap, min((highest - lowest) / 5, 0.2))
    _, converged = optimise(gram, own, gap, work_limit(size), np.bool_(False))

    moved, change, changed = np.empty(size, np.int64), np.empty(size), 0
    for t, row in enumerate(members):
        moved[changed], change[changed] = t, own.coef[t] - coef[row]
        changed += own.coef[t] != coef[row]
        coef[row] = own.coef[t]
    subtract_rows(rows, moved[:changed], change[:changed], residual)
    if not is_rough:
        highest, lowest = extreme_residuals(state)
        if highest - lowest <= stopping_gap(state, tolerance):
            return _OPTIMAL

    bias, found, is_outside = bias_of(own), 0, np.ones(len(signs), np.bool_)
    for t in range(size):
        is_outside[members[t]] = False
    for t in range(len(signs)):
        violators[found], pulls[found] = t, signs[t] * (residual[t] - bias)
        found += is_outside[t] & (pulls[found] > 0)
    return found if converged and (found or is_rough or changed) else _STUCK
