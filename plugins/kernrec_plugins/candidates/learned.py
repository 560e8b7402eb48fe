"""The learned kernel as a candidate. The first split chooses each term's C, and the other fits keep it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from kernrec_plugins.candidates.kind import CandidateKind
from kernrec_plugins.candidates.limits import Limits
from kernrec_plugins.candidates.space import Space
from kernrec_plugins.grouping import Split
from kernrec_plugins.learned_kernel import (
    BinnedTable,
    Effort,
    LearnedFit,
    Loss,
    SplitTable,
    Stacking,
    Tuning,
    additive_predictions,
)
from kernrec_plugins.models import LearnedMember
from kernrec_plugins.validation import Trial, Validation

_REASON = "learned from the rows"
_ROWS_FOR_QUICK_LOSS = 20_000


class LearnedKernel(CandidateKind):
    """If the user has narrowed `kernels`, it has one local term, whose kernel is the best of them."""

    def __init__(self, method: str, table: Validation, space: Space, loss: Loss, effort: Effort) -> None:
        super().__init__(method, table, space, loss)
        self._kernels = space.kernels if "kernels" in space.narrowed_by else ()
        self._effort = effort
        self._tuning: Tuning | None = None
        self._binned: tuple[np.ndarray, BinnedTable] | None = None  # the rows at these positions in X
        self._first_splits: list[LearnedFit] = []  # which the second round need not fit again
        self._finished: tuple[int, LearnedFit] | None = None  # on so many rows, with the held-out ones

    def cost(self, rows: float) -> float:
        outputs, columns = self.loss.width, self.table.data.values.shape[1]
        of_a_row = (2.5e-5 + 5e-7 * columns) * (1 if self.table.data.numbers is None else 2) + 3e-6 * outputs
        return (0.05 + 0.002 * columns) * self._effort.steps + rows * of_a_row

    def validate(self, validation: Validation, earlier: Sequence[Trial], limits: Limits) -> list[Trial]:
        splits, rows = validation.splits.every, len(validation.data.y)
        fits = self._first_splits if earlier and earlier[0].rows == rows else []
        tuning = self._tuning if fits else None
        # After a single split, going on with its held-out rows costs far less than a new fit on all rows.
        is_only = len(self.table.splits.every) == 1
        for split in splits[len(fits) :]:
            fits = [*fits, self._fit(validation, split, tuning, limits, then_held_rows=is_only)]
            tuning = fits[0].tuning
        self._tuning, self._first_splits = tuning, [] if earlier else fits[: len(validation.splits.scored)]
        self._finished = (rows, fits[0]) if is_only else None
        self.failures |= fits[0].failures
        calibrate = partial(self._stack, usual := fits[0].usual_weights)
        scores = np.concatenate([fit.held_out for fit in fits])
        trial = validation.trial(self.method, fits[0].candidate(usual), _REASON, scores, calibrate)
        return [replace(trial, candidate=self._as_svm(fits[0].candidate(trial.calibration.weights)))]

    def quick_loss(self, seed: int) -> float:
        """The held-out squared error of the linear and additive terms alone, on a sample."""
        sample = self.table.sample(_ROWS_FOR_QUICK_LOSS, seed)
        data, split = sample.data, sample.splits.scored[0]
        rows = SplitTable.of(BinnedTable(data, seed), self.loss, sample.target.y, data.weights, split)
        errors = sample.target.take(split.test).errors(additive_predictions(rows, seed))
        weights = None if data.weights is None else data.weights[split.test]
        return float(np.average((errors**2).sum(axis=1), weights=weights))

    def guess(self) -> Trial:
        rows = np.arange(len(self.table.data.y))
        fit = self._fit(self.table, Split(rows, rows[:0]), Tuning.usual(), Limits())
        self._finished, stacking = (len(rows), fit), Stacking(self.loss, fit.usual_weights)
        candidate = self._as_svm(fit.candidate(stacking.weights))
        return self.table.untested(self.method, candidate, _REASON, stacking)

    def fit(self, trial: Trial, rows: np.ndarray, limits: Limits) -> LearnedMember:
        if self._finished and self._finished[0] >= len(rows):
            fit = self._finished[1]
        else:
            sample = self.table if len(rows) == len(self.table.data.y) else self.table.take(rows)
            fit = self._fit(sample, Split(np.arange(len(rows)), rows[:0]), self._tuning, limits)
        return LearnedMember(trial.candidate, 1.0, fit.model(trial.calibration), self.loss)

    def _fit(
        self,
        sample: Validation,
        split: Split,
        tuning: Tuning | None,
        limits: Limits,
        then_held_rows: bool = False,
    ) -> LearnedFit:
        data = sample.data
        if self._binned is None or not np.array_equal(self._binned[0], sample.positions):
            self._binned = sample.positions, BinnedTable(data, limits.seed)
        rows = SplitTable.of(self._binned[1], self.loss, sample.target.y, data.weights, split)
        return LearnedFit(
            rows,
            self._effort,
            self._kernels,
            tuning,
            offset=self._sampling_offset(rows.train, len(data.y)),
            then_held_rows=then_held_rows,
            n_jobs=limits.n_jobs,
            seed=limits.seed,
            deadline=limits.deadline,
        )
