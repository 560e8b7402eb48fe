"""Fit the blend's members on all the rows that the plan gives them, or on as many as the budget allows."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from kernrec_plugins.auto.blend import blend
from kernrec_plugins.auto.plan import Plan
from kernrec_plugins.candidates import CandidateKind, Limits
from kernrec_plugins.models import Member
from kernrec_plugins.svm import KernelFailure, OutOfTime
from kernrec_plugins.validation import LEAST_PER_CLASS, Trial

_MOST_GROWTH = 4.0  # a fit's time says little of a fit on more than this many times its rows


class Chosen(NamedTuple):
    """A member of the model, the trial that it came from, and the rows that it was fitted on."""

    member: Member
    trial: Trial
    rows: int


@dataclass
class FinalFit:
    """Fits members one by one, and keeps notes on every corner that it cuts."""

    plan: Plan
    kinds: dict[str, CandidateKind]
    limits: Limits
    notes: list[str] = field(default_factory=list)

    def members(self, finalists: Sequence[Trial]) -> list[Chosen]:
        """The blend of the finalists. If a kernel fails on more rows, it is chosen again among the others."""
        weights = blend(finalists, self.plan.most_members) if finalists[1:] else {finalists[0]: 1.0}
        chosen: list[Chosen] = []
        for trial in weights:
            try:
                if found := self._grow(trial, chosen):
                    chosen.append(found)
            except KernelFailure as failure:
                self.kinds[trial.method].failures[trial.candidate.label] = str(failure)
                if not (others := [t for t in finalists if t.candidate.label != trial.candidate.label]):
                    raise
                return self.members(others)
        if len(chosen) < len(weights):
            self.notes.append(f"The budget allowed {len(chosen)} of the blend's {len(weights)} members.")
        total = sum(weights[each.trial] for each in chosen)
        return [
            each._replace(member=replace(each.member, weight=weights[each.trial] / total)) for each in chosen
        ]

    def _grow(self, trial: Trial, before: list[Chosen]) -> Chosen | None:
        """Under a deadline, fit on ever more rows. The winner's first fit is never stopped."""
        kind = self.kinds[trial.method]
        data = kind.table.data
        most = min(self.plan.kinds[trial.method].final_rows, len(data.y))
        rows = most if self.limits.deadline == math.inf else min(trial.rows, most)
        done: Chosen | None = None
        if before and kind.cost(rows) > 2 * self.limits.seconds_left:
            return None
        while done is None or rows > 1.25 * done.rows or done.rows < rows == most:
            start = time.monotonic()
            sample = np.arange(len(data.y))[data.sample_rows(rows, self.limits.seed, LEAST_PER_CLASS)]
            limits = self.limits if done or before else replace(self.limits, deadline=math.inf)
            try:
                done = Chosen(kind.fit(trial, sample, limits), trial, rows)
            except OutOfTime:
                break
            # A fit that the search had already finished says nothing of the pace.
            pace = max((time.monotonic() - start) / kind.cost(rows), 0.3)
            target = kind.affordable_rows(0.8 * self.limits.seconds_left / pace, most)
            # A step on the way is kept to a third of the target, so that it takes little of the time.
            rows = int(target if target <= _MOST_GROWTH * rows else min(target / 3, _MOST_GROWTH * rows))
        if done and done.rows < most and not before:
            self.notes.append(
                f"The budget allowed the final fit a sample of {done.rows:,} of the {len(data.y):,} rows."
            )
        return done
