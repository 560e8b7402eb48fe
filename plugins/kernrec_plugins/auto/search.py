"""The search: every kind of model gets a first round, and those that show promise a second."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kernrec_core.errors import InputError
from kernrec_core.terminal import log
from kernrec_plugins.auto.plan import Allowance, Plan
from kernrec_plugins.candidates import CandidateKind, Limits
from kernrec_plugins.svm import OutOfTime
from kernrec_plugins.validation import Trial, best_of, on_common_rows

_FEWEST_ROWS = 200  # however small the budget
_MANY_CLASSES, _ALWAYS_AFFORDABLE = 100, 0.3  # seconds
_NEGLIGIBLE = 0.02  # a share of the loss that counts as noise, however many rows there are
_LEAD_ON_ONE_SPLIT = 0.5  # in standard errors; asking for more gained nothing
_LEAST_GROWTH = 1.5  # in rows, for a second round to be worth its time
# Of the time left: what a first round may take, what a second is sized for, and when that is stopped.
_FIRST_SHARE, _SECOND_SHARE, _MOST_SHARE = 0.2, 0.5, 0.8


@dataclass(eq=False)
class Entrant:
    """One kind of model in the search. `latest` are the trials of its last round."""

    kind: CandidateKind
    allowance: Allowance
    latest: list[Trial] = field(default_factory=list)
    earlier: list[Trial] = field(default_factory=list)
    has_all_splits: bool = False
    #: If it was dropped: its best score and that of the best other kind, on the same rows.
    dropped: tuple[float, float] | None = None
    _pace: float = 1.0  # the seconds that a split took, over the kind's `cost`

    @property
    def most_rows(self) -> int:
        return min(self.allowance.rows, len(self.kind.table.data.y))

    @property
    def fewest_rows(self) -> int:
        return max(_FEWEST_ROWS, 2 * len(self.kind.table.data.class_counts))

    @property
    def is_finished(self) -> bool:
        """Whether a second round would add nothing."""
        return self.has_all_splits and not self._is_growth(self.most_rows)

    def first_round(self, limits: Limits, is_alone: bool) -> None:
        """It always gives a result, so a small budget gives it few rows."""
        table, kind = self.kind.table, self.kind
        splits = table.splits if self.allowance.all_splits_first else table.splits.first()
        most = min(self.allowance.first_rows, self.most_rows)
        seconds = _FIRST_SHARE * limits.seconds_left / len(splits.every)
        # Where most of the cost does not depend on the rows, a tiny sample would save little.
        rows = kind.affordable_rows(max(seconds, _LEAST_GROWTH * kind.cost(_FEWEST_ROWS)), most)
        sample = table.sample(max(rows, self.fewest_rows), limits.seed)
        if self.allowance.all_splits_first:  # it is a list of candidates, which the deadline cuts short
            limits = limits.share(_SECOND_SHARE if is_alone and rows == self.most_rows else _FIRST_SHARE)
        else:
            sample, limits = sample.first_splits(), replace(limits, deadline=math.inf)
        start = time.monotonic()
        self.latest, self.has_all_splits = kind.validate(sample, [], limits), splits is table.splits
        fits = len(splits.every) * max(len({trial.path for trial in self.latest}), 1)
        self._pace = max(time.monotonic() - start, 1e-6) / fits / kind.cost(len(sample.data.y))

    def second_round(self, limits: Limits) -> None:
        """On every split, and on as many rows as the time allows. Without time, the first round stands."""
        table, before = self.kind.table, self.latest[0].rows
        seconds = _SECOND_SHARE * limits.seconds_left / len(table.splits.every) / self._pace
        if not self._is_growth(rows := self.kind.affordable_rows(seconds, self.most_rows)):
            if self.has_all_splits or rows < min(before, self.most_rows):
                return
            rows = self.most_rows if rows == self.most_rows else before
        if rows < self.most_rows:
            log.info(f"The budget allows a sample of about {rows:,} of the {len(table.data.y):,} rows.")
        sample = table.sample(rows, limits.seed)
        try:
            trials = self.kind.validate(sample, self.latest, limits.share(_MOST_SHARE))
        except OutOfTime:
            return
        if trials:
            self.earlier = self.latest if self.has_all_splits else []
            self.latest, self.has_all_splits = trials, True

    def _is_growth(self, rows: int) -> bool:
        return not self.kind.space.only_svm and rows >= _LEAST_GROWTH * self.latest[0].rows


def search(plan: Plan, kinds: Sequence[CandidateKind], limits: Limits) -> list[Entrant]:
    """The kinds that gave trials, and how they fared."""
    entrants = [Entrant(kind, plan.kinds[kind.method]) for kind in kinds]
    # With hundreds of classes, even the smallest sample may take seconds.
    costs = [entrant.kind.cost(min(entrant.fewest_rows, entrant.most_rows)) for entrant in entrants]
    most = max(min(costs), _FIRST_SHARE / 2 * limits.seconds_left, _ALWAYS_AFFORDABLE)
    for entrant, cost in zip(entrants, costs, strict=True):
        if cost <= most or len(entrant.kind.table.data.class_counts) < _MANY_CLASSES:
            entrant.first_round(limits, is_alone=len(kinds) == 1)
    if not (entrants := [entrant for entrant in entrants if entrant.latest]):
        failures = (reason for kind in kinds for reason in kind.failures.values())
        raise InputError(" ".join(["No kernel works on this table.", *failures]))
    best = on_common_rows([best_of(entrant.latest) for entrant in entrants], kinds[0].table.objective)
    staying = [entrant for entrant in entrants if entrant.is_finished]
    for own, entrant in sorted(zip(best, entrants, strict=True), key=lambda pair: -pair[0].score):
        if entrant in staying:
            continue
        rivals = [trial for trial, other in zip(best, entrants, strict=True) if other in staying]
        if rivals and _lead(own, rival := best_of(rivals)) < entrant.allowance.least_lead:
            entrant.dropped = own.test_score, rival.test_score
        else:
            entrant.second_round(limits)
            staying.append(entrant)
    _drop_half_tested({e: own for own, e in zip(best, entrants, strict=True) if e in staying})
    return entrants


def _drop_half_tested(first_results: dict[Entrant, Trial]) -> None:
    """If time ran out on a kind's other splits, keeping it has all kinds compared on the first alone."""
    if finished := [trial for entrant, trial in first_results.items() if entrant.is_finished]:
        rival = best_of(finished)
        for entrant, own in first_results.items():
            if not entrant.has_all_splits and _lead(own, rival) < _LEAD_ON_ONE_SPLIT:
                entrant.dropped = own.test_score, rival.test_score


def _lead(own: Trial, rival: Trial) -> float:
    """In standard errors of the steadier `score`, since the user's metric may be too noisy on one split."""
    noise = own.held_out.standard_error(rival.losses - own.losses)
    noise += _NEGLIGIBLE * (1 - rival.score + 20 * own.held_out.target.negligible_loss)
    return (own.score - rival.score) / noise
