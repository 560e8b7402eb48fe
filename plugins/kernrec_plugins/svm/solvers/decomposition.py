"""The problem of `smo` on many rows, of whose Gram matrix only a small part is ever needed.

Each round solves for a working set alone: the rows on the margin, and those furthest from optimal. The other
rows' residuals are then brought up to date from the rows that changed. Kernel values thus come in large
blocks, which suits BLAS and kernels written in plain NumPy. The working set grows with the margin, so an easy
problem stays small, and a hard one ends on all the rows that matter.

Values are computed in float32, until a check on a few rows shows that its rounding would matter.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_core.progress import progress
from kernrec_core.threads import one_blas_thread, thread_map
from kernrec_plugins.svm.gram import GramBuilder
from kernrec_plugins.svm.solvers import smo
from kernrec_plugins.svm.solvers.one_vs_one import BinarySVMs, regularisation_path, rescale
from kernrec_plugins.svm.solvers.row_cache import RowCache
from kernrec_plugins.svm.tiles import KernelFailure, KernelMatrix

_FEWEST_WORKING_ROWS, _MOST_WORKING_ROWS = 256, 16_384
_WORKING_ROWS_PER_MARGIN_ROW = 2.5
# Rounds cost more in Python than they save on a pair of classes this small.
_MOST_ROWS_AT_ONCE = 1500
_MOST_ROWS_CACHED = 6000
_LOPSIDED = 4  # a pair with over this many times the rows of its smaller class
_WORK_PER_ROUND = 500_000_000
_WARM_START_TOLERANCE = 0.3
_VALUES_PER_TASK = 2**21
_ROWS_CHECKED, _WORK_BEFORE_CHECK = 32, 500_000
_LONG_FIT_ROWS = 10_000


class OutOfTime(Exception):
    """The deadline passed before the fit was done."""


def merge_equal_rows(X: Any, y: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Equal rows of one class as one row with the sum of their weights, which changes no decision value.

    It gives the positions of the rows that stay, and their weights.
    """
    fingerprints = X @ np.random.RandomState(0).uniform(1, 2, X.shape[1])
    order = np.lexsort((fingerprints, y))
    suspects = np.flatnonzero((np.diff(fingerprints[order]) == 0) & (np.diff(y[order]) == 0))
    is_first = np.ones(len(y), dtype=bool)
    is_first[suspects + 1] = (X[order[suspects]] != X[order[suspects + 1]]).sum(axis=1) > 0
    firsts = np.flatnonzero(is_first)
    summed = np.add.reduceat(np.ones(len(y)) if weights is None else weights[order], firsts)
    return order[firsts], summed


@dataclass(frozen=True)
class Decomposition:
    """The settings of a large fit; see `fit_svm`. `deadline` is on the clock of `time.monotonic`."""

    kernel: Kernel
    tolerance: float
    low_precision: bool
    max_bytes: float
    deadline: float
    n_jobs: int

    def train(
        self, X: Any, starts: np.ndarray, C: float, weights: np.ndarray, targets: np.ndarray | None = None
    ) -> BinarySVMs:
        """As `one_vs_one.train` with one C and no held-out rows."""
        counts = np.diff(starts)
        svms = BinarySVMs.blank(1, np.zeros((1, len(X)), dtype=bool), len(counts))
        pairs = list(combinations(range(len(counts)), 2))
        most = min(np.sort(counts)[-2:].sum(), _MOST_WORKING_ROWS, max(16, math.sqrt(self.max_bytes / 4)))
        room = np.empty(int(most) ** 2, dtype=np.float32)  # memory is taken only as it is written
        random, uses = np.random.RandomState(0), np.zeros(len(X), dtype=np.int16)
        percents = np.array([(counts[a] + counts[b]) ** 2 for a, b in pairs], dtype=np.float64)
        percents *= 100 / percents.sum()
        shared = KernelMatrix.of(self.kernel, X, X, np.float32) if len(counts) > 3 else None
        credit = 2  # a `RowCache` is tried until it has failed on this many more pairs than it solved
        bar = progress(f"Fitting an SVM with {len(X):,} coefficients", 100, shown=len(X) >= _LONG_FIT_ROWS)
        with one_blas_thread(), thread_map(self.n_jobs) as run, bar as advance:
            for pair, (a, b) in enumerate(pairs):
                # Shuffled, so that ties are broken evenly, and the terms of float32 sums alternate in sign.
                rows = random.permutation(np.r_[starts[a] : starts[a + 1], starts[b] : starts[b + 1]])
                # Other pairs' support vectors are likely to be this one's too, so they get the first turn.
                rows = rows[np.argsort(-uses[rows], kind="stable")]
                signs = np.where(rows < starts[b], 1.0, -1.0)
                # A small class limits the number of support vectors, however hard the other pairs are.
                is_lopsided = _LOPSIDED * min(counts[a], counts[b]) < len(rows)
                is_cached = is_lopsided or (credit > 0 and len(rows) <= _MOST_ROWS_CACHED)
                matrix = shared.among(rows) if shared and is_cached else None
                problem = _Problem(
                    self, X[rows], signs, signs if targets is None else targets[rows], room, run, matrix
                )
                for done in problem.solve(C, weights[rows]):
                    advance(done * percents[pair])
                svms.coef[0, 0, np.where(signs > 0, b - 1, a), rows] = problem.coef
                svms.bias[0, 0, pair] = smo.bias_of(problem.state)
                svms.capped[0, 0] |= not problem.converged
                uses[rows] += problem.coef != 0
                if matrix and matrix.dtype is not problem.matrix.dtype:  # the next pairs would switch too
                    shared = KernelMatrix.of(self.kernel, X, X)
                elif matrix and not is_lopsided:
                    credit += 1 if problem.cache else -1
        return svms


class _Problem:
    """One pair of classes, and the state of its solution."""

    def __init__(
        self,
        settings: Decomposition,
        X: Any,
        signs: np.ndarray,
        targets: np.ndarray,
        room: np.ndarray,
        run: Callable[..., Iterable[Any]],
        matrix: KernelMatrix | None,
    ) -> None:
        """With a `matrix`, of the rows of `X`, it starts with a `RowCache`."""
        self.settings, self.X, self.targets, self.room, self.run = settings, X, targets, room, run
        self.state = smo.DualState(signs, np.zeros(len(X)), np.zeros(len(X)), targets.copy())
        self.signs, self.box, self.coef, self.residual = self.state
        self.matrix = matrix or KernelMatrix.of(settings.kernel, X, X, np.float32)
        self.cache = RowCache(matrix, room) if matrix else None
        self.working = np.arange(0)  # the rows whose Gram matrix is in `room`
        self.work = self.rounds = self.changed = 0
        self.checked_work, self.converged = _WORK_BEFORE_CHECK, False

    def solve(self, C: float, weights: np.ndarray) -> Iterator[float]:
        """Go along the regularisation path to C. Yields the share of the whole that each round did."""
        path, previous = regularisation_path((C,))[0], C
        for stage in path:
            self.box[:] = stage * weights
            rescale(self.state, self.targets, stage / previous)
            left, previous = stage**0.5 / np.sqrt(path).sum(), stage
            for share in self._optimise(self.settings.tolerance if stage == C else _WARM_START_TOLERANCE):
                yield left * share
                left *= 1 - share
            yield left

    def _optimise(self, tolerance: float) -> Iterator[float]:
        """Yields, after each round, an estimate of its share of the work that was left."""
        if self.cache and not self.cache.optimise(self.state, tolerance, self._check_time):
            self.cache = None
        max_work, self.converged = self.work + 10 * smo.work_limit(len(self.X)), False
        while True:
            highest, lowest = smo.extreme_residuals(self.state)
            gap, target = highest - lowest, smo.stopping_gap(self.state, tolerance)
            # Checked at the end, and ever more rarely on the way.
            is_due = gap <= target or self.work > 4 * self.checked_work
            if is_due and self._rounding() > target / 3:
                self._switch_to_float64()
                continue
            if not self.converged and gap <= tolerance:
                # As in `smo`, the tighter gap of a nearly constant SVM may be out of reach.
                self.converged, max_work = True, min(max_work, 2 * self.work + _WORK_PER_ROUND)
            if not gap > target or self.work >= max_work:
                return
            changes_left = self._changes_left(gap / target)
            rows = self._working_rows(changes_left)
            # An exact answer for some of the rows would be undone by the next round, unless it is cheap.
            loosest = tolerance if len(rows) in (len(self.X), _FEWEST_WORKING_ROWS) else max(tolerance, 0.2)
            try:
                self._round(rows, max(0.8 * target, min(gap / 10, 0.8 * loosest)))
            except KernelFailure:
                if self.matrix.dtype is np.float64:
                    raise
                self._switch_to_float64()  # perhaps only float32 overflowed
                continue
            if not self.changed:  # the steps that remain are too small for floating point
                return
            yield self.changed / (self.changed + changes_left)

    def _round(self, rows: np.ndarray, tolerance: float) -> None:
        """Solve for a working set, and bring the other rows' residuals up to date."""
        self._check_time()
        self.cache = None  # it shares the room
        gram = self.room[: len(rows) ** 2].reshape(len(rows), len(rows))
        if not np.array_equal(rows, self.working):
            builder = GramBuilder(self.X[rows], share=False, low_precision=self.matrix.dtype is np.float32)
            builder.build(self.settings.kernel, gram, self._in_time)
            self.working, self.work = rows, self.work + gram.size
        working = smo.DualState(*(part[rows] for part in self.state))
        self.work += smo.optimise(gram, working, tolerance, _WORK_PER_ROUND, False)[0]
        change = working.coef - self.coef[rows]
        self.coef[rows], self.residual[rows] = working.coef, working.residual
        self._subtract(np.delete(np.arange(len(self.X)), rows), rows[change != 0], change[change != 0])
        self.rounds, self.changed = self.rounds + 1, int(np.count_nonzero(change))

    def _freedom(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each coef can rise, and whether it can fall. One on the margin can do both."""
        bound = self.signs * self.box
        return self.coef < np.maximum(bound, 0), self.coef > np.minimum(bound, 0)

    def _working_rows(self, changes_left: float) -> np.ndarray:
        """The rows on the margin, and in equal numbers those that most want to rise and to fall."""
        (can_rise, can_fall), n, most = self._freedom(), len(self.X), math.isqrt(len(self.room))
        margin = np.flatnonzero(can_rise & can_fall)
        # At this size the Gram matrix has a sixth as many values as the last update of the residuals.
        balanced = math.sqrt(self.changed * n / 3)
        size = int(max(_FEWEST_WORKING_ROWS, balanced, _WORKING_ROWS_PER_MARGIN_ROW * len(margin)))
        # The whole Gram matrix makes all later rounds free, which pays once a problem has proved hard.
        is_hard = len(self.working) == n or (self.work > n * n / 8 and changes_left > n / 8)
        if n <= most and (is_hard or n <= max(1.5 * size, _MOST_ROWS_AT_ONCE)):
            return np.arange(n)
        size, chosen = min(size, most), np.zeros(n, dtype=bool)
        # Without margin rows, each round would undo much of the one before.
        if len(margin) > 0.75 * size:
            margin = np.random.RandomState(self.rounds).choice(margin, size // 2, replace=False)
        chosen[margin] = True
        for can_move, pull, share in ((can_rise, -self.residual, 2), (can_fall, self.residual, 1)):
            rows, count = np.flatnonzero(can_move & ~chosen), (size - np.count_nonzero(chosen)) // share
            takes_first = count >= len(rows) or not self.rounds
            chosen[rows[:count] if takes_first else rows[np.argpartition(pull[rows], count)[:count]]] = True
        return np.flatnonzero(chosen)

    def _changes_left(self, excess: float) -> float:
        """A guess, for showing progress: rows on the wrong side move once, and margin rows in every round."""
        can_rise, can_fall = self._freedom()
        pull = self.residual - smo.bias_of(self.state)
        wrong = np.count_nonzero(np.where(pull > 0, can_rise, can_fall) & (np.abs(pull) > 0.1))
        return wrong + 2 * np.count_nonzero(can_rise & can_fall) * math.log10(excess)

    def _subtract(self, targets: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> None:
        """residual[targets] -= gram[targets, rows] @ weights"""

        def subtract(part: np.ndarray) -> None:
            self.residual[part] -= self.matrix.times(weights, part, rows)

        height = max(512, _VALUES_PER_TASK // max(len(rows), 1))
        self._in_time(subtract, [targets[a : a + height] for a in range(0, len(targets), height)])
        self.work += len(targets) * len(rows)

    def _rounding(self) -> float:
        """The error that float32 puts into decision values, as seen on a few support vectors."""
        used, self.checked_work = np.flatnonzero(self.coef), max(self.checked_work, self.work)
        if self.settings.low_precision or self.matrix.dtype is np.float64 or not len(used):
            return 0.0
        some, coef = used[:_ROWS_CHECKED], self.coef[used]
        exact = KernelMatrix.of(self.settings.kernel, self.X[some], self.X[used]).times(coef)
        found = (self.targets - self.residual)[some] if self.cache else self.matrix.times(coef, some, used)
        return float(np.abs(found - exact).max())

    def _switch_to_float64(self) -> None:
        self.working, self.residual[:], self.converged = np.arange(0), self.targets, False
        self.matrix, self.cache = KernelMatrix.of(self.settings.kernel, self.X, self.X), None
        self._subtract(np.arange(len(self.X)), np.flatnonzero(self.coef), self.coef[self.coef != 0])

    def _in_time(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterable[Any]:
        def unless_late(task: Any) -> Any:
            self._check_time()
            return function(task)

        return self.run(unless_late, tasks)

    def _check_time(self) -> None:
        if time.monotonic() > self.settings.deadline:
            raise OutOfTime
