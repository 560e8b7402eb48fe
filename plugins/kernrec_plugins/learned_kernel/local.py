"""Fit one local term: choose its kernel and C on a few cells, and then solve every cell."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_plugins.learned_kernel.cell import CellSolver
from kernrec_plugins.learned_kernel.logistic import LogisticCell
from kernrec_plugins.learned_kernel.loss import LogisticLoss, SquaredLoss
from kernrec_plugins.learned_kernel.model import Coordinates, KernelTerm
from kernrec_plugins.learned_kernel.partition import bounded, memberships, place_centres
from kernrec_plugins.learned_kernel.ridge import RidgeCell
from kernrec_plugins.learned_kernel.rows import SplitTable
from kernrec_plugins.svm import Candidate, KernelFailure

Map = Callable[..., list[Any]]


class _Cells(NamedTuple):
    """How a loss is solved in cells. Larger ones are a little more accurate, and a row costs more in them."""

    solver: Callable[..., CellSolver]
    rows_per_root: float  # of the table's rows
    rows: tuple[int, int]  # the fewest and the most
    #: To try for C times the kernel's variance in a cell. That is the prior variance of the scores, or for a
    #: number the ratio of signal to noise.
    variances: list[float]


_CELLS = {
    LogisticLoss: _Cells(LogisticCell, 4.5, (450, 720), [0.1 * 4.0**power for power in range(7)]),
    SquaredLoss: _Cells(RidgeCell, 5, (450, 800), [0.1 * 4.0**power for power in range(10)]),
}
_HELD_ROWS_TO_CHOOSE_ON, _CELLS_TO_CHOOSE_ON = 900, (6, 80)
_MOST_OVERSIZE = 1.5
_MOST_ROWS_IN_ONE_CELL = 1750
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
    variance: float
    candidate: Candidate
    kernel: Kernel
    solvers: dict[Part, CellSolver]


class LocalTuning(NamedTuple):
    """What the held-out rows chose: a place among the candidates, and one of `_Cells.variances`."""

    place: int
    variance: float


class LocalFit:
    """Call `choose`, then `solve` for each of `parts`, and then `term`.

    `offset` holds the rows' scores without this term.
    """

    def __init__(self, rows: SplitTable, coordinates: Coordinates, offset: np.ndarray, seed: int) -> None:
        self._rows, self._coordinates, self._offset, self._seed = rows, coordinates, offset, seed
        self.Z = Z = coordinates(rows.table.values, rows.table.codes)
        is_small = len(Z) <= _MOST_ROWS_IN_ONE_CELL
        self._cells = cells = _CELLS[type(rows.loss)]
        size = np.clip(cells.rows_per_root * math.sqrt(len(Z)), *cells.rows)
        self._centres = place_centres(Z, 1 if is_small else math.ceil(2 * len(Z) / size))
        self.parts: list[Part] = []
        for cell, members in enumerate(memberships(Z, self._centres, np.float32)):
            parts = bounded(*members, len(Z) if is_small else int(_MOST_OVERSIZE * size))
            self.parts += [Part(cell, *part, 1 / len(parts)) for part in parts]
        self.failures: dict[str, str] = {}
        self._solved: dict[Part, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def choose(
        self, candidates: Sequence[Candidate], run: Map, check: Callable[[], None], known: LocalTuning | None
    ) -> None:
        """Find the candidate and C with the least held-out loss, on cells that are drawn by their errors.

        With a `known` choice, only the unit of C is measured there.
        """
        loss, counts = self._rows.loss, self._rows.train
        surprise = loss.residuals(self._offset, counts)[1]
        errors = [
            min(surprise[part.rows].sum(), loss.errors_of_constant(counts[part.rows])) + 1e-6
            for part in self.parts
        ]
        turns = np.random.default_rng(self._seed).exponential(size=len(errors)) / errors
        held_in_a_cell = 2 * len(self._rows.held_places) / len(self.parts) or math.inf
        count = int(np.clip(_HELD_ROWS_TO_CHOOSE_ON / held_in_a_cell, *_CELLS_TO_CHOOSE_ON))
        parts, tried = [self.parts[place] for place in np.argsort(turns)[:count]], {}
        for place in [known.place] if known else range(len(candidates)):
            variances = [known.variance] if known else self._cells.variances
            try:
                tried[place] = self._try(candidates[place], variances, parts, run, check)
            except KernelFailure as failure:
                self.failures[candidates[place].name] = str(failure)
        if not tried:
            raise KernelFailure(" ".join(["No kernel works on this table.", *self.failures.values()]))
        place = min(tried, key=lambda place: tried[place].loss)
        self._best, self.candidate = tried[place], tried[place].candidate
        self.tuning = LocalTuning(place, self._best.variance)
        without = sum(self._held_out_loss(part, self._offset[part.rows]) for part in parts)
        #: The share of the held-out loss that the term saves in those cells.
        self.gain = 1 - self._best.loss / without if without else 0.0

    def solve(self, part: Part, later_offset: np.ndarray | None) -> None:
        """Without the held-out rows, for their scores; and then with them, if there is a later offset."""
        solver, C, rows = self._best.solvers.pop(part, None), self.candidate.C, self._rows
        if solver is None:
            solver = self._solver(self._best.kernel, part)
            solver.solve(C, rows.train[part.rows])
        scores = (solver.scores - self._offset[part.rows])[rows.held[part.rows].any(axis=1)]
        if later_offset is not None:
            solver.solve(C, rows.train[part.rows] + rows.held[part.rows], later_offset[part.rows])
        self._solved[part] = scores, *solver.expansion()

    def held_out_scores(self) -> np.ndarray:
        """The term's own scores for `rows.held_places`."""
        places = self._rows.held_places
        scores, total = np.zeros((len(places), self._offset.shape[1])), np.zeros((len(places), 1))
        for part in self.parts:
            held = self._rows.held[part.rows].any(axis=1)
            where, shares = np.searchsorted(places, part.rows[held]), part.shares[held, None]
            scores[where] += shares * self._solved[part][0]
            total[where] += shares
        return scores / total

    def term(self, weight: float) -> KernelTerm:
        """The term, with its scores multiplied by `weight`."""
        supports, coefs = [], []
        sizes = np.zeros(len(self._centres) + 1, dtype=np.int64)
        bias = np.zeros((len(self._centres), self._offset.shape[1]))
        for part in self.parts:
            _, coef, intercept = self._solved[part]
            used = coef.any(axis=1)
            supports.append(part.rows[used])
            coefs.append(coef[used] * np.float32(weight * part.weight))
            sizes[part.cell + 1] += used.sum()
            bias[part.cell] += weight * part.weight * intercept
        rows, support = np.unique(np.concatenate(supports), return_inverse=True)
        return KernelTerm(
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

    def _held_out_loss(self, part: Part, scores: np.ndarray) -> float:
        return self._rows.loss.value(scores, self._rows.held[part.rows] * part.shares[:, None])

    def _solver(self, kernel: Kernel, part: Part) -> CellSolver:
        rows = part.rows
        return self._cells.solver(
            kernel, self.Z[rows], self._offset[rows], self._rows.train[rows], self._seed
        )

    def _try(
        self,
        candidate: Candidate,
        variances: Sequence[float],
        parts: list[Part],
        run: Map,
        check: Callable[[], None],
    ) -> _Tried:
        """Raise C for as long as the held-out loss falls."""
        kernel = candidate.fitted_kernel(self.Z[:20_000].astype(np.float64))
        solvers = dict(zip(parts, run(lambda part: self._solver(kernel, part), parts), strict=True))
        unit = max(float(np.mean([solver.variance for solver in solvers.values()])), 1e-30)
        least, best, states = math.inf, variances[0], []
        for variance in variances:
            check()

            def loss_of(part: Part, C: float = float(f"{variance / unit:.2g}")) -> float:
                solvers[part].solve(C, self._rows.train[part.rows])
                return self._held_out_loss(part, solvers[part].scores)

            loss, before = sum(run(loss_of, parts)), least
            if loss < least:
                least, best, states = loss, variance, [solver.state() for solver in solvers.values()]
            if loss >= (1 - _LEAST_GAIN) * before:
                break
        for solver, state in zip(solvers.values(), states, strict=True):
            solver.restore(state)
        return _Tried(least, best, replace(candidate, C=solvers[parts[0]].C), kernel, solvers)
