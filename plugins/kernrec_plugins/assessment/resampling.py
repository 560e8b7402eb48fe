"""Choose the rows to test on, and run a fit without each set of them."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.progress import progress
from kernrec_core.terminal import counted
from kernrec_core.threads import one_blas_thread, thread_map
from kernrec_plugins import grouping
from kernrec_plugins.assessment import wording
from kernrec_plugins.assessment.predictions import Answers, Predictions
from kernrec_plugins.assessment.result import Assessment
from kernrec_plugins.grouping import Split

T = TypeVar("T")

# A fold's model learns from fewer rows than the final one, and so does worse. That matters most on the
# smallest tables, where more folds also cost least. See `usual_folds` for the unit of work.
_FOLDS_UP_TO_WORK = {10: 2000, 5: 12_000, 3: math.inf}
_MOST_ROWS_IN_FOLDS = 3000
# A fifth of only a few subjects would say little, however many rows they have.
_FEW_GROUPS, _MOST_ROWS_IN_FEW_GROUPS = 100, 20_000
_FEWEST_AMPLE_FOLDS = 5
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 10_000

_muted = ContextVar("muted", default=False)


@dataclass(frozen=True)
class Design:
    """A table's classes as indices, what ties its rows together, and what the reader should know of that."""

    y: np.ndarray
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: A column that looks like a subject although it was not given as the groups: its name and its groups.
    suspect: tuple[str, np.ndarray] | None = None

    @classmethod
    def screened(cls, data: Dataset, names: Sequence[str]) -> "Design":
        """With copied rows kept together, and any column that looks like a subject noted."""
        found = grouping.find_dependence(data, names)
        design = cls(data.y, data.groups, data.weights, warnings=found.warnings)
        if found.subject:
            groups = np.unique(data.values[:, found.subject.column], return_inverse=True, equal_nan=False)[1]
            design = replace(design, suspect=(names[found.subject.column], groups))
        if found.copies:
            note = "A row's copies were kept in one group, so none was tested on its own copy."
            design = replace(design, groups=found.copies.groups, notes=[note])
        return design

    @property
    def can_be_split(self) -> bool:
        """Whether some rows can be tested and others learned from, with two classes on each side."""
        return grouping.count_folds(self.y, self.groups, 2) == 2

    def cross_validation(self, folds: int, seed: int) -> list[Split]:
        """Fewer folds are made if there are too few rows or groups for so many."""
        self._require_two_folds()
        (fold_of,) = grouping.grouped_folds(self.y, self.groups, 1, folds, seed)
        return [Split.by_mask(fold_of == fold) for fold in range(fold_of.max() + 1)]

    def held_out(self, seed: int, share: float = _HELD_OUT_SHARE) -> list[Split]:
        """One split, which tests on this share of the rows, up to a limit."""
        self._require_two_folds()
        size = min(round(share * len(self.y)), _MOST_HELD_OUT)
        tested = grouping.held_out_split(self.y, self.groups, size, seed)
        # A few large groups may leave a single class there, whereas every fold has two.
        mixed = len(np.unique(self.y[tested])) > 1
        return [Split.by_mask(tested)] if mixed else self.cross_validation(round(1 / share), seed)[:1]

    def assessment(
        self,
        y: Any,
        answers: Sequence[Answers],
        notes: Sequence[str] = (),
        by_suspect: Assessment | None = None,
    ) -> Assessment:
        """From each split's answers. `y` holds the table's labels.

        `by_suspect` is the assessment with the suspect column as the groups, if one was made.
        """
        held = Predictions.gather(y, answers, self.groups, self.weights)
        method = wording.CROSS_VALIDATION if len(answers) > 1 else wording.HELD_OUT_ROWS
        notes = [*self.notes, *notes]
        possible = grouping.count_folds(self.y, self.groups, _FEWEST_AMPLE_FOLDS) if len(answers) > 1 else 0
        if len(answers) == possible < _FEWEST_AMPLE_FOLDS:
            notes.append(
                f"So few {'rows' if self.groups is None else 'groups'} allow only {len(answers)} folds. "
                "Their models learned from much less than the whole table, so the figures tend to be low."
            )
        if untested := int(self.y.max() + 1 - np.count_nonzero(held.class_weights)):
            notes.append(
                f"{counted(untested, 'class', 'classes')} had too few rows to be among those tested."
            )
        caveats = [wording.subject_caveat(self.suspect[0], by_suspect)] if self.suspect else []
        return Assessment.measure(held, method, caveats, notes)

    def _require_two_folds(self) -> None:
        if not self.can_be_split:
            units = "rows" if self.groups is None else "groups"
            raise InputError(
                f"There are too few {units} to learn from some and test on others, with two classes on each "
                f"side. Add {units}, so that two classes are in at least two of them."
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


@contextmanager
def muted() -> Iterator[None]:
    """Drop what this thread logs inside the block."""
    logging.getLogger("kernrec").addFilter(_is_not_muted)
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def _is_not_muted(_: logging.LogRecord) -> bool:
    return not _muted.get()
