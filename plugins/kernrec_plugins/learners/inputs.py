"""Turn what users pass as X and Y into what a learner or a selector can work on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from kernrec_core.data.columns import MAX_DENSE_CELLS, Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.data.labels import require_same_rows
from kernrec_core.errors import InputError


def label_matrix(Y: Any, n_rows: int) -> np.ndarray:
    """`Y` as a boolean (rows, labels) array."""
    try:
        given = np.asarray(Y.toarray() if sparse.issparse(Y) else Y, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Y must hold only 0 and 1, in a column for each label ({error}). "
            "sklearn.preprocessing.MultiLabelBinarizer makes such a matrix from sets of labels."
        ) from error
    if given.ndim != 2 or given.shape[1] == 0:
        raise InputError(
            f"Y must have a column of 0 and 1 for each label, but its shape is {given.shape}. "
            "For a single label, pass y.reshape(-1, 1); for classes, use an ordinary classifier."
        )
    require_same_rows(n_rows, len(given), "Y", "row of Y")
    if (wrong := (given != 0) & (given != 1)).any():
        row, label = np.argwhere(wrong)[0]
        raise InputError(
            f"Y holds {given[row, label]:g} in row {row + 1}, column {label + 1}. "
            "Write 1 for a relevant label and 0 for any other."
        )
    return np.ascontiguousarray(given == 1)


def require_dense_fits(X: Any) -> None:
    """Refuse a sparse matrix that is too large to be made dense."""
    if sparse.issparse(X) and X.ndim == 2 and X.shape[0] * X.shape[1] > MAX_DENSE_CELLS:
        raise InputError(
            f"This method needs dense rows, and {X.shape[0]:,} by {X.shape[1]:,} is over the limit of "
            f"{MAX_DENSE_CELLS:,} cells. Pass fewer columns, for example through the 'ig' selector."
        )


def require_squarable(X: Any) -> None:
    """Refuse numbers so large that distances between rows would overflow."""
    if (largest := max(X.max(), -X.min())) > 1e150:
        raise InputError(
            f"X holds a number of size {largest:.3g}, too large to measure distances with. "
            "Pass scale=True, or rescale the column."
        )


@dataclass(frozen=True, eq=False)
class Features:
    """Maps a table to numbers: numeric columns first, then a 0/1 indicator for each category.

    Unlike the encoding for SVMs, it leaves numbers in their own units unless asked to scale them.
    """

    columns: Columns | None  # None when the training rows stayed sparse
    numeric: np.ndarray | None = None  # positions, when there are categorical columns too
    indicators: Encoder | None = None
    fill: np.ndarray | None = None
    low: np.ndarray | None = None
    span: np.ndarray | None = None
    levels: np.ndarray | None = None  # set when categories stay as their numbers

    @classmethod
    def as_given(cls, X: Any) -> tuple["Features", np.ndarray]:
        """Like `learn`, for a method that handles categories and missing values itself."""
        require_dense_fits(X)
        columns, values = Columns.learn(X)
        return cls(columns, levels=columns.levels), values

    @classmethod
    def learn(cls, X: Any, *, keep_missing: bool, keep_sparse: bool, scale: bool) -> tuple["Features", Any]:
        """The mapping, and `X` as it maps it."""
        if keep_sparse and not scale and _is_complete_sparse(X):
            return cls(None), _as_csr(X)
        require_dense_fits(X)
        columns, values = Columns.learn(X)
        numeric = indicators = fill = low = span = None
        numbers = values
        if any(columns.categories):
            levels = columns.levels
            numeric = np.flatnonzero(levels == 0)
            numbers = values[:, numeric]
            indicators = Encoder.learn(values[:, levels > 0], levels[levels > 0])
        if not keep_missing:
            fill = _medians(numbers)
        if scale:
            low = np.nan_to_num(np.fmin.reduce(numbers))
            span = np.fmax.reduce(numbers) - low
            span[~(span > 0)] = np.inf  # a constant column stays constant for new rows
        features = cls(columns, numeric, indicators, fill, low, span)
        return features, features._encode(values)

    def __call__(self, X: Any) -> Any:
        if self.columns is not None:
            return self._encode(self.columns.values(X))
        rows = _as_csr(X if sparse.issparse(X) else Columns.learn(X)[1])
        if not np.isfinite(rows.data).all():
            raise InputError(
                "X holds NaN or infinity, and a model of complete sparse rows has nothing to put there. "
                "Replace it with a number, or fit on dense rows."
            )
        return rows

    def _encode(self, values: np.ndarray) -> np.ndarray:
        numbers = values if self.numeric is None else values[:, self.numeric]
        if self.fill is not None:
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        if self.span is not None:
            numbers = (numbers - self.low) / self.span
        if self.indicators is None or self.numeric is None:
            return numbers
        encoded = np.hstack([numbers, self.indicators.encode(np.delete(values, self.numeric, axis=1))])
        # Constant categories get no indicator, and classifiers refuse a table without columns.
        return encoded if encoded.shape[1] else np.zeros((len(values), 1))


def _is_complete_sparse(X: Any) -> bool:
    if not (sparse.issparse(X) and X.ndim == 2 and min(X.shape) > 0 and X.dtype.kind in "iufb"):
        return False
    return bool(np.isfinite(X.tocsr().data).all())


def _as_csr(X: Any) -> Any:
    rows = sparse.csr_matrix(X, dtype=np.float64)
    # Building it from its parts narrows the indices to 32 bits, which many classifiers insist on.
    return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), shape=rows.shape)


def _medians(numbers: np.ndarray) -> np.ndarray:
    """The lower median of each column's known values, or 0 if it has none."""
    known = len(numbers) - np.isnan(numbers).sum(axis=0)
    return np.nan_to_num(np.sort(numbers, axis=0)[(known - 1) // 2, np.arange(numbers.shape[1])])
