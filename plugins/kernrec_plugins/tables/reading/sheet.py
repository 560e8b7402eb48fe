"""Open a file with the reader of its format."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from kernrec_core.catalog import component, component_names
from kernrec_core.data.reader import Cells, Reader
from kernrec_core.errors import InputError
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.names import Names
from kernrec_plugins.tables.reading.numbers import number
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import MISSING, Column, Text, clean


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
        codes = [
            code for text in spellings if not math.isnan(code := number(text, self.options.decimal or "."))
        ]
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
