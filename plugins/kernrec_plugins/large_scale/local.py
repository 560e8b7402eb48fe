"""Fit one local term: choose its kernel and C on a few cells, and then solve every cell."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_plugins.large_scale.cells import bounded, memberships, place_centres
from kernrec_plugins.large_scale.logistic import CellSolver
from kernrec_plugins.large_scale.model import Coordinates, LocalTerm
from kernrec_plugins.large_scale.rows import Rows
from kernrec_plugins.large_scale.scores import log_loss, probabilities
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.tiles import KernelFailure

Map = Callable[..., list[Any]]

# Larger cells are a little more accurate. A row's cost is in proportion to their size.
_CELL_ROWS, _CELL_ROWS_PER_ROOT = (700, 1100), 8
_MOST_OVERSIZE = 1.5
_MOST_ROWS_IN_ONE_CELL = 1750
_TRIAL_CELLS = 10
# C times the kernel's variance in a cell: the prior variance of the scores.
_VARIANCES = 0.1 * 4.0 ** np.arange(7)
_LEAST_GAIN = 0.002  # of the loss, for a larger C to be worth its time


@dataclass(frozen=True, eq=False)
class Part:
    """A cell, or one of the parts of a cell that is too large."""

    cell: int
    rows: np.ndarray
    shares: np.ndarray  # of the cell in each row's score
    weight: float  # of the part in its cell


@dataclass(frozen=True)
class _Tried:
    loss: float
    candidate: Candidate
    kernel: Kernel
    solvers: dict[Part, CellSolver]


class LocalFit:
    """Call `choose`, then `solve` for each of `parts`, and then `term`.

    `offsets` are the rows' scores without this term: fitted without the held-out rows, and with them.
    """

    def __init__(
        self, rows: Rows, coordinates: Coordinates, offsets: tuple[np.ndarray, np.ndarray], seed: int
    ) -> None:
        self._rows, self._coordinates, self._offsets, self._seed = rows, coordinates, offsets, seed
        self.Z = Z = coordinates(rows.values, rows.codes)
        is_small = len(Z) <= _MOST_ROWS_IN_ONE_CELL
        size = np.clip(_CELL_ROWS_PER_ROOT * math.sqrt(len(Z)), *_CELL_ROWS)
        self._centres = place_centres(Z, 1 if is_small else math.ceil(2 * len(Z) / size))
        self.parts: list[Part] = []
        for cell, members in enumerate(memberships(Z, self._centres)):
            parts = bounded(*members, len(Z) if is_small else int(_MOST_OVERSIZE * size))
            self.parts += [Part(cell, *part, 1 / len(parts)) for part in parts]
        self.failures: dict[str, str] = {}
        self._solved: dict[Part, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def choose(self, candidates: Sequence[Candidate], run: Map, check: Callable[[], None]) -> Candidate:
        """The candidate and C with the least held-out loss, on cells that are drawn by their errors."""
        surprise = (self._rows.train * (1 - probabilities(self._offsets[0]))).sum(axis=1)
        errors = [min(surprise[part.rows].sum(), self._minority(part)) + 1e-6 for part in self.parts]
        turns = np.random.default_rng(self._seed).exponential(size=len(errors)) / errors
        parts, best = [self.parts[place] for place in np.argsort(turns)[:_TRIAL_CELLS]], None
        for candidate in candidates:
            try:
                tried = self._try(candidate, parts, run, check)
            except KernelFailure as failure:
                self.failures[candidate.name] = str(failure)
                continue
            best = tried if best is None or tried.loss < best.loss else best
        if best is None:
            raise KernelFailure(" ".join(["No kernel works on this table.", *self.failures.values()]))
        self._best = best
        return best.candidate

    def solve(self, part: Part) -> None:
        """Without the held-out rows, for their scores, and from there with them."""
        solver, C = self._best.solvers.pop(part, None), self._best.candidate.C
        if solver is None:
            solver = self._solver(self._best.kernel, part)
            solver.solve(C, self._rows.train[part.rows])
        held = self._rows.held[part.rows].any(axis=1)
        scores = (solver.scores - self._offsets[0][part.rows])[held]
        solver.solve(C, self._rows.train[part.rows] + self._rows.held[part.rows], self._offsets[1][part.rows])
        self._solved[part] = scores, *solver.expansion()

    def held_out_scores(self) -> np.ndarray:
        """The term's own scores for `rows.held_places`."""
        places = self._rows.held_places
        scores, total = np.zeros((len(places), self._offsets[0].shape[1])), np.zeros((len(places), 1))
        for part in self.parts:
            held = self._rows.held[part.rows].any(axis=1)
            where, shares = np.searchsorted(places, part.rows[held]), part.shares[held, None]
            scores[where] += shares * self._solved[part][0]
            total[where] += shares
        return scores / total

    def term(self, weight: float) -> LocalTerm:
        """The term, with its scores multiplied by `weight`."""
        supports, coefs = [], []
        sizes = np.zeros(len(self._centres) + 1, dtype=np.int64)
        bias = np.zeros((len(self._centres), self._offsets[0].shape[1]))
        for part in self.parts:
            _, coef, intercept = self._solved[part]
            used = coef.any(axis=1)
            supports.append(part.rows[used])
            coefs.append(coef[used] * np.float32(weight * part.weight))
            sizes[part.cell + 1] += used.sum()
            bias[part.cell] += weight * part.weight * intercept
        rows, support = np.unique(np.concatenate(supports), return_inverse=True)
        return LocalTerm(
            self._best.candidate,
            self._best.kernel,
            self._coordinates,
            self._centres,
            self.Z[rows],
            np.cumsum(sizes),
            support.astype(np.int32),
            np.concatenate(coefs),
            bias,
        )

    def _minority(self, part: Part) -> float:
        totals = self._rows.train[part.rows].sum(axis=0)
        return totals.sum() - totals.max()

    def _solver(self, kernel: Kernel, part: Part) -> CellSolver:
        rows = part.rows
        return CellSolver(kernel, self.Z[rows], self._offsets[0][rows], self._rows.train[rows], self._seed)

    def _try(self, candidate: Candidate, parts: list[Part], run: Map, check: Callable[[], None]) -> _Tried:
        """Raise C for as long as the held-out loss falls."""
        kernel = candidate.fitted_kernel(self.Z[:20_000].astype(np.float64))
        solvers = dict(zip(parts, run(lambda part: self._solver(kernel, part), parts), strict=True))
        unit = max(float(np.mean([solver.variance for solver in solvers.values()])), 1e-30)
        least, states = math.inf, []
        for variance in _VARIANCES:
            check()

            def loss_of(part: Part, C: float = float(f"{variance / unit:.2g}")) -> float:
                solvers[part].solve(C, self._rows.train[part.rows])
                return log_loss(solvers[part].scores, self._rows.held[part.rows] * part.shares[:, None])

            loss, before = sum(run(loss_of, parts)), least
            if loss < least:
                least, states = loss, [solver.state() for solver in solvers.values()]
            if loss >= (1 - _LEAST_GAIN) * before:
                break
        for solver, state in zip(solvers.values(), states, strict=True):
            solver.restore(state)
        return _Tried(least, replace(candidate, C=states[0][0]), kernel, solvers)
