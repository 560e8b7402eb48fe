"""Wide sparse tables, which stay sparse from the user's matrix to the support vectors.

They are not standardised. That would fill in the zeros, and give a word that occurs once the weight of one
that occurs everywhere.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from kernrec_core.data.columns import LAYOUT_ATTRIBUTE, MAX_DENSE_CELLS, SPARSE_SHARE, SPARSE_WIDTH, Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.encoding import Encoder
from kernrec_core.data.frames import as_table, is_frame
from kernrec_core.errors import InputError


class SparseRows(sparse.csr_array):
    """A CSR array with the two methods of an ndarray that the solver and `Kernel.fit` miss."""

    def __len__(self) -> int:
        return self.shape[0]

    def var(self, axis: int) -> np.ndarray:
        """The variance of each column (axis 0) or row (axis 1)."""
        return np.maximum(self.power(2).mean(axis=axis) - self.mean(axis=axis) ** 2, 0)

    @classmethod
    def from_parts(cls, parts: dict[str, Any]) -> "SparseRows":
        """The rows that gave these `parts`. SciPy trusts indices, so they are checked here."""
        rows = cls((parts["values"], parts["columns"], parts["ends"]), shape=tuple(parts["shape"]))
        rows.check_format(full_check=True)
        return rows

    def parts(self) -> dict[str, Any]:
        """Plain arrays, for a model file."""
        return {"values": self.data, "columns": self.indices, "ends": self.indptr, "shape": self.shape}

    def with_values(self, values: np.ndarray) -> "SparseRows":
        """The same filled cells, holding other values."""
        return SparseRows((values, self.indices, self.indptr), shape=self.shape)


def stays_sparse(X: Any) -> bool:
    """Whether a sparse matrix is wide, and either mostly empty or too large to be made dense."""
    if X.ndim != 2 or not X.shape[0] or X.shape[1] < SPARSE_WIDTH or X.dtype.kind not in "iufb":
        return False
    cells = X.shape[0] * X.shape[1]
    return X.nnz <= SPARSE_SHARE * cells + X.shape[0] or cells > MAX_DENSE_CELLS


@dataclass(frozen=True)
class SparseColumns(Columns):
    """The columns that were filled in training are `kept`.

    `values` ends with one more: the length of what a row has in all the others. With it, an unscaled kernel
    sees the distances that `SVC` does.
    """

    sparse: bool = True

    @classmethod
    def learn(cls, X: Any) -> tuple["SparseColumns", SparseRows]:
        """The columns of a sparse matrix, and its values."""
        values, layout = _checked(X), getattr(X, "attrs", {}).get(LAYOUT_ATTRIBUTE)
        kept = np.unique(values.indices).tolist() or [0]
        in_file = list(json.loads(layout)["features"]) if layout else []
        names = tuple(in_file[j] if in_file else f"x{j}" for j in kept)
        kinds, categories = ("numeric",) * len(kept), (None,) * len(kept)
        columns = cls(names, kinds, categories, tuple(kept), X.shape[1], False, layout)
        return columns, columns._narrowed(values)

    @property
    def notes(self) -> list[str]:
        """Nothing is left out, so there is nothing to say."""
        return []

    def values(self, X: Any, quiet: bool = False) -> SparseRows:
        """`X`, which may also be dense, as sparse rows of floats."""
        if is_frame(X := as_table(X)):  # `Columns` matches its names, and reads its text
            return SparseRows(np.column_stack([super().values(X, quiet), self._length_of_rest(X)]))
        if X.shape[1:] != (self.n_given,):
            raise InputError(
                f"X has {X.shape[-1]} features, but kernrec is expecting {self.n_given} features as input."
            )
        return self._narrowed(_checked(X))

    def values_in_blocks(self, X: Any) -> Iterator[SparseRows]:
        """`values`, all at once, since they stay small."""
        yield self.values(X)

    def unfilled(self, names: Sequence[str]) -> list[int]:
        """The places, among a new table's names, of the numbered columns that training left empty."""
        own, lowered = set(map(str.lower, self.names)), map(str.lower, names)
        return [j for j, name in enumerate(lowered) if re.fullmatch(r"x\d+", name) and name not in own]

    def _length_of_rest(self, frame: Any) -> np.ndarray:
        import pandas as pd

        if frame.shape[1] == self.n_given and self._positions(frame) == self.kept:
            places = np.delete(np.arange(self.n_given), self.kept).tolist()
        else:
            places = self.unfilled(list(map(str, frame.columns)))
        rest = frame.iloc[:, places].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
        if np.isinf(rest).any():
            raise InputError("X holds infinity. Write a number or NaN.")
        return np.sqrt(np.nansum(rest**2, axis=1))

    def _narrowed(self, X: SparseRows) -> SparseRows:
        kept = np.array(self.kept)
        squares = np.where(np.isin(X.indices, kept) | np.isnan(X.data), 0, X.data) ** 2
        rest = np.bincount(np.repeat(np.arange(len(X)), np.diff(X.indptr)), squares, len(X)) ** 0.5
        parts = [_in_columns(X, kept), sparse.csr_array(rest[:, None])]
        return SparseRows(sparse.hstack(parts, format="csr"))


@dataclass(frozen=True)
class SparseEncoder(Encoder):
    """Keeps the filled columns, and zeros as zeros. A missing value becomes its column's mean.

    Values within [-1, 1], such as indicators and TF-IDF, stay as they are. A column that reaches further is
    moved until it touches 0, and shrunk to a range of 1, so that no unit can drown the other columns.
    """

    @classmethod
    def learn(cls, values: Any, levels: np.ndarray) -> "SparseEncoder":
        """Learn from training values as `SparseColumns.values` gives them."""
        numeric = np.unique(values.indices)
        filled = _in_columns(values, numeric)
        is_missing = np.isnan(filled.data)
        counts = len(filled) - np.bincount(filled.indices[is_missing], minlength=len(numeric))
        shares = np.where(is_missing, 0, filled.data / np.maximum(counts, 1)[filled.indices])
        means = np.bincount(filled.indices, shares, len(numeric)).astype(np.float64)
        filled = filled.with_values(np.where(is_missing, means[filled.indices], filled.data))
        lowest, highest = filled.min(axis=0).toarray().ravel(), filled.max(axis=0).toarray().ravel()
        reaches_far = np.maximum(-lowest, highest) > 1
        span = np.where(reaches_far & (lowest < highest), highest - lowest, 1.0)
        offset, none = reaches_far * np.clip(0, lowest, highest), np.arange(0)
        return cls(numeric, np.ones(len(numeric)), means, offset, span, none, none)

    def unscaled(self, values: Any, levels: np.ndarray) -> "SparseEncoder":
        """The numbers as they are."""
        width, none = values.shape[1], np.arange(0)
        means, ones = np.bincount(self.numeric, self.median, width), np.ones(width)
        return SparseEncoder(np.arange(width), ones, means, 0 * ones, ones, none, none, 1e100)

    def encode(self, values: Any) -> SparseRows:
        """The encoded rows."""
        X = _in_columns(SparseRows(values), self.numeric)
        X = X.with_values(np.where(np.isnan(X.data), self.median[X.indices], X.data))
        if self.mean.any():  # only in columns without zeros, so no cell is added
            X = SparseRows(X - sparse.csr_array(np.ones((len(X), 1))) @ sparse.csr_array(self.mean[None]))
        with np.errstate(over="ignore"):
            return X.with_values((X.data / self.deviation[X.indices]).clip(-self.farthest, self.farthest))


@dataclass(frozen=True, eq=False)
class SparseDataset(Dataset):
    """A data set whose `values` and `encoded` are `SparseRows`."""

    values: Any

    @cached_property
    def encoder(self) -> SparseEncoder:
        """The encoding, as learned from these rows."""
        return SparseEncoder.learn(self.values, self.levels)

    def require_variation(self) -> None:
        """Refuse a table in which all rows look the same."""
        X: Any = self.encoded
        if not X.nnz or not X.var(axis=0).max() > 1e-14 * abs(X).max() ** 2:
            Dataset(np.zeros((len(self.y), 1)), np.zeros(1), self.y).require_variation()

    def fullest(self, max_cells: int) -> Dataset:
        """A dense data set of as many of the fullest columns as fit."""
        columns, counts = np.unique(self.values.indices, return_counts=True)
        kept = np.sort(columns[np.argsort(-counts, kind="stable")[: max(1, max_cells // len(self.y))]])
        values = _in_columns(self.values, kept).toarray()
        levels = np.zeros(len(kept), dtype=np.int64)
        return Dataset(values, levels, self.y, self.groups, self.weights, self.numbers)


def _checked(X: Any) -> SparseRows:
    try:
        values = SparseRows(X, dtype=np.float64, copy=True)
    except ValueError as error:
        raise InputError(
            f"The model was fitted on a sparse matrix, so X must hold numbers: {error}."
        ) from error
    values.sum_duplicates()
    values.eliminate_zeros()
    if (infinite := np.isinf(values.data)).any():
        cell = infinite.argmax()
        raise InputError(
            f"Column 'x{values.indices[cell]}' holds infinity in row "
            f"{np.searchsorted(values.indptr, cell, 'right')}. Replace it with a number or with NaN."
        )
    return values


def _in_columns(X: Any, columns: np.ndarray) -> SparseRows:
    """X[:, columns] for ascending columns, in a time that does not depend on the width of X."""
    places = np.searchsorted(columns, X.indices)
    is_kept = np.append(columns, -1)[places] == X.indices
    ends = np.append(0, np.cumsum(is_kept))[X.indptr]
    return SparseRows((X.data[is_kept], places[is_kept], ends), shape=(X.shape[0], len(columns)))
