"""Turn arrays, sparse matrices and DataFrames into one float matrix, the same way every time."""

import logging
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from kernrec_core.errors import InputError

LAYOUT_ATTRIBUTE = "kernrec_layout"
# A sparse matrix is made dense. Past this size (1 GiB) only its fullest columns are kept.
MAX_DENSE_CELLS = 2**27
# Text with this many distinct values, nearly all of them numbers, was hardly meant as categories.
_MANY_NUMBERS = 20
_NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?\s*")

# Each row's index among a column's distinct values (-1 if it is missing), and those values.
Factorized = tuple[np.ndarray, list[Any]]


@dataclass(frozen=True)
class Columns:
    """The columns of a training table.

    `categories[j]` lists the values of a categorical column as sorted text, and is None for a numeric one.
    It is empty for a column that had only missing values and so showed no type.
    `kept` holds the positions, among `n_given`, of the columns that are used.
    `layout` is how the table was read from its file, as JSON, which `read_table` leaves in `X.attrs`.
    """

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    kept: tuple[int, ...]
    n_given: int
    layout: str | None = None

    @classmethod
    def learn(cls, X: Any) -> tuple["Columns", np.ndarray]:
        """The columns of `X`, and its values as `values` gives them."""
        X = _as_table(X)
        n_rows, n_given = X.shape
        if n_rows == 0 or n_given == 0:
            what = "sample(s)" if n_rows == 0 else "feature(s)"
            raise InputError(f"X has 0 {what} (shape={X.shape}) while a minimum of 1 is required.")
        kept = tuple(_fullest_columns(X) if _is_sparse(X) else range(n_given))
        names = tuple(map(str, X.columns)) if _is_frame(X) else tuple(f"x{j}" for j in kept)
        layout = getattr(X, "attrs", {}).get(LAYOUT_ATTRIBUTE)
        if not _is_frame(X) or _is_all_numbers(X, "iuf"):
            columns = cls(names, (None,) * len(kept), kept, n_given, layout)
            return columns, columns.values(X)
        # Reaching a DataFrame's columns is slow enough to be worth doing only once.
        series = _series(X)
        factorized = [None if column.dtype.kind in "iufmM" else _factorize(column) for column in series]
        categories = tuple(
            f and _categories(column, f[1]) for column, f in zip(series, factorized, strict=True)
        )
        columns = cls(names, categories, kept, n_given, layout)
        return columns, columns._checked(columns._converted(series, factorized))

    @property
    def levels(self) -> np.ndarray:
        """The number of categories in each column; 0 for a numeric one."""
        return np.array([len(known or ()) for known in self.categories], dtype=np.int64)

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the table was taken."""
        if len(self.kept) == self.n_given:
            return []
        return [
            f"Only the {len(self.kept):,} fullest of {self.n_given:,} sparse columns were used, to fit in "
            "memory. To choose otherwise, reduce the columns first, for example with TruncatedSVD."
        ]

    def values(self, X: Any) -> np.ndarray:
        """`X` as floats: a category is its index (-1 if it was never seen), and a missing value NaN."""
        X = _as_table(X)
        if X.shape[1] != self.n_given:
            raise InputError(f"X has {X.shape[1]} features, but the model is expecting {self.n_given}.")
        if _is_sparse(X):
            X = X.tocsr()[:, list(self.kept)].toarray()
        elif len(self.kept) < self.n_given:
            X = X.iloc[:, list(self.kept)] if _is_frame(X) else X[:, list(self.kept)]
        if not any(self.categories) and _is_all_numbers(X, "iufb"):
            return self._checked(np.ascontiguousarray(X.to_numpy() if _is_frame(X) else X, dtype=np.float64))
        return self._checked(self._converted(_series(X), [None] * len(self.names)))

    def values_in_blocks(self, X: Any) -> Iterator[np.ndarray]:
        """`values`, some rows at a time if a sparse matrix is too large to be made dense at once."""
        height = max(1, MAX_DENSE_CELLS // len(self.kept))
        if _is_sparse(X) and X.ndim == 2 and X.shape[0] > height:
            X = X.tocsr()
            yield from (self.values(X[top : top + height]) for top in range(0, X.shape[0], height))
        else:
            yield self.values(X)

    def _converted(self, series: list[Any], factorized: Sequence[Factorized | None]) -> np.ndarray:
        values = np.empty((len(series[0]), len(series)))
        for j, (column, known) in enumerate(zip(series, self.categories, strict=True)):
            if known is None:
                values[:, j] = _numbers(column, self.names[j])
            elif known:
                values[:, j] = _codes(*(factorized[j] or _factorize(column)), known)
                if column.dtype.kind in "iufb" and (unseen := values[:, j] == -1).any():
                    logging.getLogger("kernrec").warning(
                        f"Column {self.names[j]!r} held categories such as {known[0]!r} in training, and "
                        f"{column.iloc[unseen.argmax()]} is none of them. Give it the type that it had then."
                    )
            else:
                values[:, j] = np.nan
        return values

    def _checked(self, values: np.ndarray) -> np.ndarray:
        if (infinite := np.isinf(values)).any():
            row, position = np.argwhere(infinite)[0]
            raise InputError(
                f"Column {self.names[position]!r} holds infinity in row {row + 1}. "
                "Replace it with a number or a missing value."
            )
        return values if values.flags.writeable else values.copy()


def _is_frame(X: Any) -> bool:
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def _is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def _is_all_numbers(X: Any, kinds: str) -> bool:
    return all(isinstance(d, np.dtype) and d.kind in kinds for d in (X.dtypes if _is_frame(X) else [X.dtype]))


def _as_table(X: Any) -> Any:
    if not (_is_frame(X) or _is_sparse(X)):
        given, X = X, np.asarray(X)
        if X.dtype.kind in "US" and not isinstance(given, np.ndarray):
            X = np.asarray(given, dtype=object)  # NumPy would turn the numbers of a mixed list into text
    if X.ndim != 2:
        raise InputError(
            f"X must have rows and columns, but its shape is {X.shape}. Reshape your data: "
            "X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row."
        )
    if isinstance(X, np.ndarray) and X.dtype.kind not in "iufb":
        import pandas as pd

        return pd.DataFrame(X).add_prefix("x")
    return X


def _fullest_columns(X: Any) -> list[int]:
    filled = np.bincount(X.tocsr().indices, minlength=X.shape[1])
    return sorted(np.argsort(-filled, kind="stable")[: max(1, MAX_DENSE_CELLS // X.shape[0])].tolist())


def _series(X: Any) -> list[Any]:
    import pandas as pd

    return [column for _, column in (X if _is_frame(X) else pd.DataFrame(X)).items()]


def _factorize(column: Any) -> Factorized:
    if column.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as two columns.")
    if column.dtype.name == "category":
        codes, categories = column.array.codes, column.dtype.categories.tolist()
        used = np.bincount(codes.astype(np.int64) + 1, minlength=len(categories) + 1)[1:] > 0
        return np.append(np.cumsum(used) - 1, -1)[codes], list(compress(categories, used))
    try:
        codes, distinct = column.array.factorize()
    except TypeError as error:
        raise TypeError(
            f"Column {column.name!r}: each argument must be a string or a number ({error})."
        ) from error
    return codes, distinct.tolist()


def _text(value: Any) -> str:
    # A missing value turns a column of whole numbers into floats; 1 and 1.0 must stay one category.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _categories(column: Any, distinct: list[Any]) -> tuple[str, ...] | None:
    if not distinct:
        return ()
    if column.dtype == object and all(
        hasattr(value, "__float__") and not isinstance(value, str | bool | np.bool_) for value in distinct
    ):
        return None
    texts = list(map(_text, distinct))
    if column.dtype.name != "category" and len(texts) >= _MANY_NUMBERS:
        _warn_if_no_categories(column.name, texts[:200], len(texts) / len(column))
    return tuple(sorted(set(texts)))


def _warn_if_no_categories(name: object, texts: list[str], distinct_share: float) -> None:
    words = [text for text in texts if not _NUMBER.fullmatch(text)]
    if len(words) <= len(texts) / 10:
        logging.getLogger("kernrec").warning(
            f"Column {name!r} holds numbers as text{f', and also {words[0]!r}' if words else ''}, so each "
            "value was taken as a category. Convert it with pandas.to_numeric, or read the file with "
            "read_table. If they are categories, say so with astype('category')."
        )
    elif distinct_share > 0.5:
        logging.getLogger("kernrec").warning(
            f"Column {name!r} holds text that hardly repeats, such as {texts[0]!r}, so as categories it says "
            "little about new rows. Drop it, convert dates with pandas.to_datetime, or use read_table."
        )


def _codes(codes: np.ndarray, distinct: list[Any], known: tuple[str, ...]) -> np.ndarray:
    index = {category: code for code, category in enumerate(known)}
    # A missing value has code -1, which picks the NaN at the end.
    return np.array([*(index.get(_text(value), -1) for value in distinct), np.nan])[codes]


def _numbers(column: Any, name: str) -> np.ndarray:
    if column.dtype.kind in "mM":
        seconds = column.to_numpy(dtype=f"{column.dtype.kind}8[s]").astype(np.int64)
        return np.where(column.isna(), np.nan, seconds / 86_400)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return column.values
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except ValueError as error:
        raise InputError(f"Column {name!r} held numbers in training, but not here: {error}.") from error
