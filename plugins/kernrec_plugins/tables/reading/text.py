"""A column of text, and the spellings of a missing value."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kernrec_core.data.frames import MISSING_TEXT, text_of
from kernrec_core.errors import listed

_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOMBRE!", "#N/D", "#N/B", "#¡VALOR!", "#¡DIV/0!"),
)
MISSING = frozenset({"", "?", *_SPREADSHEET_ERRORS})
"""A missing value in any column."""
NULLS = MISSING_TEXT - MISSING - {"NaT"}
"""What programs write for a missing value. Among words it may be a word: NA is also North America."""
PLAINLY_MISSING = MISSING | NULLS
# Missing among numbers or dates, in any letter case.
_MISSING_NUMBERS = (
    {text.casefold() for text in PLAINLY_MISSING}
    | {"none", "nat", "nil", "n.a.", "n.a", "n.d.", "nd", "n/d", "k.a.", "missing", "unknown", "undefined"}
    | {"-", "--", "---", ".", "..", "...", "*", "??", "\u2013", "\u2014", "-nan", "1.#qnan", "-1.#ind"}
)
_INVISIBLE = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None, 0x200E: None, 0x200F: None}


def is_missing_number(text: str) -> bool:
    """Whether cleaned text is missing in a column of numbers or dates."""
    return text.casefold() in _MISSING_NUMBERS


def missing_note(name: str, cells: Iterable[str]) -> list[str]:
    """A note if a numeric column has missing values that might mean something else, as `-` may mean 0."""
    if odd := sorted(cell for cell in cells if is_missing_number(cell) and cell not in PLAINLY_MISSING):
        return [f"In column {name!r}, {listed(odd)} was read as missing (--categorical)."]
    return []


def nulls_are_missing(values: list[str]) -> bool:
    """Whether some of the words are like NA, and the others are not codes such as EU that it could join."""
    return not NULLS.isdisjoint(values) and not all(len(v) <= 4 and v.isupper() for v in set(values) - NULLS)


def clean(text: str) -> str:
    """Without the differences that nobody can see: padding, no-break spaces, decomposed accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return text.strip()


class Text:
    """A column as its distinct `values` and each row's position among them, -1 if missing.

    Whatever is slow is then done once for each value, and not for each row.
    """

    def __init__(self, codes: np.ndarray, values: list[str]) -> None:
        self.codes, self.values = codes, values

    @staticmethod
    def of(cells: Sequence[str | None] | np.ndarray) -> "Text":
        """From each row's text; None or NaN if missing."""
        codes, values = pd.factorize(np.asarray(cells, dtype=object))
        return Text(codes, values.tolist())

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows that hold each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: np.ndarray) -> "Text":
        part = Text(self.codes[rows], self.values)
        return part.renamed([v if n else None for v, n in zip(self.values, part.counts, strict=True)])

    def renamed(self, values: list[str | None] | list[str]) -> "Text":
        """With each value replaced by the one in its position. Equal ones merge, and None is missing."""
        if values == self.values:
            return self
        merged = Text.of([*values, None])
        return Text(merged.codes[self.codes], merged.values)

    def without(self, is_missing: Callable[[str], bool]) -> "Text":
        """With some values turned into missing values."""
        return self.renamed([None if is_missing(value) else value for value in self.values])

    def spread(self, numbers: np.ndarray) -> np.ndarray:
        """From one number for each value to one for each row, NaN if missing."""
        return np.append(numbers, np.nan)[self.codes]

    def first(self, chosen: np.ndarray) -> tuple[int, str]:
        """The first row that holds one of the values in a mask, and its text."""
        row = int(np.append(chosen, False)[self.codes].argmax())
        return row, self.values[self.codes[row]]

    def labels(self) -> np.ndarray:
        """Each row's text, None if missing."""
        return np.array([*self.values, None], dtype=object)[self.codes]

    def series(self) -> pd.Series:
        """Each row's text, for pandas to search."""
        return pd.Series(self.labels(), dtype=object)

    def categorical(self) -> pd.Categorical:
        """As a column of a DataFrame."""
        return pd.Categorical.from_codes(self.codes, pd.Index(self.values, dtype=object))


class LazyText(Text):
    """Text in a pandas array, whose distinct values are found only if they are needed.

    For a million identifiers, finding them would take longer than reading the file.
    """

    def __init__(self, cells: Any) -> None:
        self._cells = cells

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, list[str]]:
        codes, values = self._cells.factorize()
        return codes, np.asarray(values, dtype=object).tolist()

    codes = property(lambda self: self._distinct[0])
    values = property(lambda self: self._distinct[1])

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, rows: np.ndarray) -> Text:
        return LazyText(self._cells[rows])

    def series(self) -> pd.Series:
        return pd.Series(self._cells)


Column = np.ndarray | Text
"""Floats with NaN for missing values, or text."""


def as_text(column: Column) -> Text:
    """Numbers too, as a person would write them."""
    if isinstance(column, Text):
        return column
    codes, numbers = pd.factorize(column)
    return Text(codes, list(map(text_of, numbers.tolist())))


def missing_rows(column: Column) -> np.ndarray:
    """Which rows have no value."""
    return column.codes < 0 if isinstance(column, Text) else np.isnan(column)
