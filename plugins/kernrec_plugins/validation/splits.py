"""The splits that candidates are fitted on: kernrec's own, or those that a user gives as `cv`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.terminal import log
from kernrec_plugins.grouping import Split, forward_splits, held_out_split


@dataclass(frozen=True)
class Splits:
    """Candidates are scored on the test rows of `scored`, which must not also calibrate them.

    Folds calibrate each other, and so do periods, and the halves of one held-out set. A user's other
    splits may test rows that are unlike the rest. Each then has an `inner` split of its training rows to
    calibrate it, and `final` are the splits that calibrate the model of all rows.
    """

    scored: Sequence[Split]
    inner: Sequence[Split] = ()
    final: Sequence[Split] = ()

    @classmethod
    def forward(cls, data: Dataset, times: np.ndarray, count: int, share: float, seed: int) -> "Splits":
        """The latest period is first. A class that only later rows have tells no candidate from another."""
        splits = forward_splits(data.y, times, data.groups, count, share, seed)[::-1]
        if data.numbers is None:
            splits = [Split(train, test[np.isin(data.y[test], data.y[train])]) for train, test in splits]
        return cls([split for split in splits if len(split.test)])

    @classmethod
    def given(cls, splits: Sequence[Split], data: Dataset, own: "Splits", seed: int) -> "Splits":
        """The user's splits, less those with nothing to learn or to test."""
        rows = len(data.y)
        usable = [split for split in splits if len(split.test) and len(np.unique(data.y[split.train])) > 1]
        if not usable:
            raise InputError(
                f"Among the {rows:,} rows searched, no split of cv has two classes to train on and a row "
                "to test. Shuffle the rows, or give a number of folds."
            )
        tests_all = np.bincount(np.concatenate([split.test for split in usable]), minlength=rows).all()
        if tests_all and all(len(np.union1d(*split)) == rows for split in usable):
            return cls(usable)
        return cls(usable, [_inner(split.train, data, seed) for split in usable], own.scored)

    @property
    def every(self) -> list[Split]:
        """All that have to be fitted."""
        return [*self.scored, *self.inner, *self.final]

    def first(self) -> "Splits":
        """The first split, or the first few if they are small: enough to see who is clearly behind."""
        tested = np.cumsum([len(split.test) for split in self.scored])
        count = 1 + int(np.searchsorted(tested, min(tested[-1], sum(map(len, self.scored[0])) / 8)))
        return self if count == len(self.scored) else Splits(self.scored[:count], self.inner[:count])

    def among(self, rows: np.ndarray, total: int) -> "Splits":
        """The same splits of these rows alone."""
        parts = {name: [split.among(rows, total) for split in part] for name, part in vars(self).items()}
        return replace(self, **parts)


def splits_of_cv(cv: Any, X: Any, y: np.ndarray, groups: Any) -> list[Split]:
    """From a scikit-learn splitter, or pairs of row indices. A row may be trained on several times."""
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(
            f"cv cannot be {cv!r}. Give a number of folds, a splitter, or (train, test) pairs of indices."
        )
    try:
        pairs = list(cv.split(X, y, groups) if hasattr(cv, "split") else cv)
    except ValueError as error:
        advice = "If it splits by group, give `groups` to fit." if groups is None else "Give fewer folds."
        raise InputError(f"{cv!r} cannot split these rows: {error} {advice}") from error
    if not pairs:
        raise InputError("cv gave no splits. A generator can be used only once: give a list instead.")
    splits, rows = [], np.arange(len(y))
    for number, pair in enumerate(pairs):
        try:
            train, test = (np.sort(rows[np.asarray(part)]) for part in pair)
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"Split {number} of cv is no (train, test) pair of indices into {len(y):,} rows: {error}."
            ) from error
        if np.isin(test, train).any():
            raise InputError(f"Split {number} of cv tests rows that it trains on. Keep the two apart.")
        splits.append(Split(train, np.unique(test)))
    return splits


def warn_of_split_groups(splits: Sequence[Split], groups: np.ndarray) -> None:
    """The user's splits are followed even then."""
    if any(np.isin(groups[test], groups[train]).any() for train, test in splits):
        log.warning(
            "cv trains and tests on rows of the same group, so its scores are too high for new groups. "
            "Give a number of folds, or a splitter such as GroupKFold."
        )


def _inner(train: np.ndarray, data: Dataset, seed: int) -> Split:
    """It holds out a third of the training rows."""
    rows = np.unique(train)
    groups = None if data.groups is None else data.groups[rows]
    test = rows[held_out_split(data.y[rows], groups, len(rows) // 3, seed)]
    return Split(train[~np.isin(train, test)], test)
