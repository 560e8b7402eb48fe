"""What sets the exact SVMs of a classification apart from those of a regression."""

from dataclasses import replace
from typing import Any

import numpy as np

from kernrec_plugins.candidates.exact_svms import ExactSVMs
from kernrec_plugins.candidates.prior import Prior
from kernrec_plugins.candidates.space import Space
from kernrec_plugins.learned_kernel import SquaredLoss
from kernrec_plugins.svm import (
    Calibration,
    Candidate,
    FittedSVM,
    MeanCorrection,
    fit_svm,
    fit_svr,
    learn_power,
)
from kernrec_plugins.validation import HeldOut, Validation


class HingeSVMs(ExactSVMs):
    """C-support vector classifiers, one against one."""

    def __init__(self, table: Validation, space: Space, prior: Prior | None, paths: float) -> None:
        super().__init__(table, space, prior, paths)
        if prior is None:
            self.notes.append("The knowledge base has no grid of results, so the search had no guide.")

    def calibrate(self, decisions: np.ndarray, rows: HeldOut) -> Calibration:
        """A sample's rare rows count in full while it is learned, and the probabilities are shifted after."""
        starts = np.searchsorted(rows.strata, np.arange(len(self.table.data.class_counts) + 1))
        weights = np.ones(len(decisions)) if rows.weights is None else rows.weights
        if (sampling := rows.sampling_weights) is not None:
            weights = weights / sampling[rows.strata]
        calibration, power = Calibration.learn(decisions, starts, weights), 1.0
        if len(starts) > 3 and len(decisions):
            shares = weights / weights.sum()
            power = learn_power(calibration(decisions), rows.strata, shares, rows.independent_rows)
        follows_votes = bool(self.space.only_svm)
        return Calibration(calibration.slope, calibration.intercept, power, follows_votes, sampling)

    def _uncalibrated(self) -> Calibration:
        calibration = Calibration.untested(len(self.table.data.class_counts))
        return replace(calibration, follows_votes=bool(self.space.only_svm))

    def _solve(
        self, candidate: Candidate, X: Any, rows: np.ndarray, weights: np.ndarray | None, **options: Any
    ) -> tuple[FittedSVM, bool]:
        y = self.table.target.y[rows]
        return fit_svm(candidate.fitted_kernel(X), X, y, candidate.C, weights, **options)


class EpsilonSVMs(ExactSVMs):
    """Epsilon-support vector regressors. C and epsilon are in the target's units."""

    loss: SquaredLoss

    def __init__(self, table: Validation, space: Space, paths: float) -> None:
        super().__init__(table, space, None, paths)

    def cost(self, rows: float) -> float:
        return super().cost(2 * rows)

    def calibrate(self, decisions: np.ndarray, rows: HeldOut) -> MeanCorrection:
        if self.space.only_svm or not len(decisions):
            return self._uncalibrated()
        errors = rows.target.y - self._uncalibrated()(decisions)[:, 0]
        return replace(self._uncalibrated(), shift=float(errors @ rows.shares))

    def _uncalibrated(self) -> MeanCorrection:
        """An SVR that the user has set in full answers as it is."""
        return MeanCorrection() if self.space.only_svm else MeanCorrection(0.0, self.loss.low, self.loss.high)

    def _solve(
        self, candidate: Candidate, X: Any, rows: np.ndarray, weights: np.ndarray | None, **options: Any
    ) -> tuple[FittedSVM, bool]:
        y, epsilon = self.table.target.y[rows], candidate.epsilon or 0.0
        return fit_svr(candidate.fitted_kernel(X), X, y, candidate.C, epsilon, weights, **options)
