"""Fit the chosen candidates on all rows, or on as many as the budget allows."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.data.encoding import Encoder
from kernrec_plugins.autosvc.cross_validation import LEAST_PER_CLASS
from kernrec_plugins.autosvc.goal import Goal
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.model import LearnedMember, Member
from kernrec_plugins.autosvc.search import Search
from kernrec_plugins.autosvc.trial import Trial, weigh
from kernrec_plugins.svm.decomposition import OutOfTime
from kernrec_plugins.svm.fitted import fit_svm
from kernrec_plugins.svm.scaling import Scaling, encoding_for
from kernrec_plugins.svm.tiles import KernelFailure

# Above this, averaging gains little and multiplies a long wait, in fitting and in predicting.
_MOST_ROWS_AVERAGED = 20_000
# Time is taken to grow with rows to this power, above 2 as ever fewer kernel rows fit in the cache.
# That is trusted only over this many times the rows.
_GROWTH_EXPONENT, _MOST_GROWTH = 2.5, 4.0


@dataclass(frozen=True)
class Choice:
    """What was tried, and what was fitted in the end: the winner first."""

    search: Search
    members: Sequence[Member | LearnedMember]
    encoder: Encoder
    notes: list[str]


@dataclass
class FinalFit:
    """Fits members one by one, and keeps notes on every corner that it cuts."""

    data: Dataset
    goal: Goal
    limits: Limits
    notes: list[str] = field(default_factory=list)
    #: Why kernels that worked on the search's sample failed on more rows, by label.
    failures: dict[str, str] = field(default_factory=dict)
    encoder: Encoder = field(init=False)
    _capped: bool = False

    def __post_init__(self) -> None:
        self.encoder, self._encoded = encoding_for(self.goal.space.scaling or "standard", self.data)

    def usable(self, trials: list[Trial]) -> list[Trial]:
        """The trials whose kernels have not failed here."""
        return [trial for trial in trials if trial.candidate.label not in self.failures]

    def members(self, finalists: list[Trial]) -> list[Member]:
        """The average of the best finalists. If a kernel fails, it is chosen again among the others."""
        try:
            return self._members(weigh(finalists))
        except KernelFailure:
            if not (others := self.usable(finalists)):
                raise
            return self.members(others)

    def _members(self, weights: dict[Trial, float]) -> list[Member]:
        """The winner on as many rows as time allows, then the others for as long as it does."""
        winner, *others = weights
        rows = len(self.data.y)
        member, fitted_rows, seconds = self._grow(winner)
        members = [member]
        if fitted_rows < rows:
            self.notes.append(
                f"The budget allowed the final fit a sample of {fitted_rows:,} of the {rows:,} rows."
            )
        elif rows <= _MOST_ROWS_AVERAGED:
            for trial in others:
                affordable = seconds < self.limits.seconds_left
                if not (affordable and (other := self._fit(trial, rows, self.limits.deadline))):
                    self.notes.append(
                        f"The budget allowed {len(members)} of {len(weights)} SVMs in the average."
                    )
                    break
                members.append(other)
        if self._capped:
            self.notes.append("The solver stopped short of the optimum, so the final fit is approximate.")
        shares = np.array(list(weights.values())[: len(members)])
        return [replace(m, weight=float(w)) for m, w in zip(members, shares / shares.sum(), strict=True)]

    def _grow(self, trial: Trial) -> tuple[Member, int, float]:
        """Under a deadline, fit on ever more rows, so that there is always a model to hand over."""
        all_rows = len(self.data.y)
        rows = all_rows if self.limits.deadline == math.inf else trial.tests.rows
        done: tuple[Member, int, float] | None = None
        announced = False
        while done is None or rows > 1.25 * done[1] or done[1] < rows == all_rows:
            start = time.monotonic()
            member = self._fit(trial, rows, self.limits.deadline if done else math.inf)
            if member is None:
                break
            done = member, rows, max(time.monotonic() - start, 1e-6)
            reach = rows * (0.8 * self.limits.seconds_left / done[2]) ** (1 / _GROWTH_EXPONENT)
            target = min(reach, all_rows)
            if target < all_rows and not announced:
                announced = True
                logging.getLogger("kernrec").info(
                    f"The budget may allow the final fit only a sample of the {all_rows:,} rows."
                )
            # A step on the way is kept to a third of the target, so that it takes a tenth of the time.
            rows = int(target if target <= _MOST_GROWTH * rows else min(target / 3, _MOST_GROWTH * rows))
        assert done is not None  # the first fit has no deadline
        return done

    def _fit(self, trial: Trial, rows: int, deadline: float) -> Member | None:
        candidate, data = trial.candidate, self.data
        chosen = np.arange(len(data.y))[data.sample_rows(rows, self.limits.seed, LEAST_PER_CLASS)]
        chosen = chosen[np.argsort(data.y[chosen], kind="stable")]
        y, weights = data.y[chosen], None if data.weights is None else data.weights[chosen]
        scaling, X = Scaling.learn(candidate.scaling, self._encoded[chosen], len(self.encoder.numeric), y)
        try:
            svm, capped = fit_svm(
                candidate.fitted_kernel(X),
                X,
                y,
                candidate.C,
                candidate.row_weights(y, self.goal.training_weights(np.bincount(y, weights)), weights),
                low_precision=not self.goal.space.only_svm and candidate.scaling != "none",
                max_bytes=self.limits.max_bytes,
                deadline=deadline,
                n_jobs=self.limits.n_jobs,
            )
        except OutOfTime:
            return None
        except KernelFailure as failure:
            self.failures[candidate.label] = str(failure)
            raise
        self._capped |= capped
        return Member(candidate, 1.0, scaling, svm, trial.calibration)
