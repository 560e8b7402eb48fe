"""Open a file with the reader of its format, and reach its columns by name or position."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kernrec_core.catalog import component, component_names
from kernrec_core.data.frames import folded
from kernrec_core.data.reader import Cells, Reader
from kernrec_core.errors import InputError, shown, suggest
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.numbers import number
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import MISSING, Column, Text, clean


class Names(list[str]):
    """The names of a file's columns. One that has none is called after its position, as in `column3`."""

    def __init__(self, file: str, given: Sequence[str]) -> None:
        cleaned = [clean(name).replace("\n", " ") for name in given]
        self.file = file
        self.unnamed = {j for j, name in enumerate(cleaned) if not name}
        self._positions: dict[str, int] = {}
        taken = set(cleaned)
        for j, name in enumerate(cleaned):
            if not name:
                name = f"column{j + 1}"
                while name in taken:
                    name += "_"
            if name in self._positions:
                raise InputError(
                    f"{file}: columns {self._positions[name] + 1} and {j + 1} have the duplicate name "
                    f"{shown(name)}. Rename one, or if these are not the names, give --header."
                )
            self._positions[name] = j
        super().__init__(self._positions)

    @property
    def are_given(self) -> bool:
        """Whether the file names any column."""
        return len(self.unnamed) < len(self)

    def position(self, name: str) -> int | None:
        """Where the column of this name is. Letter case and spacing count only if they tell two apart."""
        if name in self._positions:
            return self._positions[name]
        alike = self._by_folded.get(folded(name), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str, flag: str) -> int:
        """The position of the column that a flag names, or numbers from 1."""
        if (found := self.position(name)) is not None:
            return found
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(self):
            return int(name) - 1
        hint = "" if self.are_given else " No line of names was found; if there is one, give --header."
        raise InputError(f"{self.file} has no column {name!r} ({flag}). {suggest(name, self)}{hint}")

    def find_all(self, names: Iterable[str], flag: str) -> set[int]:
        """`find` for each name."""
        return {self.find(name, flag) for name in names}

    @cached_property
    def _by_folded(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for j, name in enumerate(self):
            alike.setdefault(folded(name), []).append(j)
        return alike


@dataclass
class Sheet:
    """An open file. `rows` holds the positions of the rows in use, or None for all."""

    source: TableFile
    options: ReadOptions
    cells: Cells
    names: Names
    rows: np.ndarray | None = None

    @classmethod
    def open(
        cls, source: TableFile, options: ReadOptions, verbatim: Callable[[Names], Collection[int]]
    ) -> "Sheet":
        """Read `source`. `verbatim` chooses the columns that must stay as written."""
        cells = _reader(source, options).read(
            source, options, lambda names: verbatim(Names(source.name, names))
        )
        if not cells.columns or not len(cells.columns[0]):
            raise InputError(f"{source.name} has no rows of data. Add one row for each example.")
        return cls(source, options, cells, Names(source.name, cells.names))

    def __len__(self) -> int:
        return len(self.cells.columns[0] if self.rows is None else self.rows)

    def column(self, j: int, missing: Iterable[str] = ()) -> Column:
        """The cells of the rows in use, cleaned, without the spellings that always mean a missing value."""
        column = self.cells.columns[j] if self.rows is None else self.cells.columns[j][self.rows]
        spellings = {*self.options.missing, *missing}
        mark = self.options.decimal or "."
        codes = [code for text in spellings if not math.isnan(code := number(text, mark))]
        if not isinstance(column, Text):
            return np.where(np.isin(column, codes), np.nan, column) if codes else column
        values = column.values
        if j not in self.cells.declared:
            values, spellings = list(map(clean, values)), spellings | MISSING
        if codes:  # -999 also stands for -999.0 and -999,0
            spellings |= {
                value for value in values if number(value, ".") in codes or number(value, ",") in codes
            }
        return column.renamed([None if value in spellings else value for value in values])

    def named_by(self, *keys: str) -> set[int]:
        """The positions of the columns that the options list under these keys, such as "numeric"."""
        return {self.names.find(name, f"--{key}") for key in keys for name in getattr(self.options, key)}

    def thinned(self, size: int) -> "Sheet":
        """About `size` evenly spaced rows, to judge by. Notes on them are thrown away."""
        rows = np.arange(0, len(self), len(self) // size + 1)
        quiet = replace(self.source, notes=[], warnings=[])
        return replace(self, source=quiet, rows=rows if self.rows is None else self.rows[rows])

    def place(self, row: int) -> str:
        """Where a row in use stands in the file."""
        return self.cells.place(row if self.rows is None else int(self.rows[row]))

    def fault(self, row: int, j: int, message: str) -> InputError:
        """The error for one cell."""
        return InputError(f"{self.source.name}, {self.place(row)}, column {self.names[j]!r}: {message}")


def _reader(source: TableFile, options: ReadOptions) -> Reader:
    if options.format is not None:
        return component("readers", options.format)
    readers: list[Reader] = [component("readers", name) for name in component_names("readers")]
    readers.sort(key=lambda reader: (reader.fallback, source.suffix not in reader.suffixes))
    for reader in readers:
        if reader.recognises(source):
            return reader
    raise InputError(f"No installed reader knows the format of {source.name}. Save it as CSV.")
