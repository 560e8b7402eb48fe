"""A regularised linear model as a candidate: for classes, logistic regression."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kernrec_plugins.candidates.kind import CandidateKind
from kernrec_plugins.candidates.limits import Limits
from kernrec_plugins.learned_kernel import LinearSolver, Stacking, best_C
from kernrec_plugins.models import LinearMember
from kernrec_plugins.preprocessing import Scaling
from kernrec_plugins.svm import Candidate
from kernrec_plugins.validation import Trial, Validation, counts_of

_REASON = "the simplest model"
_USUAL_WEIGHT = np.ones(1)


class LinearModel(CandidateKind):
    """Its one candidate has the C with the least held-out loss."""

    def cost(self, rows: float) -> float:
        data: Any = self.table.data
        cells = data.values.nnz / len(data.y) if self._is_sparse else len(data.encoder.sources)
        return 0.003 + rows * (1e-7 * cells + (1e-6 + 1e-8 * cells) * self.loss.width)

    def validate(self, validation: Validation, earlier: Sequence[Trial], limits: Limits) -> list[Trial]:
        data, loss, splits = validation.data, self.loss, validation.splits.every
        X, counts = self._scaled(data.encoded)[1], counts_of(validation.target, loss, data.weights)
        solver, scores = LinearSolver(X, loss), {}
        offset = self._sampling_offset(counts, len(data.y))
        solutions: list[Any] = [None] * len(splits)

        def held_out_loss(C: float) -> float:
            for number, split in enumerate(splits):
                uses = np.bincount(split.train, minlength=len(counts)).astype(np.float32)[:, None]
                solutions[number] = solver.solve(C, counts * uses, solutions[number])
            scores[C] = [solver.scores(w)[split.test] for w, split in zip(solutions, splits, strict=True)]
            scored = zip(scores[C], validation.splits.scored, strict=False)
            return sum(loss.value(part, counts[split.test]) for part, split in scored)

        if earlier and earlier[0].rows == len(data.y):
            held_out_loss(C := earlier[0].candidate.C / self._unit_of_C)
        else:
            C = best_C(held_out_loss)
        constant = loss.constant(counts)
        linear = np.concatenate(scores[C]) - constant
        terms = np.stack([0 * linear + constant + offset, linear], axis=1)
        calibrate = partial(self._stack, _USUAL_WEIGHT)
        return [validation.trial(self.method, self._candidate(C), _REASON, terms, calibrate)]

    def guess(self) -> Trial:
        stacking = Stacking(self.loss, _USUAL_WEIGHT)
        return self.table.untested(self.method, self._candidate(1.0), _REASON, stacking)

    def fit(self, trial: Trial, rows: np.ndarray, limits: Limits) -> LinearMember:
        data, loss, stacking = self.table.data.take(rows), self.loss, trial.calibration
        scaling, X = self._scaled(data.encoded)
        counts = counts_of(self.table.target.take(rows), loss, data.weights)
        solver, constant = LinearSolver(X, loss), loss.constant(counts)
        coef, intercept = solver.coefficients(solver.solve(trial.candidate.C / self._unit_of_C, counts))
        [weight], shift = stacking.weights, stacking.shift + self._sampling_offset(counts, len(rows))
        intercept = constant + weight * (intercept - constant) + shift
        return LinearMember(trial.candidate, 1.0, scaling, weight * coef, intercept, loss)

    @property
    def _is_sparse(self) -> bool:
        return not isinstance(self.table.data.values, np.ndarray)

    def _candidate(self, C: float) -> Candidate:
        """The exact SVM that is most like it. Sparse rows are mostly text, which wants TF-IDF."""
        scaling = "rank" if self._is_sparse else "standard"
        return self._as_svm(replace(Candidate.of({"linear": {"gamma": 1}}, C), scaling=scaling))

    def _scaled(self, X: Any) -> tuple[Scaling, Any]:
        scaling = Scaling.without_labels("rank", X, 0) if self._is_sparse else Scaling()
        return scaling, scaling(X)
