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
    bias_of,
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

    def optimise(
        self,
        signs: np.ndarray,
        box: np.ndarray,
        coef: np.ndarray,
        residual: np.ndarray,
        tolerance: float,
        check_time: Callable[[], None],
    ) -> bool:
        """Improve `coef` and `residual` in place. Returns whether that reached the optimum."""
        first = 0 if self._size else _FEWEST_NEW_ROWS // 2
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
            found = _solve(*kept, signs, box, coef, residual, tolerance, len(new) > 4, violators, pulls)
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
    signs: np.ndarray,
    box: np.ndarray,
    coef: np.ndarray,
    residual: np.ndarray,
    tolerance: float,
    is_rough: bool,
    violators: np.ndarray,
    pulls: np.ndarray,
) -> int:
    """Solve for the members, list the other rows that are inside the margin, and return their number."""
    size = len(members)
    own, diagonal = np.empty((4, size)), np.empty(size, np.float32)
    for t in range(size):
        row, diagonal[t] = members[t], gram[t, t]
        own[0, t], own[1, t], own[2, t], own[3, t] = signs[row], box[row], coef[row], residual[row]
    gap = 0.8 * stopping_gap(signs, box, residual, tolerance)
    if is_rough:  # the next rows would undo an exact answer
        highest, lowest = extreme_residuals(own[0], own[1], own[2], own[3])
        gap = max(gap, min((highest - lowest) / 5, 0.2))
    _, converged = optimise(
        gram, diagonal, own[0], own[1], own[2], own[3], gap, work_limit(size), np.bool_(False)
    )

    moved, change, changed = np.empty(size, np.int64), np.empty(size), 0
    for t in range(size):
        moved[changed], change[changed] = t, own[2, t] - coef[members[t]]
        changed += own[2, t] != coef[members[t]]
        coef[members[t]] = own[2, t]
    subtract_rows(rows, moved[:changed], change[:changed], residual)
    if not is_rough:
        highest, lowest = extreme_residuals(signs, box, coef, residual)
        if highest - lowest <= stopping_gap(signs, box, residual, tolerance):
            return _OPTIMAL

    bias, found, is_outside = bias_of(own[0], own[1], own[2], own[3]), 0, np.ones(len(signs), np.bool_)
    for t in range(size):
        is_outside[members[t]] = False
    for t in range(len(signs)):
        violators[found], pulls[found] = t, signs[t] * (residual[t] - bias)
        found += is_outside[t] & (pulls[found] > 0)
    return found if converged and (found or is_rough or changed) else _STUCK
