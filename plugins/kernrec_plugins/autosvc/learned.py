"""The learned kernel's model as a member of `AutoSVC`'s average, and as a trial among the SVMs."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.autosvc.cross_validation import LEAST_PER_CLASS
from kernrec_plugins.autosvc.goal import Goal
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.model import LearnedMember
from kernrec_plugins.autosvc.trial import Tests, Trial
from kernrec_plugins.grouping import held_out_split
from kernrec_plugins.large_scale.fit import LargeFit, fit_large
from kernrec_plugins.svm.calibration import Calibration, brier_scores
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.decomposition import OutOfTime

_LOGISTIC = Calibration(np.empty(0), np.empty(0))  # a logistic loss needs none
_FIRST_ROWS = 10_000  # under a budget, a fit of this many shows how many more the time allows
_SAFE_SHARE = 0.6  # of that time
_BLENDS = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class Learned:
    """A fit, the rows that it had, and the mask of those among them that it held out at first."""

    fit: LargeFit
    rows: np.ndarray
    is_held: np.ndarray

    def member(self, favour: np.ndarray) -> LearnedMember:
        """With each class's probability multiplied by its `favour`."""
        return LearnedMember(self.fit.candidate, 1.0, self.fit.model.favouring(favour))


def learn(data: Dataset, kernels: Sequence[Candidate] | None, goal: Goal, limits: Limits) -> Learned | None:
    """On as many rows as the deadline allows. None if that is too few, or if no rows can be held out."""
    total = len(data.y)
    size = total if limits.deadline == math.inf or total < 2 * _FIRST_ROWS else _FIRST_ROWS
    started = time.monotonic()
    first = _learn_on(size, data, kernels, goal, limits)
    if first is None or size == total:
        return first
    fixed = first.fit.fixed_seconds
    per_row = (time.monotonic() - started - fixed / 2) / size
    more = int(min(total, max(_SAFE_SHARE * limits.seconds_left - fixed, 0) / per_row))
    if more < total:
        logging.getLogger("kernrec").info(
            f"The budget allows a sample of about {max(more, size):,} of the {total:,} rows. "
            "Without a budget, all are used."
        )
    return (more > 1.5 * size and _learn_on(more, data, kernels, goal, limits)) or first


def _learn_on(
    size: int, data: Dataset, kernels: Sequence[Candidate] | None, goal: Goal, limits: Limits
) -> Learned | None:
    chosen = data.sample_rows(size, limits.seed, LEAST_PER_CLASS)
    sample = data.take(chosen)
    if goal.splits is None:
        # A fifth, until there are enough rows, and enough outside the largest class, to choose on.
        rows, others = len(sample.y), len(sample.y) - int(sample.class_counts.max())
        held_rows = min(rows // 5, max(5000 + rows // 100, 500 * rows // others))
        is_held = held_out_split(sample.y, sample.groups, held_rows, limits.seed)
    else:
        is_held = goal.splits.test[-1, goal.positions[chosen]]
    if len(np.unique(sample.y[is_held])) < 2 or not np.bincount(sample.y, ~is_held).all():
        return None
    try:
        fit = fit_large(
            sample, is_held, kernels, n_jobs=limits.n_jobs, seed=limits.seed, deadline=limits.deadline
        )
    except OutOfTime:
        return None
    return Learned(fit, np.arange(len(data.y))[chosen], is_held)


@dataclass(frozen=True)
class Judge:
    """Makes trials of probabilities for the rows of `tests`, which are at `positions` in X."""

    tests: Tests
    positions: np.ndarray
    goal: Goal

    def trial(
        self,
        candidate: Candidate,
        reason: str,
        probabilities: np.ndarray,
        calibration: Calibration = _LOGISTIC,
    ) -> Trial:
        tests, scorer = self.tests, self.goal.scorer
        brier = float(brier_scores(tests.y, probabilities) @ tests.shares)
        trial = Trial(candidate, reason, calibration, tests, probabilities, brier)
        if scorer is None:
            return trial
        weights = tests.sample_weight
        scores = np.array(
            [
                scorer(
                    tests.y[s], probabilities[s], None if weights is None else weights[s], self.positions[s]
                )
                for s in tests.by_split
            ]
        )
        return (
            trial if np.isnan(scores).all() else replace(trial, split_scores=scores, asked=np.nanmean(scores))
        )

    def best_blend(self, own: Trial, others: np.ndarray) -> tuple[float, float]:
        """The share of `others` that scores best beside a trial, and its gain in standard errors."""
        blends = [own.probabilities + share * (others - own.probabilities) for share in _BLENDS]
        best = int(np.argmax([self.trial_score(own, blend) for blend in blends]))
        tests = self.tests
        gains = brier_scores(tests.y, own.probabilities) - brier_scores(tests.y, blends[best])
        gain = gains @ tests.shares
        error = np.linalg.norm(np.bincount(tests.groups, tests.shares * (gains - gain)))
        return float(_BLENDS[best]), float(gain / (error + 1e-12))

    def trial_score(self, like: Trial, probabilities: np.ndarray) -> float:
        brier = float(brier_scores(self.tests.y, probabilities) @ self.tests.shares)
        return replace(like, probabilities=probabilities, brier=brier).score


def favoured(probabilities: np.ndarray, favour: np.ndarray) -> np.ndarray:
    """As if each class were `favour` times as common."""
    tilted = probabilities * favour
    return tilted / tilted.sum(axis=1, keepdims=True)
