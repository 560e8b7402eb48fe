"""The whole fit: the linear and additive terms, the learned metrics, and the local terms."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kernrec_core.progress import progress
from kernrec_core.threads import thread_map
from kernrec_plugins.learned_kernel import embedding
from kernrec_plugins.learned_kernel.additive import AdditiveFit
from kernrec_plugins.learned_kernel.interactions import interacting_columns
from kernrec_plugins.learned_kernel.linear_term import LinearFit
from kernrec_plugins.learned_kernel.local import LocalFit, LocalTuning, Map
from kernrec_plugins.learned_kernel.loss import LogisticLoss, SquaredLoss
from kernrec_plugins.learned_kernel.model import LearnedModel, local_share
from kernrec_plugins.learned_kernel.rows import SplitTable
from kernrec_plugins.learned_kernel.stacking import Stacking
from kernrec_plugins.preprocessing import learn_metric
from kernrec_plugins.svm import Candidate, OutOfTime

# How much is spent grows with the rows, along straight lines between these points.
_ROWS = (0, 1000, 2000, 20_000, 200_000)
_SWEEPS = 4, 6, 8, 8, 8
# For each loss, the metric's steps, their rows, and the least noise. A number can show far more than a class.
_METRIC = {
    LogisticLoss: ((10, 36, 40, 40, 400), (48, 128, 192, 192, 192), 2e-3),
    SquaredLoss: ((40, 60, 40, 40, 400), (128, 192, 192, 192, 192), 3e-4),
}
_SWEEPS_WITH_HELD_ROWS = 2
_WIDTHS = (1.0, 0.35)  # tried for a kernel of the user's, unless it has parameters of its own
_PARTS_PER_BATCH = 16  # for each thread; the clock and Ctrl-C are heeded between batches


class Tuning(NamedTuple):
    """What held-out rows chose. A fit that is given it needs none."""

    linear_C: float
    local: Sequence[LocalTuning]

    @classmethod
    def usual(cls) -> "Tuning":
        """For a table that cannot be split."""
        return cls(1.0, [LocalTuning(0, 6.4)] * 2)


class LearnedFit:
    """Fits in time and memory that grow linearly with the rows. `n_jobs` changes no result.

    The terms are a linear one; an additive one, which builds on it; a Manhattan kernel, which builds on
    both; and, with `matern`, a Matérn kernel, which builds on the linear term. With `kernels`, the best of
    them takes the place of the last two. With `then_held_rows` the fit goes on to learn from the held-out
    rows, once their scores are known. `offset` is added to every score. It raises `OutOfTime` once
    `deadline`, on the clock of `time.monotonic`, has passed.
    """

    def __init__(
        self,
        rows: SplitTable,
        kernels: Sequence[Candidate] = (),
        tuning: Tuning | None = None,
        *,
        matern: bool = True,
        offset: np.ndarray | float = 0.0,
        then_held_rows: bool = False,
        n_jobs: int = 1,
        seed: int = 0,
        deadline: float = math.inf,
    ) -> None:
        self._rows, self._offset, self._seed, self._deadline = rows, offset, seed, deadline
        self._constant, held = rows.loss.constant(rows.train), rows.held_places
        self._linear = LinearFit(rows, tuning and tuning.linear_C, seed)
        linear = self._linear.scores()
        self._additive = AdditiveFit(rows, linear, seed)
        self._sweep(rows.train, self._amount(_SWEEPS))
        additive = self._additive.scores.copy()
        # Whether each local term's distance is Manhattan's.
        self._views = views = [False] if kernels else [True, False][: 1 + matern]
        with thread_map(n_jobs) as run:
            self._locals = self._learn_metrics(views, linear, additive, run)
            chosen = [
                fit.choose(_variants(kernels) or [_learned(fit.Z, view)], run, self._check, known)
                for fit, view, known in zip(
                    self._locals, views, tuning.local if tuning else [None] * 2, strict=False
                )
            ]
            later = self._add_held_rows(linear) if then_held_rows else (None, None)
            self._solve_cells([later[view] for view in views], n_jobs, run)
        self.candidates = [fit.candidate for fit in self._locals]
        self.tuning, self.failures = Tuning(self._linear.C, chosen), self._locals[0].failures
        terms = [
            0 * linear[held] + self._constant + offset,
            linear[held] - self._constant,
            additive[held] - linear[held],
        ]
        self._rare = rows.loss.rare_classes(rows.train)
        share = local_share(additive[held], self._rare)
        terms += [share * fit.held_out_scores() for fit in self._locals]
        #: (held-out rows, terms, scores), for `Stacking`.
        self.held_out = np.stack(terms, axis=1, dtype=np.float32)[np.searchsorted(held, rows.test_places)]

    @property
    def usual_weights(self) -> np.ndarray:
        """The additive and Manhattan terms make one model, and the Matérn term another."""
        return np.array([1.0, *[0.5 if False in self._views else 1.0] * (1 + len(self._locals))])

    def candidate(self, stacking: Stacking) -> Candidate:
        """The kernel, C and scaling of the local term that counts most."""
        return self.candidates[stacking.weights[2:].argmax()]

    def model(self, stacking: Stacking) -> LearnedModel:
        """The terms, with these weights."""
        (linear, additive, *local), constant = stacking.weights.tolist(), self._constant
        intercept = (
            constant + linear * (self._linear.intercept - constant) + additive * self._additive.intercept
        )
        return LearnedModel(
            self._rows.table.bins,
            intercept,
            [additive * effect for effect in self._additive.effects] if additive else [],
            [fit.term(weight) for fit, weight in zip(self._locals, local, strict=True) if weight],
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

    def _add_held_rows(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The new scores of the linear term, and of both terms."""
        self._linear.add_held_rows()
        later = self._linear.scores()
        self._additive.scores += later - linear
        self._sweep(self._rows.train + self._rows.held, _SWEEPS_WITH_HELD_ROWS)
        return later, self._additive.scores

    def _learn_metrics(
        self, views: list[bool], linear: np.ndarray, additive: np.ndarray, run: Map
    ) -> list[LocalFit]:
        rows, paired = self._rows, interacting_columns(self._rows, self._additive)
        by_size, batches, least_noise = _METRIC[type(rows.loss)]
        steps, batch_rows = self._amount(by_size), self._amount(batches)
        with progress("Learning the kernel", steps * len(views)) as advance:

            def after_step() -> None:
                self._check()
                advance()

            def prepared(manhattan: bool) -> LocalFit:
                # The Matérn term's map is learned from the target itself, so that the two views differ.
                known = additive if manhattan else np.broadcast_to(self._constant, linear.shape)
                targets, surprise = rows.loss.residuals(known, rows.train)
                learn = partial(
                    learn_metric,
                    targets=targets,
                    surprise=surprise,
                    manhattan=manhattan,
                    steps=steps,
                    batch_rows=batch_rows,
                    least_noise=least_noise,
                    seed=self._seed,
                    groups=rows.table.groups,
                    after_step=after_step,
                )
                embed = partial(embedding.warped, paired=paired) if manhattan else embedding.mapped
                return LocalFit(
                    rows,
                    embed(rows.table, self._additive, learn),
                    additive if manhattan else linear,
                    self._seed,
                )

            return run(prepared, views)

    def _solve_cells(self, later_offsets: list[np.ndarray | None], n_jobs: int, run: Map) -> None:
        # The terms take turns, so that the pace so far says how long the rest will take.
        tasks = [
            (place / len(fit.parts), partial(fit.solve, part, offset))
            for fit, offset in zip(self._locals, later_offsets, strict=True)
            for place, part in enumerate(fit.parts)
        ]
        tasks.sort(key=lambda task: task[0])
        size = _PARTS_PER_BATCH * n_jobs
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


def _learned(Z: np.ndarray, manhattan: bool) -> Candidate:
    """The kernel that the metric was learned for, with the width that stands for sigma = 1."""
    name, scaling, widths = (
        ("manhattan", "learned_weights", 1) if manhattan else ("matern32", "learned_map", 2)
    )
    scale = Candidate.of(name).fitted_kernel(Z[:20_000].astype(np.float64)).scale_
    return replace(Candidate.of({name: {"width": float(f"{widths / scale:.2g}")}}), scaling=scaling)


def _variants(kernels: Sequence[Candidate]) -> list[Candidate]:
    widened = (k.widened(width) for k in kernels for width in _WIDTHS[: 1 if k.changed_params else None])
    return [replace(candidate, scaling="learned_map") for candidate in widened if candidate]
