"""Choose the rows to test on, and run a fit without each set of them."""

import math
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernrec_core.data.columns import MOST_WARNINGS, Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError, listed
from kernrec_core.progress import progress
from kernrec_core.terminal import counted, log
from kernrec_core.threads import one_blas_thread, thread_map
from kernrec_plugins import grouping
from kernrec_plugins.assessment.by_task import assessment_of
from kernrec_plugins.assessment.importance import Tested
from kernrec_plugins.assessment.predictions import Answers, Predictions
from kernrec_plugins.assessment.result import CROSS_VALIDATION, HELD_OUT_ROWS, LATER_ROWS, Assessment
from kernrec_plugins.grouping import SHARE_IN_PERIODS, Dependence, Split
from kernrec_plugins.reports import muted

#: What a split's model answered, and that model with its rows.
Test = tuple[Answers, Tested]
Tests = list[Test]
#: Fits and tests a model for each split.
Tester = Callable[[list[Split]], Tests]

# A fold's model learns from fewer rows than the final one, and so does worse. That matters most on the
# smallest tables, where more folds also cost least. See `usual_folds` for the unit of work.
_FOLDS_UP_TO_WORK = {10: 2000, 5: 12_000, 3: math.inf}
_MOST_ROWS_IN_FOLDS = 3000
# A fifth of only a few subjects would say little, however many rows they have.
_FEW_GROUPS, _MOST_ROWS_IN_FEW_GROUPS = 100, 20_000
_FEWEST_AMPLE_FOLDS = 5
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 10_000
# With intervals as wide as these, another seed moves the AUC, or R², by about 0.015.
_STEADY_AUC, _STEADY_R2, _MOST_REPEATS, _MOST_ROWS_REPEATED = 0.12, 0.24, 5, 300
_FEWEST_OF_UNSEEN_SUBJECTS = 100
_MOST_STEPS_IN_TIME, _LATER_SHARE = 5, 0.3
_MOST_PERIODS, _FEWEST_ROWS_IN_PERIOD = 5, 30


@dataclass(frozen=True)
class Design:
    """A table's target, what ties its rows together, and what the reader should know of that."""

    y: np.ndarray  # labels or numbers
    strata: np.ndarray  # classes as indices, or ranges of a number
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    #: What looks like a time although none was given: its name and its values.
    order: tuple[str, np.ndarray] | None = None
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    dependence: Dependence = Dependence(None, None)  # noqa: RUF009 (a tuple)
    #: The groups of a column that looks like a subject, although it was not given as the groups.
    subjects: np.ndarray | None = None
    #: Of leaks and near copies. A fit gives those of `dependence` itself.
    warnings: list[str] = field(default_factory=list)
    suspect_columns: list[str] = field(default_factory=list)

    def screened(self, data: Dataset, columns: Columns, warned_of: Collection[str] = ()) -> "Design":
        """With copies kept together, and subjects and leaks noted. Some columns were `warned_of` before."""
        data = replace(data, groups=self.groups, weights=self.weights)
        found = grouping.find_dependence(data, columns.names)
        order = grouping.find_order(data, columns) if self.times is None else None
        design = replace(self, dependence=found, order=order)
        if found.copies:
            note = "A row's copies were kept in one group, so none was tested on its own copy."
            design = replace(design, groups=found.copies.groups, notes=[note])
        if found.subject:
            design = replace(design, subjects=found.subject.groups(data.values))
        data = replace(data, groups=design.subjects if found.subject else design.groups)
        leaks = [leak for leak in grouping.find_leaks(data, columns) if leak.name not in warned_of]
        if self.times is not None:  # on later rows, a column that only gives the order cannot flatter
            leaks = [leak for leak in leaks if not leak.is_order]
        warnings = [leak.warning for leak in leaks[:MOST_WARNINGS]]
        if others := [leak.name for leak in leaks[MOST_WARNINGS:]]:
            warnings.append(f"The same holds for {listed(others)}.")
        suspects = [*warned_of, *(leak.name for leak in leaks)]
        causes = [f"of {listed(suspects)}"] if suspects else []
        if near_copies := grouping.near_copies_warning(data):
            warnings, causes = [*warnings, near_copies], [*causes, "many rows are near copies of others"]
        if found.subject and found.subject.name not in suspects:
            suspects.append(found.subject.name)
        caveats = [f"These figures may be far too good, because {why}: see the warning." for why in causes]
        return replace(design, warnings=warnings, caveats=caveats, suspect_columns=suspects)

    @property
    def can_be_split(self) -> bool:
        """Whether some rows can be tested and others learned from, with two classes on each side."""
        return grouping.count_folds(self.strata, self.groups, 2) == 2

    def splits(self, folds: int | None, seed: int, share: float = _HELD_OUT_SHARE) -> list[Split]:
        """As many of the `folds` as can be made. For None, one split that tests this `share` of the rows."""
        if self.times is not None:  # a short period would show little of the drift, so its size has no limit
            steps, share = (min(folds, _MOST_STEPS_IN_TIME), SHARE_IN_PERIODS) if folds else (1, share)
            return grouping.forward_splits(self.strata, self.times, self.groups, steps, share, seed)
        if not self.can_be_split:
            raise InputError(
                f"There are too few {self._units} to learn from some and test on others, with two classes or "
                f"values on each side. Add {self._units}, so that two of those are in at least two of them."
            )
        if folds:
            return grouping.random_splits(self.strata, self.groups, folds, 0, seed)
        size = min(round(share * len(self.y)), _MOST_HELD_OUT)
        return grouping.random_splits(self.strata, self.groups, round(1 / share), size, seed)[:1]

    def repeated(
        self, test: Tester, folds: int | None, seed: int, repeats: int | None
    ) -> tuple[Tests, list[str]]:
        """The tests on several draws of the splits, and notes on them.

        By default a small table is drawn again until another seed would matter little.
        """
        tests = test(self.splits(folds, seed % 2**32))
        if self.times is not None:
            return tests, []
        notes = []
        possible = grouping.count_folds(self.strata, self.groups, _FEWEST_AMPLE_FOLDS) if folds else 0
        if len(tests) == possible < _FEWEST_AMPLE_FOLDS:
            notes.append(
                f"So few {self._units} allow only {len(tests)} folds. "
                "Their models learned from much less than the whole table, so the figures tend to be low."
            )
        is_one_each = self.groups is not None and len(tests) == len(np.unique(self.groups))
        if repeats is None and len(self.y) <= _MOST_ROWS_REPEATED and not is_one_each:
            first = assessment_of(self._gathered(tests)).json()
            key, steady = ("r2_interval", _STEADY_R2) if "r2" in first else ("auc_interval", _STEADY_AUC)
            if (repeats := min(round((np.ptp(first[key] or 0) / steady) ** 2), _MOST_REPEATS)) > 1:
                notes.append(
                    f"The folds were drawn {repeats} times, so that the seed matters less (--repeats)."
                )
        seeds = ((seed + repeat * 1_000_003) % 2**32 for repeat in range(1, repeats or 1))
        if more := [split for other_seed in seeds for split in self.splits(folds, other_seed)]:
            tests += test(more)
        return tests, notes

    def assessment(
        self, tests: Tests, notes: Sequence[str] = (), positive: Any = None, unseen: Assessment | None = None
    ) -> Assessment:
        """From each split's answers. `unseen` is the assessment by `subjects`, if one was made."""
        held, notes = self._gathered(tests), [*self.notes, *notes]
        if held.classes and (untested := int(self.strata.max() + 1 - np.count_nonzero(held.class_weights))):
            classes = counted(untested, "class", "classes")
            notes.append(f"{classes} had too few rows to be among those tested.")
        method = CROSS_VALIDATION if len(tests) > 1 else HELD_OUT_ROWS
        given = {} if positive is None else {"positive": positive}
        if self.times is not None:
            method, given["periods"] = LATER_ROWS, _by_period(held, self.times[held.rows])
        given |= {"caveats": self.caveats, "notes": notes, "suspect_columns": self.suspect_columns}
        result = assessment_of(held, method, **given)
        if self.subjects is None or not self.dependence.subject:
            return result
        column, unseen = self.dependence.subject.name, unseen or _on_unseen_subjects(held, self.subjects)
        seems, there = f"{column!r} seems to name subjects with several rows each", unseen and unseen.headline
        figures = f" On unseen subjects {there.brief}." if there else ""
        if there and result.headline and there.behind(result.headline) <= result.headline.negligible:
            note = f"{seems}, but that hardly flatters the figures.{figures}"
            return replace(result, notes=[*result.notes, note])
        caveat = (
            f"These figures may be far too good, as {seems}.{figures} To fit and assess for new subjects, "
            "give that column as --group."
        )
        return replace(result, caveats=[caveat, *result.caveats], subject=column)

    def checked_by_time(self, result: Assessment, test: Tester | None, seed: int) -> Assessment:
        """With a caveat if the latest rows do clearly worse. Without a `test`, a date only gets a note."""
        if self.order is None or not result.headline:
            return result
        name, times = self.order
        by = "in the table's order" if name == grouping.ROW_ORDER else f"by {name!r}"
        advice = f"If the model is for later rows, give --time {shlex.quote(name)} (in Python, time=)."
        if test is None:
            note = (
                f"To save time, it was not checked whether the rows that are latest {by} do worse. {advice}"
            )
            return result if name == grouping.ROW_ORDER else replace(result, notes=[*result.notes, note])
        try:
            tests = test(replace(self, times=times).splits(None, seed, _LATER_SHARE))
        except InputError:  # the earlier rows alone give no model, so there is no figure to compare
            return result
        later = assessment_of(held := self._gathered(tests)).headline
        if not later or held.unknown.any() or not later.is_clearly_behind(result.headline):
            return result
        caveat = (
            f"These figures are too good for later rows. The {later.name} is {result.headline.shown} on rows "
            f"drawn at random, but {later.shown} on the latest {_LATER_SHARE:.0%} {by}, with a model of the "
            f"earlier ones. {advice}"
        )
        log.warning("%s", caveat)
        return replace(result, caveats=[*result.caveats, caveat])

    def _gathered(self, tests: Tests) -> Predictions:
        return Predictions.gather(self.y, [answers for answers, _ in tests], self.groups, self.weights)

    @property
    def _units(self) -> str:
        return "rows" if self.groups is None else "groups"


def usual_folds(design: Design, columns: int) -> int | None:
    """As many folds as take about as long as starting `kernrec fit` and fitting once.

    None if the table is large enough for one set of held-out rows. No clock is read, so that the same
    table always gets the same assessment.
    """
    rows, classes = len(design.y), design.strata.max() + 1
    few_groups = design.groups is not None and len(np.unique(design.groups)) < _FEW_GROUPS
    if rows > (_MOST_ROWS_IN_FEW_GROUPS if few_groups else _MOST_ROWS_IN_FOLDS):
        return None
    work = rows * classes * (1 + min(columns, rows) / 200)
    return next(folds for folds, most in _FOLDS_UP_TO_WORK.items() if work <= most)


def run_splits(work: Callable[[Split], Test], splits: Sequence[Split], jobs: int) -> Tests:
    """In threads, with the log muted, since each fit would repeat what is known of the whole table."""

    def quietly(split: Split) -> Test:
        with muted():
            found = work(split)
        advance()
        return found

    with progress("Assessing", len(splits)) as advance:
        if (jobs := min(jobs, len(splits))) == 1:
            return [quietly(split) for split in splits]
        # Each fit limits BLAS and then restores it, which would lift the limit under another thread's fit.
        with one_blas_thread(), thread_map(jobs) as run:
            return run(quietly, splits)


def _on_unseen_subjects(held: Predictions, subjects: np.ndarray) -> Assessment | None:
    """From the tested rows whose subject had no row outside their split, if there are enough."""
    own = subjects[held.rows]
    _, pair, tested = np.unique(held.folds * len(subjects) + own, return_inverse=True, return_counts=True)
    unseen = np.flatnonzero(tested[pair] == np.bincount(subjects)[own])
    if len(np.unique(held.rows[unseen])) < _FEWEST_OF_UNSEEN_SUBJECTS:
        return None
    return assessment_of(held.take(unseen))


def _by_period(held: Predictions, times: np.ndarray) -> list[dict[str, Any]]:
    """The main figures in periods of about equally many rows."""
    count = int(np.clip(len(times) // _FEWEST_ROWS_IN_PERIOD, 1, _MOST_PERIODS))
    period = np.searchsorted(np.sort(times)[len(times) * np.arange(count) // count], times, "right")
    keys = ("auc", "accuracy", "baseline_accuracy") if held.classes else ("rmse", "mae", "baseline_rmse")
    found = []
    for places in (np.flatnonzero(period == each) for each in np.unique(period)):
        figures, own = assessment_of(held.take(places)), times[places]
        span = {"from": _written(own.min()), "to": _written(own.max()), "rows": len(places)}
        found.append(span | {key: getattr(figures, key) for key in keys})
    return found


def _written(time: Any) -> str:
    if isinstance(time, np.datetime64):
        return str(time.astype("M8[m]")).removesuffix("T00:00").replace("T", " ")
    return f"{time:.10g}"
