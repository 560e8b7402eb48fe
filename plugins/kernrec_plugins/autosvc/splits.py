"""The splits that a user gives as `cv`."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.errors import InputError


class Splits(NamedTuple):
    """Masks of (splits, rows). A row may be in neither part of a split, as in a split by time."""

    train: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, cv: Any, X: Any, y: np.ndarray, groups: Any) -> "Splits":
        """From a scikit-learn splitter, or pairs of row indices."""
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
        train, test = np.zeros((2, len(pairs), len(y)), dtype=bool)
        for number, pair in enumerate(pairs):
            try:
                training_rows, test_rows = pair
                train[number, np.asarray(training_rows)] = test[number, np.asarray(test_rows)] = True
            except (IndexError, TypeError, ValueError) as error:
                raise InputError(
                    f"Split {number} of cv is no (train, test) pair of indices into {len(y):,} rows: {error}."
                ) from error
        if (both := (train & test).any(axis=1)).any():
            raise InputError(f"Split {both.argmax()} of cv tests rows that it trains on. Keep the two apart.")
        return cls(train, test)

    def warn_of_split_groups(self, groups: np.ndarray) -> None:
        """The user's splits are followed even then."""
        if any(np.isin(groups[test], groups[train]).any() for train, test in zip(*self, strict=True)):
            logging.getLogger("kernrec").warning(
                "cv trains and tests on rows of the same group, so its scores are too high for new groups. "
                "Give a number of folds, or a splitter such as GroupKFold."
            )

    def of_rows(self, rows: np.ndarray, y: np.ndarray) -> "Splits":
        """The splits of some rows, whose classes are `y`, less those with nothing to learn or test."""
        train, test = self.train[:, rows], self.test[:, rows]
        usable = test.any(axis=1) & np.array([len(np.unique(y[part])) > 1 for part in train], dtype=bool)
        if not usable.any():
            raise InputError(
                f"Among the {len(y):,} rows searched, no split of cv has two classes to train on and a row "
                "to test. Shuffle the rows, or give a number of folds."
            )
        return Splits(train[usable], test[usable])
