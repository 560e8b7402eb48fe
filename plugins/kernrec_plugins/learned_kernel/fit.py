"""The whole fit: the linear, additive and pair terms, the learned metrics, and the local terms."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kernrec_core.progress import progress
from kernrec_core.threads import thread_map
from kernrec_plugins.learned_kernel import embedding
from kernrec_plugins.learned_kernel.additive import AdditiveFit
from kernrec_plugins.learned_kernel.halves import ROUGH, SMOOTH, Half
from kernrec_plugins.learned_kernel.interactions import interacting_columns
from kernrec_plugins.learned_kernel.linear import LinearFit
from kernrec_plugins.learned_kernel.local import LocalFit, LocalTuning, Map
from kernrec_plugins.learned_kernel.loss import LogisticLoss, SquaredLoss
from kernrec_plugins.learned_kernel.model import Coordinates, LearnedModel, kernel_share
from kernrec_plugins.learned_kernel.pairs import PairFit
from kernrec_plugins.learned_kernel.rows import SplitTable
from kernrec_plugins.learned_kernel.stacking import Stacking
from kernrec_plugins.preprocessing import learn_metric
from kernrec_plugins.svm import Candidate, OutOfTime

# How much is spent grows with the rows, along straight lines between these points.
_ROWS = (0, 1000, 2000, 20_000, 200_000)
_SWEEPS = 4, 6, 8, 8, 8
# For each loss, the metric's steps, their rows, and the least noise. A number can show far more than a class.
_METRIC = {
    LogisticLoss: ((10, 36, 40, 40, 500), (48, 128, 192, 192, 192), 2e-3),
    SquaredLoss: ((40, 60, 40, 40, 400), (128, 192, 192, 192, 192), 3e-4),
}
_SWEEPS_WITH_HELD_ROWS = 2
_MOST_SCORES_OF_PAIRS = 8  # each class has its own weights, so many classes would take long
# A fit gives up if, from this share of the metric's steps on, the noise has so many times the signal's
# variance; or if the Manhattan term saves less than this share of the held-out loss.
_TRIED_SHARE, _MOST_NOISE, _LEAST_GAIN = 0.4, 9.0, 0.01
_WIDTHS = (1.0, 0.35)  # tried for a kernel of the user's, unless it has parameters of its own
_PARTS_PER_BATCH = 16  # for each thread; the clock and Ctrl-C are heeded between batches


class _NoSignal(Exception):
    """The local terms are given up."""


class Effort(NamedTuple):
    """How much a fit spends."""

    #: Whether it has all its terms. If not, it has no pair terms and no Matérn term.
    all_terms: bool = True
    #: Whether the local terms are left out if the Manhattan term finds next to nothing, and there are pair
    #: terms to stand in. On a noisy table, they would take most of the time.
    gives_up: bool = False
    #: What multiplies the steps that learn a metric.
    steps: float = 1.0


class Tuning(NamedTuple):
    """What held-out rows chose. A fit that is given it needs none."""

    linear_C: float
    local: Sequence[LocalTuning]  # for each half; empty if the local terms were left out

    @classmethod
    def usual(cls) -> "Tuning":
        """For a table that cannot be split."""
        return cls(1.0, [LocalTuning(0, 6.4)] * 2)


class LearnedFit:
    """Fits in time and memory that grow linearly with the rows. `n_jobs` changes no result.

    With `kernels`, only the smooth half has a pair term and a local term, whose kernel is the best of them.
    With `then_held_rows` the fit goes on to learn from the held-out rows, once their scores are known.
    `offset` is added to every score. It raises `OutOfTime` once `deadline`, on the clock of
    `time.monotonic`, has passed.
    """

    def __init__(
        self,
        rows: SplitTable,
        effort: Effort,
        kernels: Sequence[Candidate] = (),
        tuning: Tuning | None = None,
        *,
        offset: np.ndarray | float = 0.0,
        then_held_rows: bool = False,
        n_jobs: int = 1,
        seed: int = 0,
        deadline: float = math.inf,
    ) -> None:
        self._rows, self._effort, self._has_given_up = rows, effort, False
        self._n_jobs, self._seed, self._deadline = n_jobs, seed, deadline
        self._constant, self._offset, held = rows.loss.constant(rows.train), offset, rows.held_places
        self._linear = LinearFit(rows, tuning and tuning.linear_C, seed)
        linear = self._linear.scores()
        self._additive = AdditiveFit(rows, linear, seed)
        self._sweep(rows.train, self._amount(_SWEEPS))
        additive, self._paired = self._additive.scores.copy(), interacting_columns(rows, self._additive)
        self._halves = halves = [SMOOTH] if kernels else [ROUGH, SMOOTH] if effort.all_terms else [ROUGH]
        bases = {ROUGH: additive, SMOOTH: linear}
        with thread_map(n_jobs) as run:
            self._pairs: list[PairFit] = run(
                lambda half: PairFit(rows, self._additive, self._paired, bases[half], half),
                halves if effort.all_terms and rows.loss.width <= _MOST_SCORES_OF_PAIRS else [],
            )
            pairs = [fit.scores(held) for fit in self._pairs]
            self._locals: list[LocalFit] = []
            if not tuning or tuning.local:
                with suppress(_NoSignal):
                    self._locals = self._local_fits(bases, kernels, tuning, run)
            later = self._add_held_rows(linear) if then_held_rows else {}
            self._solve_cells([later.get(half) for half in halves], run)
        self.tuning = Tuning(self._linear.C, [fit.tuning for fit in self._locals])
        self.failures = {name: why for fit in self._locals for name, why in fit.failures.items()}
        self._rare = rows.loss.rare_classes(rows.train)
        share = kernel_share(additive[held], self._rare)
        terms = [
            0 * linear[held] + self._constant + offset,
            linear[held] - self._constant,
            additive[held] - linear[held],
            *(share * scores for scores in pairs),
            *(share * fit.held_out_scores() for fit in self._locals),
        ]
        #: (held-out rows, terms, scores), for `Stacking`.
        self.held_out = np.stack(terms, axis=1, dtype=np.float32)[np.searchsorted(held, rows.test_places)]

    @property
    def usual_weights(self) -> np.ndarray:
        """The halves are averaged, and both have the linear term."""
        return np.array([1.0, *[0.5 if SMOOTH in self._halves else 1.0] * (self.held_out.shape[1] - 2)])

    def candidate(self, weights: np.ndarray) -> Candidate:
        """The kernel, C and scaling of the local term that counts most. Without any, that of the pairs."""
        if not self._locals:
            return replace(Candidate.of({"polynomial": {"degree": 2}}), scaling="rank")
        return self._locals[weights[-len(self._locals) :].argmax()].candidate

    def model(self, stacking: Stacking) -> LearnedModel:
        """The terms, with these weights."""
        (linear, additive, *weights), constant = stacking.weights.tolist(), self._constant
        intercept = (
            constant + linear * (self._linear.intercept - constant) + additive * self._additive.intercept
        )
        fits: list[PairFit | LocalFit] = [*self._pairs, *self._locals]
        return LearnedModel(
            self._rows.table.bins,
            intercept,
            [additive * effect for effect in self._additive.effects] if additive else [],
            [fit.term(weight) for fit, weight in zip(fits, weights, strict=True) if weight],
            self._rare,
            self._offset + stacking.shift,
            self._linear.term(linear) if linear else None,
        )

    def _amount(self, amounts: Sequence[int]) -> int:
        return round(np.interp(len(self._rows.train), _ROWS, amounts))

    def _check(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime

    def _sweep(self, counts: np.ndarray, sweeps: int) -> None:
        with progress("Fitting each column's effect", sweeps) as advance:
            for _ in range(sweeps):
                self._check()
                self._additive.sweep(counts)
                advance()

    def _add_held_rows(self, linear: np.ndarray) -> dict[Half, np.ndarray]:
        """It gives the new scores that each half builds on."""
        self._linear.add_held_rows()
        later, counts = self._linear.scores(), self._rows.train + self._rows.held
        self._additive.scores += later - linear
        self._sweep(counts, _SWEEPS_WITH_HELD_ROWS)
        bases = {ROUGH: self._additive.scores, SMOOTH: later}
        for half, fit in zip(self._halves, self._pairs, strict=False):
            fit.step(bases[half], counts)
        return bases

    def _local_fits(
        self, bases: dict[Half, np.ndarray], kernels: Sequence[Candidate], known: Tuning | None, run: Map
    ) -> list[LocalFit]:
        """One for each half, with its kernel and C chosen."""

        def may_give_up(half: Half) -> bool:
            return self._effort.gives_up and bool(self._pairs) and half is ROUGH and not known

        def prepared(half: Half) -> LocalFit:
            return LocalFit(self._rows, self._coordinates(half, may_give_up(half)), bases[half], self._seed)

        # One thread prepares a term only when it is wanted. More can prepare both at once.
        fits, chosen = (run if self._n_jobs > 1 else map)(prepared, self._halves), []
        for place, (half, fit) in enumerate(zip(self._halves, fits, strict=True)):
            candidates = _variants(kernels) or [_learned(fit.Z, half)]
            fit.choose(candidates, run, self._check, known.local[place] if known else None)
            if may_give_up(half) and len(fit.parts) > 1 and fit.gain < _LEAST_GAIN:
                raise _NoSignal
            chosen.append(fit)
        return chosen

    def _coordinates(self, half: Half, may_give_up: bool) -> Coordinates:
        rows = self._rows
        by_size, batches, least_noise = _METRIC[type(rows.loss)]
        # The smooth half's map is learned from the target itself, so that the halves differ.
        scores = self._additive.scores if half.uses_effects else 0 * self._additive.scores + self._constant
        targets, surprise = rows.loss.residuals(scores, rows.train)
        steps = round(self._effort.steps * self._amount(by_size))
        with progress("Learning the kernel", steps) as advance:

            def after_step(step: int, noise: float) -> None:
                self._check()
                if may_give_up and step >= _TRIED_SHARE * steps and noise > _MOST_NOISE:
                    self._has_given_up = True
                if self._has_given_up:  # the other half's thread stops too
                    raise _NoSignal
                advance()

            learn = partial(
                learn_metric,
                targets=targets,
                surprise=surprise,
                manhattan=half is ROUGH,
                steps=steps,
                batch_rows=self._amount(batches),
                least_noise=least_noise,
                seed=self._seed,
                groups=rows.table.groups,
                after_step=after_step,
            )
            if half is SMOOTH:
                return embedding.mapped(rows.table, self._additive, learn)
            return embedding.warped(rows.table, self._additive, learn, self._paired)

    def _solve_cells(self, later_offsets: list[np.ndarray | None], run: Map) -> None:
        # The terms take turns, so that the pace so far says how long the rest will take.
        tasks = [
            (place / len(fit.parts), partial(fit.solve, part, offset))
            for fit, offset in zip(self._locals, later_offsets, strict=False)
            for place, part in enumerate(fit.parts)
        ]
        tasks.sort(key=lambda task: task[0])
        size = _PARTS_PER_BATCH * self._n_jobs
        with progress("Fitting the cells", len(tasks)) as advance:
            for first in range(0, len(tasks), size):
                self._check()
                advance(len(run(lambda task: task[1](), tasks[first : first + size])))


def additive_predictions(rows: SplitTable, seed: int) -> np.ndarray:
    """For the held-out rows, from the first two terms alone, which take a small part of a fit's time."""
    fit = AdditiveFit(rows, LinearFit(rows, None, seed).scores(), seed)
    for _ in range(_SWEEPS[0]):
        fit.sweep(rows.train)
    shift = rows.loss.mean_shift(fit.scores[rows.held_places], rows.held[rows.held_places])
    return rows.loss.predictions(fit.scores[rows.test_places] + shift)


def _learned(Z: np.ndarray, half: Half) -> Candidate:
    """The half's kernel, with the width that its metric was learned for."""
    scale = Candidate.of(half.kernel).fitted_kernel(Z[:20_000].astype(np.float64)).scale_
    width = float(f"{half.width / scale:.2g}")
    return replace(Candidate.of({half.kernel: {"width": width}}), scaling=half.scaling)


def _variants(kernels: Sequence[Candidate]) -> list[Candidate]:
    widened = (k.widened(width) for k in kernels for width in _WIDTHS[: 1 if k.changed_params else None])
    return [replace(candidate, scaling="learned_map") for candidate in widened if candidate]
