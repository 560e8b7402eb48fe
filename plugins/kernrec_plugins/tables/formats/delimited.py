"""CSV and its relatives. pandas parses the rows, as far as it cannot misread them."""

import csv
import io
import re
from array import array
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice

import numpy as np
import pandas as pd

from kernrec_core.data.reader import Cells, Reader, Verbatim
from kernrec_core.errors import InputError
from kernrec_plugins.tables.formats.body import data_rows, may_be_footer
from kernrec_plugins.tables.formats.dialect import Dialect, sniff, unwrapped
from kernrec_plugins.tables.formats.header import Header, Row, find_header, opening_rows
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.limits import check_shape
from kernrec_plugins.tables.reading.numbers import LIST, Readings
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import (
    PLAINLY_MISSING,
    Column,
    LazyText,
    Text,
    is_missing_number,
    missing_note,
    missing_rows,
)

_OTHER_FORMATS = {
    "JSON": r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[',
    "a web page or XML": r"(?i)\s*<(!doctype|html|\?xml|table)",
    "a PDF or RTF document": r"%PDF-|\{\\rtf",
    "a Git LFS pointer in place of the data": r"version \S+git-lfs",
}
_COMMENT_LINE = re.compile(rb"\n[ \"']*#[\s#]")
_PLAIN = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
# Older versions of pandas round the last digit wrongly unless asked not to; newer ones refuse the request.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 2**22, 2**17

Numeric = dict[int, set[str]]
"""For each column that opens with bare numbers, the spellings of a missing value among them."""


class DelimitedReader(Reader):
    """Text with cells separated by commas, semicolons, tabs, pipes or spaces.

    The delimiter, the line of names and the decimal mark are worked out from the opening rows. Titles,
    comments, units, empty rows and totals are skipped with a note. A row of the wrong length is refused.
    """

    fallback = True

    def recognises(self, source: TableFile) -> bool:
        for kind, opening in _OTHER_FORMATS.items():
            if re.match(opening, source.opening):
                raise InputError(f"{source.name} is {kind}, not a table. Save the table as CSV.")
        return True

    def read(self, source: TableFile, options: ReadOptions, verbatim: Verbatim) -> Cells:
        source = unwrapped(source)
        n_lines = source.n_line_ends
        check_shape(source.name, n_lines - 1, 0)
        dialect, start = sniff(source, options.delimiter, min(options.header or 1, n_lines + 2))
        sample = opening_rows(dialect.rows(source.name, source.utf8, start))
        header = find_header(source, sample, options.header)
        check_shape(source.name, n_lines + 1 - header.first_line, len(header.names))
        sample = [row for row in sample if row.line >= header.first_line]
        width = len(header.names)
        as_written = [j for j in (*verbatim(header.names), header.target) if j is not None]
        numeric, wordy, marks = _survey(sample, width, as_written)
        shown = marks[0] if len(marks) == 1 else None
        decimal = options.decimal or shown
        # Later rows may yet show that 1.234 is a thousand. Then every column comes back as text.
        suspects = {",": [], ";": [b",", b"."]}.get(dialect.delimiter, [b","])
        is_unsure = not decimal and (marks or any(m in source.utf8 for m in suspects))
        if decimal == dialect.delimiter or is_unsure:
            numeric, decimal = {}, None

        lines: Sequence[int] = range(header.first_line, n_lines + 1 + (not source.utf8.endswith(b"\n")))
        length = max(width, len(sample[0].cells))
        start = sum(map(len, islice(io.BytesIO(source.utf8), header.first_line - 1)))
        columns = []
        is_unbroken = sample[-1].last_line - sample[0].line == len(sample) - 1
        if is_unbroken and _looks_tidy(source, start, dialect) and length <= width + 100:
            with suppress(pd.errors.ParserError, pd.errors.EmptyDataError):
                columns = _parse(source.utf8, start, dialect, length, numeric, wordy, decimal or ".")
        if not _is_one_row_per_line(source.utf8, start, dialect, columns, header, len(lines)):
            text, lines = _tidied(source, dialect, header)
            columns = _parse(text, 0, Dialect("\t"), width, numeric, wordy, decimal or ".")
        for j, spellings in numeric.items():
            if columns and not isinstance(columns[j], Text):
                source.notes += missing_note(header.names[j] or f"column{j + 1}", spellings)
        return Cells(
            header.names,
            columns[:width],
            place=lambda row: f"line {lines[row]}",
            decimal=shown or ("." if dialect.delimiter == "," else None),
            usual_decimal="," if dialect.delimiter == ";" else ".",
            target=header.target,
            unusable=header.unusable,
        )


def _looks_tidy(source: TableFile, start: int, dialect: Dialect) -> bool:
    """Whether pandas knows the delimiter, and there is no comment or footer."""
    text = source.utf8
    has_comments = b"#" in text and _COMMENT_LINE.search(text, max(0, start - 1))
    if len(dialect.delimiter.encode()) > 1 or has_comments:
        return False
    try:
        last = next(dialect.rows(source.name, text[text.rfind(b"\n", 0, -1) + 1 :]))
    except InputError:  # the line ends a cell that began above it
        return False
    return not may_be_footer(last.cells)


def _is_one_row_per_line(
    text: bytes, start: int, dialect: Dialect, columns: list[Column], header: Header, n_lines: int
) -> bool:
    """Whether no row is short, long, empty or the header again. pandas pads a short row in silence."""
    if not columns or len(columns[0]) != n_lines:
        return False
    if _blanks(columns[-1]).any():
        n_delimiters = text.count(dialect.delimiter.encode(), start)
        for column in columns if dialect.quote.encode() in text else ():
            if isinstance(column, Text):
                n_delimiters -= column.counts @ [value.count(dialect.delimiter) for value in column.values]
        if dialect.delimiter == " " or n_delimiters != n_lines * (len(columns) - 1):
            return False
        if reduce(np.logical_and, map(_blanks, columns)).any():
            return False
    named = [(name, column) for name, column in zip(header.names, columns, strict=False) if name]
    if named and all(
        isinstance(column, Text) and name in map(str.strip, column.values) for name, column in named[::-1]
    ):
        return False
    return all(_blanks(column).all() for column in columns[len(header.names) :])


def _blanks(column: Column) -> np.ndarray:
    return missing_rows(
        column.without(lambda value: not value.strip()) if isinstance(column, Text) else column
    )


def _tidied(source: TableFile, dialect: Dialect, header: Header) -> tuple[bytes, Sequence[int]]:
    """The rows of data alone, separated by tabs, and the line of each. A faulty row is refused."""
    text, lines = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline=""), array("q")
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in data_rows(source, dialect.rows(source.name, source.utf8, header.first_line), header):
        writer.writerow(row.cells)
        lines.append(row.line)
    text.seek(0)
    return text.buffer.read(), lines


def _survey(sample: list[Row], width: int, verbatim: Collection[int]) -> tuple[Numeric, set[int], list[str]]:
    """The columns that open with bare numbers, those that open with words, and the decimal marks shown."""
    numeric, wordy, numbers = {}, set(), []
    for j in range(width):
        cells = dict.fromkeys(row.cells[j] for row in sample if j < len(row.cells))
        known = [cell for cell in cells if not is_missing_number(cell)]
        if not all(map(_PLAIN.fullmatch, known)):
            wordy |= set() if known[0].lower() in ("true", "false") else {j}
        elif known and j not in verbatim:
            numbers += known
            if "," not in "".join(known) or not all(map(LIST.fullmatch, known)):
                numeric[j] = cells.keys() - known
    return numeric, wordy, list(Readings.of(numbers[:: len(numbers) // 500 + 1]).votes)


def _parse(
    text: bytes, start: int, dialect: Dialect, length: int, numeric: Numeric, wordy: set[int], decimal: str
) -> list[Column]:
    """The columns from an offset on: floats for those in `numeric` that hold nothing else, else text.

    pandas finds that a `wordy` column is text in half the time that it takes when told so.
    The blocks are ours because pandas misses a long row at the start of one of its own.
    """
    size, quote = max(_BLOCK_BYTES, length * _BLOCK_BYTES_PER_COLUMN), dialect.quote.encode()
    # pandas prepares the spellings anew for each column. One that it is not told of is found later.
    usual = PLAINLY_MISSING if length <= 30 else {"", "?", "NA", "NaN", "nan"}
    blocks, end = [], start
    while (begin := end) < len(text):
        end = text.find(b"\n", begin + size) + 1 or len(text)
        if len(quotes := _places(text, begin, end, quote)) % 2:  # the cut may lie inside a cell
            quotes = _places(text, begin, end := len(text), quote)
        frame = pd.read_csv(
            io.BytesIO(text[begin:end]),
            sep=r"\s+" if dialect.delimiter == " " else dialect.delimiter,
            quotechar=dialect.quote,
            skipinitialspace=bool((np.frombuffer(text, np.uint8)[quotes - 1] == ord(" ")).any()),
            header=None,
            decimal=decimal,
            dtype={j: "str" for j in range(length) if j not in numeric and j not in wordy},
            keep_default_na=False,
            na_values={j: spellings | usual for j, spellings in numeric.items()},
            skip_blank_lines=False,
            low_memory=False,
            **_EXACT,
        )
        if frame.shape[1] != length:
            raise pd.errors.ParserError("The first row of a block has another length.")
        blocks.append([column for _, column in frame.items()])
    unsure = {j for j in numeric if any(block[j].dtype.kind not in "iuf" for block in blocks)}
    unsure |= {j for j in wordy if any(pd.api.types.infer_dtype(block[j]) != "string" for block in blocks)}
    if unsure:
        numeric = {j: numeric[j] for j in numeric.keys() - unsure}
        return _parse(text, start, dialect, length, numeric, wordy - unsure, decimal)
    return [
        np.concatenate([part.to_numpy() for part in parts], dtype=np.float64)
        if j in numeric
        else LazyText(pd.concat(parts).array)
        for j, parts in enumerate(zip(*blocks, strict=True))
    ]


def _places(text: bytes, begin: int, end: int, mark: bytes) -> np.ndarray:
    end = text.rfind(mark, begin, end) + 1
    return begin + np.flatnonzero(np.frombuffer(text, np.uint8)[begin:end] == mark[0])
