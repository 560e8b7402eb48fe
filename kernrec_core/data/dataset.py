"""A labelled table as plain arrays: what meta-features describe and SVMs are measured on."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.data.labels import encode_labels, require_same_rows
from kernrec_core.errors import InputError

# A sample of fewer groups would mirror the table worse than some rows from each of them do.
_FEWEST_WHOLE_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table with a class, or a number, to predict.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        Floats. A category is its index from 0, and a missing value is NaN.
    levels : ndarray of shape (columns,)
        The number of categories in each column; 0 for a numeric one.
    y : ndarray of shape (rows,)
        Class indices from 0. Every class has at least one row.
    groups : ndarray of shape (rows,), optional
        Whole numbers from 0. Rows with the same one stay together in samples and folds.
    weights : ndarray of shape (rows,), optional
        What each row counts for in training.
    numbers : ndarray of shape (rows,), optional
        The target of a regression. `y` then holds a few ranges of it, which folds and samples mirror.

    Examples
    --------
    >>> Dataset.of([[1.5], [2.5], [4.0]], ["a", "b", "b"]).class_counts
    array([1, 2])
    """

    values: np.ndarray
    levels: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    numbers: np.ndarray | None = None

    def __post_init__(self) -> None:
        require_same_rows(len(self.values), len(self.y))

    @classmethod
    def of(cls, X: Any, y: Any) -> "Dataset":
        """From an array, a sparse matrix or a DataFrame, and each row's class."""
        columns, values = Columns.learn(X)
        return cls(values, columns.levels, encode_labels(y)[1])

    @cached_property
    def class_counts(self) -> np.ndarray:
        """The number of rows in each class."""
        return np.bincount(self.y)

    @cached_property
    def class_totals(self) -> np.ndarray:
        """The weight of each class: its number of rows, if they have no weights."""
        return np.bincount(self.y, self.weights)

    @cached_property
    def encoder(self) -> Encoder:
        """The encoding, as learned from these rows."""
        return Encoder.learn(self.values, self.levels)

    @cached_property
    def encoded(self) -> np.ndarray:
        """What kernels see: standardised numbers, then 0/1 indicators; nothing missing or constant."""
        return self.encoder.encode(self.values)

    @cached_property
    def digest(self) -> str:
        """Identifies the content, whatever file format or column names it came with."""
        content = hashlib.sha256(repr(self.values.shape).encode())
        missing = np.isnan(self.values)
        # NaN and zero each have several bit patterns; adding 0.0 turns -0.0 into 0.0.
        for part in (np.where(missing, 0.0, self.values) + 0.0, missing, self.levels > 0, self.y):
            content.update(part.astype(part.dtype.newbyteorder("<")).tobytes())
        if self.numbers is not None:
            content.update((self.numbers + 0.0).astype("<f8").tobytes())
        return content.hexdigest()[:32]

    def require_variation(self) -> None:
        """Refuse a table in which all rows look the same."""
        if not len(self.encoder.sources):
            raise InputError(
                "No column varies from row to row, so nothing can tell them apart. "
                "Check that the right columns were kept."
            )

    def take(self, rows: np.ndarray | slice) -> "Dataset":
        """These rows, which must include every class."""
        if isinstance(rows, slice) and rows == slice(None):
            return self
        parts = {name: getattr(self, name) for name in ("values", "y", "groups", "weights", "numbers")}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})

    def sample(self, max_rows: int | None, seed: int = 0, least: int = 2) -> "Dataset":
        """A seeded, stratified sample that keeps every class; the data set itself if it is small enough.

        It takes whole groups, unless they are so large that fewer than fifty would fit.
        """
        return self.take(self.sample_rows(max_rows, seed, least))

    def sample_rows(self, max_rows: int | None, seed: int = 0, least: int = 2) -> np.ndarray | slice:
        """The index of that sample's rows."""
        if max_rows is None or len(self.y) <= max_rows:
            return slice(None)
        if self.groups is not None:
            rows = _sample_of_groups(self.y, self.groups, max_rows, seed, least)
            every_class = len(np.unique(self.y[rows])) == len(self.class_counts)
            if every_class and len(np.unique(self.groups[rows])) >= _FEWEST_WHOLE_GROUPS:
                return rows
        return stratified_sample(self.y, max_rows, seed, least)


def stratified_sample(y: np.ndarray, size: int, seed: int, least: int = 2) -> np.ndarray:
    """The ascending positions of `size` rows: `least` of each class if they fit, the rest in proportion."""
    classes = int(y.max()) + 1
    # RandomState's stream is frozen across NumPy versions, as samples named in stored results must be.
    shuffled = np.random.RandomState(seed).permutation(len(y))
    return np.sort(_in_turn(y, shuffled, max(1, min(least, size // classes)))[: max(size, classes)])


def _sample_of_groups(y: np.ndarray, groups: np.ndarray, size: int, seed: int, least: int) -> np.ndarray:
    """At most `size` rows. A group is taken at the first turn of any class that it holds."""
    classes = int(y.max()) + 1
    group, label = np.divmod(np.unique(groups * classes + y), classes)
    shuffled = np.argsort(np.random.RandomState(seed).permutation(group[-1] + 1)[group], kind="stable")
    # The groups that rare classes are promised may fill half of the sample.
    least = max(1, min(least, int(size * len(np.unique(group)) / len(y)) // (2 * classes)))
    turn = np.full(group[-1] + 1, len(group))
    np.minimum.at(turn, group[_in_turn(label, shuffled, least)], np.arange(len(group)))
    return np.flatnonzero(turn[groups] < np.partition(turn[groups], size)[size])


def _in_turn(y: np.ndarray, shuffled: np.ndarray, least: int) -> np.ndarray:
    """`shuffled` reordered: `least` of each class, then all classes in proportion to their sizes."""
    counts = np.bincount(y)
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    place = np.arange(len(y)) - np.repeat(np.cumsum(counts) - counts, counts)
    urgency = np.where(place < least, -1.0, (place + 0.5) / np.repeat(counts, counts))
    return by_class[np.argsort(urgency, kind="stable")]
