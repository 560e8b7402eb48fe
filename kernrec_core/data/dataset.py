"""A labelled table as plain arrays: what meta-features describe and SVMs are measured on."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.data.labels import encode_labels
from kernrec_core.errors import InputError


@dataclass(frozen=True, eq=False)
class Dataset:
    """A classification problem.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
        Floats. A category is its index from 0, and a missing value is NaN.
    levels : ndarray of shape (columns,)
        The number of categories in each column; 0 for a numeric one.
    y : ndarray of shape (rows,)
        Class indices from 0. Every class has at least one row.

    Examples
    --------
    >>> Dataset.of([[1.5], [2.5], [4.0]], ["a", "b", "b"]).class_counts
    array([1, 2])
    """

    values: np.ndarray
    levels: np.ndarray
    y: np.ndarray

    def __post_init__(self) -> None:
        if len(self.values) != len(self.y):
            raise InputError(
                f"X and y have inconsistent numbers of samples: {len(self.values)} and {len(self.y)}. "
                "Give one class for each row."
            )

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
        return content.hexdigest()[:32]

    def require_variation(self) -> None:
        """Refuse a table in which all rows look the same."""
        if not self.encoded.shape[1]:
            raise InputError(
                "No column varies from row to row, so nothing can tell the classes apart. "
                "Check that the right columns were kept."
            )

    def sample(self, max_rows: int | None, seed: int = 0, least: int = 2) -> "Dataset":
        """A seeded, stratified sample that keeps every class; the data set itself if it is small enough."""
        rows = self.sample_rows(max_rows, seed, least)
        return self if isinstance(rows, slice) else Dataset(self.values[rows], self.levels, self.y[rows])

    def sample_rows(self, max_rows: int | None, seed: int = 0, least: int = 2) -> np.ndarray | slice:
        """The index of that sample's rows."""
        if max_rows is None or len(self.y) <= max_rows:
            return slice(None)
        return stratified_sample(self.y, max_rows, seed, least)


def stratified_sample(y: np.ndarray, size: int, seed: int, least: int = 2) -> np.ndarray:
    """The ascending positions of `size` rows: `least` of each class if they fit, the rest in proportion."""
    counts = np.bincount(y)
    least = max(1, min(least, size // len(counts)))
    # RandomState's stream is frozen across NumPy versions, as samples named in stored results must be.
    shuffled = np.random.RandomState(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    place = np.arange(len(y)) - np.repeat(np.cumsum(counts) - counts, counts)
    urgency = np.where(place < least, -1.0, (place + 0.5) / np.repeat(counts, counts))
    return np.sort(by_class[np.argsort(urgency, kind="stable")[: max(size, len(counts))]])
