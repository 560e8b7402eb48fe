"""Bring any table to NumPy or pandas, and any column to numbers or to coded categories."""

import datetime as dt
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.terminal import log

#: What programs write for a missing value. Among categories it may be a word: NA is also North America.
MISSING_TEXT = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"})
PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
_KINDS = {"i": "numeric", "u": "numeric", "f": "numeric", "M": "date", "m": "duration"}


def is_frame(X: Any) -> bool:
    """Whether `X` is a pandas DataFrame."""
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def is_sparse(X: Any) -> bool:
    """Whether `X` is a SciPy sparse matrix."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def as_table(X: Any) -> Any:
    """A pandas DataFrame for any library's frame or a list of dicts; else a sparse matrix or a 2-D array."""
    if not (isinstance(X, np.ndarray) or is_frame(X) or is_sparse(X)):
        import narwhals.stable.v2 as nw
        import pandas as pd

        if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
            return pd.DataFrame([dict(row) for row in X])
        frame = nw.from_native(X, pass_through=True)
        if frame is X and hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"):  # such as a record batch
            frame = nw.from_arrow(X, backend="pyarrow")
        if isinstance(frame, nw.DataFrame | nw.LazyFrame):
            columns = {}
            for column in (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).iter_columns():
                if column.dtype in (nw.Categorical, nw.Enum):  # Arrow's `to_numpy` makes a category of nulls
                    columns[column.name] = pd.Categorical(column.to_list())
                elif not column.name.startswith("__index_level_"):  # where Arrow keeps a pandas index
                    by_list = column.dtype.is_nested() or column.dtype in (nw.Int128, nw.UInt128)
                    columns[column.name] = column.to_list() if by_list else column.to_numpy()
            return pd.DataFrame(columns)
        given, X = X, np.asarray(X)
        if X.dtype.kind in "US":
            X = np.asarray(given, dtype=object)  # NumPy would turn the numbers of a mixed list into text
    if X.ndim != 2:
        raise InputError(
            f"X must have rows and columns, but its shape is {X.shape}. Reshape your data: "
            "X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row, or [X] for one dict."
        )
    if type(X).__name__ == "MaskedArray":  # importing numpy.ma to ask would slow every start
        return X.astype(float if X.dtype.kind in "iufb" else object).filled(np.nan)
    return np.asarray(X) if isinstance(X, np.ndarray) else X


def warn_of_other_order(X: Any, **by_row: Any) -> None:
    """Rows are paired by position, as in scikit-learn. Say so if pandas would pair them otherwise."""
    for name, other in by_row.items():
        are_indexed = hasattr(X, "iloc") and hasattr(other, "iloc") and len(X) == len(other)
        if are_indexed and not X.index.equals(other.index) and X.index.isin(other.index).all():
            log.warning(
                f"X and {name} have the same index in different orders, but rows are paired by position. "
                f"If the index says which belong together, pass {name}.loc[X.index]."
            )


class TypedColumn:
    """A pandas Series, typed by its values and not by how they are held.

    `kind` is numeric, date, duration or categorical. A column that is not held as numbers has its `distinct`
    values, and `codes`: each row's index among them, -1 if it is missing.
    """

    def __init__(self, series: Any) -> None:
        self.series, self.kind = series, _KINDS.get(series.dtype.kind, "categorical")
        self.is_declared = series.dtype.name.startswith(("category", "dictionary"))
        if series.dtype.kind == "c":
            raise InputError("Complex data not supported. Give the real and imaginary parts as two columns.")
        self.is_coded = self.kind == "categorical"
        if self.is_coded:
            self.codes, self.distinct = self.factorized()
            if not self.is_declared and len(kinds := set(map(_kind_of, set(map(type, self.distinct))))) == 1:
                self.kind = kinds.pop()

    def factorized(self) -> tuple[np.ndarray, list[Any]]:
        """The `codes` and `distinct` values of a column of any type."""
        is_arrow = self.series.dtype.name.startswith("dictionary")  # whose values may hold a null as well
        try:
            codes, distinct = (self.series.astype(object) if is_arrow else self.series).array.factorize()
        except (TypeError, NotImplementedError) as error:
            raise TypeError(
                f"Column {self.series.name!r}: each argument must be a string or a number ({error})."
            ) from error
        return codes, distinct.tolist()

    def numbers(self, kind: str, missing: frozenset[str] = MISSING_TEXT) -> np.ndarray:
        """Floats, with dates and durations in days. Text is read as `kind`, or raises ValueError."""
        series, dtype = self.series, self.series.dtype
        if self.is_coded:
            numbers = [number_of(value, kind, missing) for value in self.distinct]
            return np.array([*numbers, np.nan])[self.codes]
        if self.kind == "numeric":
            return series.values if isinstance(dtype, np.dtype) else series.to_numpy(float, na_value=np.nan)
        known, unit = series.notna().to_numpy(), "ns" if "[ns" in dtype.name else "us"
        days = np.full(len(known), np.nan)
        days[known] = days_of(series[known].to_numpy(f"{dtype.kind}8[{unit}]"))
        return days


def _kind_of(type_: type) -> str:
    if issubclass(type_, dt.date | dt.time | np.datetime64):
        return "date"
    if issubclass(type_, dt.timedelta | np.timedelta64):
        return "duration"
    is_number = hasattr(type_, "__float__") and not issubclass(type_, str | bool | np.bool_)
    return "numeric" if is_number else "categorical"


def number_of(value: Any, kind: str, missing: frozenset[str]) -> float:
    """One cell, as `TypedColumn.numbers` gives it."""
    import pandas as pd

    if isinstance(value, str):
        if (value := value.strip()) in missing:
            return np.nan
        if kind == "duration" and not PLAIN_NUMBER.fullmatch(value):
            value = pd.Timedelta(value)
        elif kind != "numeric":  # only ISO 8601, in which the day cannot be taken for the month
            value = (dt.time if value[2:3] == ":" else dt.datetime).fromisoformat(value)
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date(1970, 1, 1), value)
    if (own := _kind_of(type(value))) in ("date", "duration"):
        return days_of((pd.Timestamp if own == "date" else pd.Timedelta)(value).to_numpy())
    return float(value)


def days_of(times: Any) -> Any:
    """NumPy's durations, or its dates since 1970, in days; NaN where one is missing."""
    return (times - np.zeros((), times.dtype)) / np.timedelta64(1, "s") / 86_400


def dates_of(days: np.ndarray) -> np.ndarray:
    """Days since 1970 as NumPy's dates, to the microsecond."""
    return np.rint(days * 86_400e6).astype("M8[us]")


def text_of(value: Any) -> str:
    """A category's name. A missing value turns whole numbers into floats, so 1.0 is written as 1."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def positions_among(texts: Iterable[str], known: Sequence[str]) -> list[int]:
    """Where each text is in `known`, or -1. Another spelling counts if it can mean only one of them."""
    exact = {text: position for position, text in enumerate(known)}
    if exact.keys() >= set(texts := list(texts)):
        return [exact[text] for text in texts]
    by_meaning: dict[str | Decimal, int] = {}
    for position, meaning in enumerate(map(_meaning, known)):
        by_meaning[meaning] = -1 if meaning in by_meaning else position
    return [exact[text] if text in exact else by_meaning.get(_meaning(text), -1) for text in texts]


def folded(text: str) -> str:
    """A key that is equal for spellings that a person would take for the same word."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _meaning(text: str) -> str | Decimal:
    """Equal for TRUE, true and 1, and for 01 and 1.0, as programs respell them."""
    text = folded(text)
    text = {"true": "1", "false": "0"}.get(text, text)
    return Decimal(text) if PLAIN_NUMBER.fullmatch(text) else text
