"""CSV and its relatives."""

import csv
import io
import re
from array import array
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from kernrec_core.errors import InputError
from kernrec_plugins.tables.formats.body import data_rows, may_be_footer
from kernrec_plugins.tables.formats.dialect import Dialect, sniff, unwrapped
from kernrec_plugins.tables.formats.header import Header, find_header, opening_rows
from kernrec_plugins.tables.formats.parsing import Parser
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reader import Cells, Reader, Verbatim
from kernrec_plugins.tables.reading.limits import check_shape
from kernrec_plugins.tables.reading.source import Source
from kernrec_plugins.tables.reading.text import Column, Text, gaps_of

_OTHER_FORMATS = {
    "JSON": r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[',
    "a web page or XML": r"(?i)\s*<(!doctype|html|\?xml|table)",
    "a PDF or RTF document": r"%PDF-|\{\\rtf",
    "a Git LFS pointer in place of the data": r"version \S+git-lfs",
}
_COMMENT_LINE = re.compile(rb"\n[ \"']*#[\s#]")


class DelimitedReader(Reader):
    """Text with cells separated by commas, semicolons, tabs, pipes or spaces.

    The delimiter, the line of names and the decimal mark are worked out from the opening rows. Titles,
    comments, units, empty rows and totals are skipped with a note. A row of the wrong length is refused.
    """

    fallback = True

    def recognises(self, source: Source) -> bool:
        for kind, opening in _OTHER_FORMATS.items():
            if re.match(opening, source.opening):
                raise InputError(f"{source.name} is {kind}, not a table. Save the table as CSV.")
        return True

    def read(self, source: Source, options: ReadOptions, verbatim: Verbatim) -> Cells:
        source = unwrapped(source)
        n_lines = source.n_line_ends
        check_shape(source.name, n_lines - 1, 0)
        dialect, start = sniff(source, options.delimiter, min(options.header or 1, n_lines + 2))
        sample = opening_rows(dialect.rows(source.name, source.utf8, start))
        header = find_header(source, sample, options.header)
        check_shape(source.name, n_lines + 1 - header.first_line, len(header.names))
        sample = [row for row in sample if row.line >= header.first_line]
        parser = Parser.of(
            source, sample, dialect, options.decimal, len(header.names), verbatim(header.names)
        )

        columns = None
        if sample[-1].last_line - sample[0].line == len(sample) - 1 and len(dialect.delimiter.encode()) == 1:
            columns = _read_regular(source, dialect, header, parser, n_lines, len(sample[0].cells))
        lines: range | array[int] = range(header.first_line, n_lines + 2)
        if columns is None:
            text, lines = _regularised(source, dialect, header)
            one_line_each = text.count(b"\n") == len(lines)
            parser = replace(parser, wordy=frozenset())  # the words may have stood in a row that was skipped
            columns = parser.columns(text, 0, Dialect("\t"), len(header.names), one_line_each)
        return Cells(
            header.names,
            columns,
            place=lambda row: f"line {lines[row]}",
            decimal=parser.shown_decimal or ("." if dialect.delimiter == "," else None),
            usual_decimal="," if dialect.delimiter == ";" else ".",
        )


def _read_regular(
    source: Source, dialect: Dialect, header: Header, parser: Parser, n_lines: int, length: int
) -> list[Column] | None:
    """The columns, if every line from the first of the data is one whole row. This is the fast way."""
    text, width = source.utf8, len(header.names)
    stream = io.BytesIO(text)
    above = list(islice(stream, header.first_line - 1))
    start, end = stream.tell(), len(text) - text.endswith(b"\n")
    n_rows = n_lines + (end == len(text)) - len(above)
    last_line = text[text.rfind(b"\n", 0, end) + 1 : end]
    if b"#" in text and _COMMENT_LINE.search(text, max(0, start - 1)):
        return None
    try:
        last = next(dialect.rows(source.name, last_line), None)
        if last is None or may_be_footer(last.cells) or not width <= length <= width + 100:
            return None
        columns = parser.columns(text, start, dialect, length, one_line_each=True)
    except (InputError, pd.errors.ParserError, pd.errors.EmptyDataError):
        return None  # the careful way names the line
    if len(columns) != length or len(columns[0]) != n_rows:
        return None
    # pandas fills a short row with blanks, so only a file with blanks in its last column can have one.
    if _blanks(columns[-1]).any() and (
        dialect.delimiter == " " or _separators(text, start, columns, dialect) != n_rows * (length - 1)
    ):
        return None
    if not all(_blanks(column).all() for column in columns[width:]) or _has_other_rows(columns, header):
        return None
    return columns[:width]


def _blanks(column: Column) -> np.ndarray:
    if isinstance(column, Text):
        return np.array([*(not value.strip() for value in column.values), True])[column.codes]
    return gaps_of(column)


def _separators(text: bytes, start: int, columns: list[Column], dialect: Dialect) -> int:
    """The number of delimiters that are not inside quotes."""
    count = text.count(dialect.delimiter.encode(), start)
    if dialect.quote.encode() in text:
        for column in columns:
            if isinstance(column, Text):
                count -= int(column.counts @ [value.count(dialect.delimiter) for value in column.values])
    return count


def _has_other_rows(columns: list[Column], header: Header) -> bool:
    """Whether some row may be empty, or the header again."""
    named = [(name, column) for name, column in zip(header.names, columns, strict=False) if name]
    if named and all(isinstance(column, Text) for _, column in named):
        name, column = named[-1]
        if isinstance(column, Text) and name in map(str.strip, column.values):
            return True
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in sorted(columns, key=lambda column: isinstance(column, Text)):
        blank &= _blanks(column)
        if not blank.any():
            return False
    return True


def _regularised(source: Source, dialect: Dialect, header: Header) -> tuple[bytes, "array[int]"]:
    """The rows of data alone, separated by tabs, and the line of each."""
    text, lines = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline=""), array("q")
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in data_rows(source, dialect.rows(source.name, source.utf8, header.first_line), header):
        writer.writerow(row.cells)
        lines.append(row.line)
    text.seek(0)
    return text.buffer.read(), lines
