"""Choose the rows to test on, and run a fit without each set of them."""

import logging
import math
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from kernrec_core.data.columns import MOST_WARNINGS, Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError, listed
from kernrec_core.progress import progress
from kernrec_core.terminal import counted
from kernrec_core.threads import one_blas_thread, thread_map
from kernrec_plugins import grouping
from kernrec_plugins.assessment.by_task import assessment_of
from kernrec_plugins.assessment.importance import Tested
from kernrec_plugins.assessment.periods import by_period
from kernrec_plugins.assessment.predictions import Answers, Predictions
from kernrec_plugins.assessment.result import CROSS_VALIDATION, HELD_OUT_ROWS, LATER_ROWS, Assessment
from kernrec_plugins.grouping import Dependence, Split
from kernrec_plugins.reports import muted

T = TypeVar("T")
#: What each split's model answered, and the model with its rows.
Tests = list[tuple[Answers, Tested]]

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


@dataclass(frozen=True)
class Design:
    """A table's strata, what ties its rows together, and what the reader should know of that."""

    y: np.ndarray  # classes as indices, or ranges of a number
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    #: What looks like a time although none was given: its name and its values.
    order: tuple[str, np.ndarray] | None = None
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    #: A column that looks like a subject although it was not given as the groups: its name and its groups.
    suspect: tuple[str, np.ndarray] | None = None
    dependence: Dependence = Dependence(None, None)  # noqa: RUF009 (a tuple)
    #: Of leaks and near copies. A fit gives those of `dependence` itself.
    warnings: list[str] = field(default_factory=list)
    suspect_columns: list[str] = field(default_factory=list)

    @classmethod
    def screened(
        cls, data: Dataset, columns: Columns, times: np.ndarray | None, warned_of: Collection[str] = ()
    ) -> "Design":
        """With copies kept together, and subjects and leaks noted. Some columns were `warned_of` before."""
        found = grouping.find_dependence(data, columns.names)
        design, suspects = cls(data.y, data.groups, data.weights, times, dependence=found), [*warned_of]
        if times is None:
            design = replace(design, order=grouping.find_order(data, columns))
        if found.copies:
            note = "A row's copies were kept in one group, so none was tested on its own copy."
            design = replace(design, groups=found.copies.groups, notes=[note])
        data = replace(data, groups=design.groups)
        if found.subject:
            groups = np.unique(data.values[:, found.subject.column], return_inverse=True, equal_nan=False)[1]
            design, data = replace(design, suspect=(found.subject.name, groups)), replace(data, groups=groups)
        leaks = [leak for leak in grouping.find_leaks(data, columns) if leak.name not in suspects]
        leaks = [leak for leak in leaks if times is None or not leak.is_order]  # later rows test that fairly
        warnings = [leak.warning for leak in leaks[:MOST_WARNINGS]]
        if others := [leak.name for leak in leaks[MOST_WARNINGS:]]:
            warnings.append(f"The same holds for {listed(others)}.")
        suspects += [leak.name for leak in leaks]
        causes = [f"of {listed(suspects)}"] if suspects else []
        if near_copies := grouping.near_copies_warning(data):
            warnings, causes = [*warnings, near_copies], [*causes, "many rows are near copies of others"]
        caveats = [
            f"These figures may be far too good, because {cause}: see the warning." for cause in causes
        ]
        suspects += [found.subject.name] if found.subject else []
        return replace(
            design, warnings=warnings, caveats=caveats, suspect_columns=list(dict.fromkeys(suspects))
        )

    @property
    def can_be_split(self) -> bool:
        """Whether some rows can be tested and others learned from, with two classes on each side."""
        return grouping.count_folds(self.y, self.groups, 2) == 2

    def cross_validation(self, folds: int, seed: int) -> list[Split]:
        """Fewer folds are made if there are too few rows or groups for so many."""
        if self.times is not None:
            steps = min(folds, _MOST_STEPS_IN_TIME)
            return grouping.forward_splits(
                self.y, self.times, self.groups, steps, grouping.SHARE_IN_PERIODS, seed
            )
        self._require_two_folds()
        (fold_of,) = grouping.grouped_folds(self.y, self.groups, 1, folds, seed)
        return [Split.by_mask(fold_of == fold) for fold in range(fold_of.max() + 1)]

    def held_out(self, seed: int, share: float = _HELD_OUT_SHARE) -> list[Split]:
        """One split, which tests on this share of the rows, up to a limit."""
        size = min(round(share * len(self.y)), _MOST_HELD_OUT)
        if self.times is not None:  # a short period would show little of the drift, so there is no limit
            return grouping.forward_splits(self.y, self.times, self.groups, 1, share, seed)
        self._require_two_folds()
        tested = grouping.held_out_split(self.y, self.groups, size, seed)
        # A few large groups may leave a single class there, whereas every fold has two.
        mixed = len(np.unique(self.y[tested])) > 1
        return [Split.by_mask(tested)] if mixed else self.cross_validation(round(1 / share), seed)[:1]

    def repeated(
        self, y: Any, test: Callable[[list[Split]], Tests], folds: int | None, seed: int, repeats: int | None
    ) -> tuple[Tests, list[str]]:
        """The tests on several draws of the `folds`, or of held-out rows, and notes on them.

        By default a small table is drawn again until another seed would matter little.
        """

        def draw(repeat: int) -> list[Split]:
            own_seed = (seed + repeat * 1_000_003) % 2**32
            return self.cross_validation(folds, own_seed) if folds else self.held_out(own_seed)

        if self.times is not None:
            return test(draw(0)), []
        tests, notes = test(draw(0)), []
        possible = grouping.count_folds(self.y, self.groups, _FEWEST_AMPLE_FOLDS) if folds else 0
        if len(tests) == possible < _FEWEST_AMPLE_FOLDS:
            notes.append(
                f"So few {self._units} allow only {len(tests)} folds. "
                "Their models learned from much less than the whole table, so the figures tend to be low."
            )
        is_one_each = self.groups is not None and len(tests) == len(np.unique(self.groups))
        if repeats is None and len(self.y) <= _MOST_ROWS_REPEATED and not is_one_each:
            first = assessment_of(self._gathered(y, [answers for answers, _ in tests])).json()
            key, steady = ("r2_interval", _STEADY_R2) if "r2" in first else ("auc_interval", _STEADY_AUC)
            if (repeats := min(round((np.ptp(first[key] or 0) / steady) ** 2), _MOST_REPEATS)) > 1:
                notes.append(
                    f"The folds were drawn {repeats} times, so that the seed matters less (--repeats)."
                )
        if more := [split for repeat in range(1, repeats or 1) for split in draw(repeat)]:
            tests += test(more)
        return tests, notes

    def assessment(
        self,
        y: Any,
        tests: Tests,
        notes: Sequence[str] = (),
        by_suspect: Assessment | None = None,
        **given: Any,
    ) -> Assessment:
        """From each split's answers. `y` holds the table's target, and `given` any further fields.

        `by_suspect` is the assessment with the suspect column as the groups, if one was made.
        """
        held, notes = self._gathered(y, [answers for answers, _ in tests]), [*self.notes, *notes]
        if held.classes and (untested := int(self.y.max() + 1 - np.count_nonzero(held.class_weights))):
            notes.append(
                f"{counted(untested, 'class', 'classes')} had too few rows to be among those tested."
            )
        method = CROSS_VALIDATION if len(tests) > 1 else HELD_OUT_ROWS
        if self.times is not None:
            method, given["periods"] = LATER_ROWS, by_period(held, self.times)
        given |= {"caveats": self.caveats, "notes": notes, "suspect_columns": self.suspect_columns}
        result = assessment_of(held, method, **given)
        if not self.suspect:
            return result
        column, unseen = self.suspect[0], by_suspect or self._on_unseen_subjects(y, tests)
        seems, there = f"{column!r} seems to name subjects with several rows each", unseen and unseen.headline
        figures = f" On unseen subjects {unseen.brief}." if unseen and there else ""
        if there and result.headline and there.behind(result.headline) <= result.headline.negligible:
            return replace(
                result, notes=[*result.notes, f"{seems}, but that hardly flatters the figures.{figures}"]
            )
        caveat = (
            f"These figures may be far too good, as {seems}.{figures} To fit and assess for new subjects, "
            "give that column as --group."
        )
        return replace(result, caveats=[caveat, *result.caveats], subject=column)

    def checked_by_time(
        self, result: Assessment, y: Any, test: Callable[[list[Split]], Tests] | None, seed: int
    ) -> Assessment:
        """With a caveat if the latest rows do clearly worse. Without a `test`, a date only gets a note."""
        if self.order is None or not result.headline:
            return result
        name, times = self.order
        by = "in the table's order" if name == grouping.ROW_ORDER else f"by {name!r}"
        advice = f"If the model is for later rows, give --time {shlex.quote(name)} (in Python, time=)."
        if test is None:
            unchecked = [
                f"To save time, it was not checked whether the rows that are latest {by} do worse. {advice}"
            ]
            return replace(result, notes=result.notes + unchecked * (name != grouping.ROW_ORDER))
        try:
            tests = test(grouping.forward_splits(self.y, times, self.groups, 1, _LATER_SHARE, seed))
        except InputError:  # the earlier rows alone give no model, so there is no figure to compare
            return result
        later = assessment_of(held := self._gathered(y, [tests[0][0]])).headline
        if not later or held.unknown.any() or not later.is_clearly_behind(result.headline):
            return result
        caveat = (
            f"These figures are too good for later rows. The {later.name} is {result.headline.shown} on rows "
            f"drawn at random, but {later.shown} on the latest {_LATER_SHARE:.0%} {by}, with a model of the "
            f"earlier ones. {advice}"
        )
        logging.getLogger("kernrec").warning("%s", caveat)
        return replace(result, caveats=[*result.caveats, caveat])

    def _on_unseen_subjects(self, y: Any, tests: Tests) -> Assessment | None:
        """From the tested rows whose subject had no row outside their split, if there are enough."""
        assert self.suspect
        subjects, parts = self.suspect[1], []
        for answers, _ in tests:
            tested = np.bincount(subjects[answers.rows], minlength=subjects.max() + 1)
            if (unseen := (tested == np.bincount(subjects))[subjects[answers.rows]]).any():
                predicted = None if answers.predicted is None else np.asarray(answers.predicted)[unseen]
                parts.append(
                    answers._replace(
                        rows=answers.rows[unseen], scores=answers.scores[unseen], predicted=predicted
                    )
                )
        if len({row for part in parts for row in part.rows}) < _FEWEST_OF_UNSEEN_SUBJECTS:
            return None
        return assessment_of(self._gathered(y, parts))

    def _gathered(self, y: Any, answers: Sequence[Answers]) -> Predictions:
        return Predictions.gather(y, answers, self.groups, self.weights)

    @property
    def _units(self) -> str:
        return "rows" if self.groups is None else "groups"

    def _require_two_folds(self) -> None:
        if not self.can_be_split:
            raise InputError(
                f"There are too few {self._units} to learn from some and test on others, with two classes or "
                f"values on each side. Add {self._units}, so that two of those are in at least two of them."
            )


def usual_folds(design: Design, columns: int) -> int | None:
    """As many folds as take about as long as starting `kernrec fit` and fitting once.

    None if the table is large enough for one set of held-out rows. No clock is read, so that the same
    table always gets the same assessment.
    """
    rows, classes = len(design.y), design.y.max() + 1
    few_groups = design.groups is not None and len(np.unique(design.groups)) < _FEW_GROUPS
    if rows > (_MOST_ROWS_IN_FEW_GROUPS if few_groups else _MOST_ROWS_IN_FOLDS):
        return None
    work = rows * classes * (1 + min(columns, rows) / 200)
    return next(folds for folds, most in _FOLDS_UP_TO_WORK.items() if work <= most)


def run_splits(work: Callable[[Split], T], splits: Sequence[Split], jobs: int) -> list[T]:
    """In threads, with the log muted, since each fit would repeat what is known of the whole table."""

    def quietly(split: Split) -> T:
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
