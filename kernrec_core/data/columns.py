"""One description of a table's columns, learned in `fit` and applied to every later table."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.data.encoding import MAX_INDICATORS
from kernrec_core.data.frames import (
    MISSING_TEXT,
    PLAIN_NUMBER,
    TypedColumn,
    as_table,
    is_frame,
    is_sparse,
    positions_among,
    text_of,
)
from kernrec_core.errors import InputError, listed, suggest
from kernrec_core.terminal import log

#: The keys of `X.attrs` under which a file's reader leaves its layout, and its columns of days and free text.
LAYOUT_ATTRIBUTE, DAYS_ATTRIBUTE, TEXT_ATTRIBUTE = "kernrec_layout", "kernrec_days", "kernrec_text"
# A sparse matrix is made dense. Past this size (1 GiB) only its fullest columns are kept.
MAX_DENSE_CELLS = 2**27
#: A table stays sparse if it has at least so many columns, and at most this share of its cells is filled.
SPARSE_WIDTH, SPARSE_SHARE = 500, 0.1
#: Columns beyond so many share one warning.
MOST_WARNINGS = 5
# Text with this many distinct values, nearly all of them numbers, was hardly meant as categories.
_MANY_NUMBERS = 20
_NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?\s*")
_HELD = {"numeric": "numbers", "days": "dates", "date": "dates", "duration": "durations"}


@dataclass(frozen=True)
class Columns:
    """The columns of a training table.

    `kinds[j]` is numeric, categorical, date, duration, days (a file's dates, as `read_table` counts them),
    text or empty. `categories[j]` is sorted text for a categorical column, () for an empty one, or None.
    `kept` holds the positions, among `n_given`, of the columns that are used. `named` says whether later
    tables must have these names. `layout` (JSON) is how a file spelt it; `ranges`, where its values lay.
    """

    names: tuple[str, ...]
    kinds: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    kept: tuple[int, ...]
    n_given: int
    named: bool
    layout: str | None = None
    ranges: np.ndarray | None = field(default=None, compare=False)
    sparse: bool = False  # whether its rows stay sparse

    @classmethod
    def learn(cls, X: Any) -> tuple["Columns", np.ndarray]:
        """The columns of `X`, and its values as `values` gives them. A file's free text is left out."""
        X = as_table(X)
        if text := [name for name in getattr(X, "attrs", {}).get(TEXT_ATTRIBUTE, ()) if name in X]:
            if len(text) == X.shape[1]:
                raise InputError(f"{listed(text)} is free text, which only `fit`, AutoSVC and AutoSVR read.")
            X = X.drop(columns=text)
        n_rows, n_given = X.shape
        if n_rows == 0 or n_given == 0:
            what = "sample(s)" if n_rows == 0 else "feature(s)"
            raise InputError(f"X has 0 {what} (shape={X.shape}) while a minimum of 1 is required.")
        kept = tuple(_fullest_columns(X) if is_sparse(X) else range(n_given))
        names, attrs = _names(X) or tuple(f"x{j}" for j in kept), getattr(X, "attrs", {})
        kinds: list[str] = ["numeric"] * len(kept)
        categories: list[tuple[str, ...] | None] = [None] * len(kept)
        if _is_all_numbers(X, "iuf" if is_frame(X) else "iufb"):
            values = _dense(X, kept)
        else:
            values = np.empty((n_rows, n_given))
            for j, column in enumerate(_typed(X)):
                known = _categories(names[j], column) if column.kind == "categorical" else None
                kinds[j], categories[j] = column.kind, known
                values[:, j] = column.numbers(kinds[j]) if known is None else _codes(column, known, {""})[0]
        for name in set(attrs.get(DAYS_ATTRIBUTE, ())) & set(names):
            kinds[names.index(name)] = kinds[names.index(name)].replace("numeric", "days")
        for j in np.flatnonzero(np.isnan(values[0])).tolist():
            if np.isnan(values[:, j]).all():
                kinds[j], categories[j] = "empty", ()
        described = names, tuple(kinds), tuple(categories), kept, n_given, _has_names(X)
        return cls(*described, attrs.get(LAYOUT_ATTRIBUTE)), _without_rounding_noise(_finite(values, names))

    @property
    def levels(self) -> np.ndarray:
        """The number of categories in each column; 0 for a numeric one."""
        return np.array([len(known or ()) for known in self.categories], dtype=np.int64)

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the table was taken."""
        notes = [
            f"Column {self.names[j]!r} has {self.levels[j]:,} categories, and only the {MAX_INDICATORS} "
            "commonest are told apart. To use them all, merge rare ones, or try scikit-learn's TargetEncoder."
            for j in np.flatnonzero(self.levels > MAX_INDICATORS)
        ]
        if len(self.kept) < self.n_given:
            notes.append(
                f"Only the {len(self.kept):,} fullest of {self.n_given:,} sparse columns were used, to fit "
                "in memory. To choose otherwise, reduce the columns first, for example with TruncatedSVD."
            )
        return notes

    def values(self, X: Any, quiet: bool = False) -> np.ndarray:
        """`X` as floats: a category is its index (-1 if it was never seen), and a missing value NaN.

        What cannot be matched is refused or, unless `quiet`, warned of.
        """
        X = as_table(X)
        positions = self._positions(X)
        if {"numeric", "empty"} >= set(self.kinds) and _is_all_numbers(X, "iufb"):
            return _finite(self._masked(_dense(X, positions)), self.names)
        values = np.full((X.shape[0], len(self.names)), np.nan)
        days = getattr(X, "attrs", {}).get(DAYS_ATTRIBUTE, ())
        used, problems = [j for j, kind in enumerate(self.kinds) if kind != "empty"], {}
        for j, column in zip(used, _typed(X, [positions[j] for j in used]), strict=True):
            values[:, j], problems[self.names[j]] = self._column(j, column, column.series.name in days)
        faulty = [name for name, problem in problems.items() if problem and not quiet]
        for name in faulty[:MOST_WARNINGS]:
            log.warning(f"Column {name!r} {problems[name]}")
        if others := faulty[MOST_WARNINGS:]:
            log.warning(f"Values that the model never saw are also in {listed(others, 20)}.")
        return _finite(self._masked(values), self.names)

    def values_in_blocks(self, X: Any) -> Iterator[np.ndarray]:
        """`values`, some rows at a time if a sparse matrix is too large to be made dense at once."""
        height = max(1, MAX_DENSE_CELLS // len(self.kept))
        if is_sparse(X) and X.ndim == 2 and X.shape[0] > height:
            X = X.tocsr()
            yield from (self.values(X[top : top + height]) for top in range(0, X.shape[0], height))
        else:
            yield self.values(X)

    @cached_property
    def missing(self) -> frozenset[str]:
        """The spellings of a missing value, with those that the training file was read with."""
        return MISSING_TEXT.union(json.loads(self.layout)["missing"] if self.layout else ())

    @cached_property
    def missing_codes(self) -> list[float]:
        """The numbers among those, such as -999."""
        return sorted(float(text) for text in self.missing if PLAIN_NUMBER.fullmatch(text))

    def _masked(self, values: np.ndarray) -> np.ndarray:
        if not (codes := self.missing_codes):
            return values
        return np.where(np.isin(values, codes) & (self.levels[: len(self.names)] == 0), np.nan, values)

    def _positions(self, X: Any) -> tuple[int, ...]:
        """Where each column is in `X`: by name if it can be, and else by position."""
        given, has_names = _names(X), _has_names(X)
        found = positions_among(self.names, given) if given and (self.named or has_names) else [-1]
        if -1 not in found and len(set(found)) == len(found):
            return tuple(found)
        if self.named and has_names:
            absent = [name for name, j in zip(self.names, found, strict=True) if j < 0 or given[j] != name]
            raise InputError(f"X lacks {listed(absent)}, which the model needs. {suggest(absent[0], given)}")
        if X.shape[1] != self.n_given:
            raise InputError(
                f"X has {X.shape[1]} features, but kernrec is expecting {self.n_given} features as input."
            )
        if self.named or has_names:
            lacking = "X does not have valid" if self.named else "The model was fitted without"
            warnings.warn(f"{lacking} feature names, so columns are matched by position.", stacklevel=2)
        return self.kept

    def _column(self, j: int, column: TypedColumn, counts_days: bool) -> tuple[np.ndarray, str]:
        """The values of one column, and what may be wrong with them."""
        kind, known = self.kinds[j], self.categories[j]
        if known:
            codes, unseen = _codes(column, known, self.missing)
            return codes, bool(unseen) * (
                f"holds {listed(unseen)} (first in row {(codes == -1).argmax() + 1}), which the model never "
                f"saw; it knows {listed(known, 3)}. Such rows are judged by their other columns."
            )
        try:
            numbers = column.numbers(kind, self.missing)
            counts_days |= kind == "days" and column.series.dtype.kind not in "iu"
            if kind != column.kind == "numeric" and not (counts_days or np.isnan(numbers).all()):
                raise ValueError(f"{np.nanmax(numbers):g} is a number, whose unit is unknown")
        except ValueError as error:
            raise InputError(
                f"Column {self.names[j]!r} held {_HELD[kind]} in training, but not here: {error}. "
                "Convert it, or read its file with the model's read_rows."
            ) from error
        differs = kind != "days" and column.kind not in (kind, "numeric", "categorical")
        differs = differs and not np.isnan(numbers).all()
        return numbers, differs * f"held {_HELD[kind]} in training. Its {column.kind}s were counted in days."


def _names(X: Any) -> tuple[str, ...]:
    """A frame's names as text. Repeated ones are numbered, as `read_csv` does."""
    names, seen = [], Counter[str]()
    for name in map(str, X.columns.tolist() if is_frame(X) else ()):
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return tuple(names)


def _has_names(X: Any) -> bool:
    return is_frame(X) and X.columns.tolist() != list(range(X.shape[1]))


def _is_all_numbers(X: Any, kinds: str) -> bool:
    return all(isinstance(d, np.dtype) and d.kind in kinds for d in (X.dtypes if is_frame(X) else [X.dtype]))


def _dense(X: Any, positions: tuple[int, ...]) -> np.ndarray:
    X = X.to_numpy() if is_frame(X) else X.tocsr() if is_sparse(X) else X
    X = X if positions == tuple(range(X.shape[1])) else X[:, list(positions)]
    return np.require(X.toarray() if is_sparse(X) else X, np.float64, ["C", "W"])


def _fullest_columns(X: Any) -> list[int]:
    filled = np.bincount(X.tocsr().indices, minlength=X.shape[1])
    return sorted(np.argsort(-filled, kind="stable")[: max(1, MAX_DENSE_CELLS // X.shape[0])].tolist())


def _typed(X: Any, positions: list[int] | None = None) -> list[TypedColumn]:
    import pandas as pd

    frame = pd.DataFrame(X.toarray() if is_sparse(X) else X)  # without `attrs`, which each column would copy
    series = [column for _, column in frame.items()]
    return [TypedColumn(series[j]) for j in (range(len(series)) if positions is None else positions)]


def _finite(values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    if (infinite := np.isinf(values)).any():
        row, j = np.argwhere(infinite)[0]
        raise InputError(f"Column {names[j]!r} holds infinity in row {row + 1}. Write a number or NaN.")
    return values


def _without_rounding_noise(values: np.ndarray) -> np.ndarray:
    """A column that varies only in its last binary digits, as a total of shares does, becomes constant."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    spread, is_noise = high / 2 - low / 2, np.zeros(len(low), dtype=bool)
    for j in np.flatnonzero((spread > 0) & (spread < 4 * np.finfo(np.float32).eps * abs(high))):
        known = values[~np.isnan(values[:, j]), j]
        if (known % 1).any():  # whole numbers are exact
            was_float32 = (known == known.astype(np.float32)).all()
            is_noise[j] = was_float32 or spread[j] < 32 * np.finfo(np.float64).eps * abs(high[j])
    return np.where(is_noise & ~np.isnan(values), high, values) if is_noise.any() else values


def _categories(name: str, column: TypedColumn) -> tuple[str, ...]:
    # Libraries differ on whether an empty cell is "" or missing.
    texts = [text for text in map(text_of, column.distinct) if text]
    if not column.is_declared and len(texts) >= _MANY_NUMBERS:
        words = [text for text in texts[:200] if not _NUMBER.fullmatch(text)]
        if len(words) <= len(texts[:200]) / 10:
            log.warning(
                f"Column {name!r} holds numbers as text{f', and also {words[0]!r}' if words else ''}, so "
                "each value was taken as a category. Convert it with pandas.to_numeric, or use "
                "read_table. If they are categories, say so with astype('category')."
            )
        elif len(texts) > len(column.codes) / 2:
            log.warning(
                f"Column {name!r} holds text that hardly repeats, such as {texts[0]!r}, so as categories it "
                "says little about new rows. Drop it, or use pandas.to_datetime or read_table for dates."
            )
    return tuple(sorted(set(texts)))


def _codes(column: TypedColumn, known: tuple[str, ...], missing: Set[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's index in `known`, and the values that are not there."""
    codes, distinct = (column.codes, column.distinct) if column.is_coded else column.factorized()
    texts = list(map(text_of, distinct))
    found = zip(texts, positions_among(texts, known), strict=True)
    index = {text: np.nan if k < 0 and text.strip() in missing else k for text, k in found}
    # A missing value's code, -1, picks the NaN at the end.
    return np.array([*map(index.get, texts), np.nan])[codes], [text for text, k in index.items() if k == -1]
