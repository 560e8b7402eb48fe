"""Work out how delimited text separates and quotes its cells, and split it into rows."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from kernrec_core.errors import InputError
from kernrec_plugins.tables.formats.header import Row, extent, opening_rows, usual_length
from kernrec_plugins.tables.reading import limits
from kernrec_plugins.tables.reading.dates import is_date
from kernrec_plugins.tables.reading.numbers import is_number
from kernrec_plugins.tables.reading.source import Source

# In order of preference: a text that splits equally well at semicolons and commas has decimal commas.
DELIMITER_NAMES = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "pipes",
    ",": "commas",
    " ": "spaces",
    "  ": "wide spaces",
}

_SEP_LINE = re.compile(r'(?i)"?sep=([^"\n])"?[,;\t ]*\n')
# The rule under the names of a Markdown or SQL table, or the fence of a code block.
_DECORATION = re.compile(r"(?=.*(---|===))[-=+|: ]+\n?|```\w*\s*")
_UNSPLIT = re.compile(r"[\t;|,]|\d +[-+]?\d")
_WRAPPED = re.compile(r'(?=.*[,;\t])"(?:[^"]|"")++"')
_SNIFFED_BYTES = 2**21


class _QuoteError(InputError):
    """A cell has no end, which may only mean that the delimiter is wrong."""


@dataclass(frozen=True)
class Dialect:
    """A space as the delimiter stands for any run of spaces and tabs, and two for a run of two or more."""

    delimiter: str
    quote: str = '"'

    def rows(self, name: str, text: bytes, first_line: int = 1) -> Iterator[Row]:
        """The rows from a line on."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for raw in islice(io.BytesIO(text), first_line - 1, None):
                if len(raw) > limits.MAX_COLUMNS:
                    self._check_width(name, raw)
                line = raw.decode()
                if self.delimiter == " ":
                    line = line.replace("\t", " ").strip(" \n") + "\n"
                elif self.delimiter == "  ":
                    line = re.sub(r"[ \t]{2,}", "\t", line.strip(" \n")) + "\n"
                if not taken and line[0] in "-=+|:` " and _DECORATION.fullmatch(line[:1000]):
                    line = "\n"
                elif not taken and line.startswith("# "):
                    line = line.replace(self.quote, "")
                taken.append(line)
                yield line
            taken.append("")  # only a row with an open quote asks for a line after the last

        line = first_line
        try:
            for cells in self._reader(lines()):
                if len(taken) > 1 and not self._is_one_row(taken, len(cells)):
                    raise csv.Error
                yield Row(line, line + len(taken) - 1, cells)
                line += len(taken)
                taken.clear()
        except csv.Error:
            cause = "a quote opens here and is not closed where its cell ends"
            if len(taken) == 1:
                cause = f"a cell is longer than {csv.field_size_limit():,} characters, the limit"
            raise _QuoteError(
                f"{name}, line {line}: {cause}. Correct the cell; if the file is cut short, save it again."
            ) from None

    def _reader(self, lines: Iterator[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter.replace("  ", "\t"),
            quotechar=self.quote,
            skipinitialspace=True,
            strict=strict,
        )

    def _is_one_row(self, lines: list[str], n_cells: int) -> bool:
        """Whether lines are joined by a cell with line breaks, and not by a stray quote."""
        if not lines[-1]:
            return False
        padded_quote = f"{self.quote} +(?={re.escape(self.delimiter)}|$)"
        list(self._reader((re.sub(padded_quote, self.quote, line) for line in lines), strict=True))
        return n_cells < 4 or any(line.count(self.delimiter) != n_cells - 1 for line in lines)

    def _check_width(self, name: str, line: bytes) -> None:
        cells = line.split(None if self.delimiter == " " else self.delimiter.encode(), limits.MAX_COLUMNS)
        limits.check_shape(name, 0, len(cells))


def sniff(source: Source, delimiter: str | None, first_line: int) -> tuple[Dialect, int]:
    """The dialect, and the line from which to read: `first_line`, or the one after a `sep=` line."""
    if stated := _SEP_LINE.match(source.opening):
        delimiter, first_line = delimiter or stated[1], max(first_line, 2)
        if not (delimiter.isascii() and (delimiter.isprintable() or delimiter == "\t")):
            raise InputError(f"{source.name}, line 1: {delimiter!r} cannot separate cells. Give --delimiter.")
    if delimiter is None:
        opening = source.utf8[:_SNIFFED_BYTES]
        present = [mark for mark in DELIMITER_NAMES if mark.encode() in opening]
        if "\t" in present and " " not in present:
            present.append(" ")  # columns may be aligned with runs of tabs
        fits = {
            mark: _fit(source, _quoting(source, mark), first_line) for mark in present if present != [","]
        }
        delimiter = max(fits, key=fits.__getitem__) if any(fits.values()) else ","
        if delimiter != ",":
            source.notes.append(f"Cells are separated by {DELIMITER_NAMES[delimiter]} (--delimiter).")
    return _quoting(source, delimiter), first_line


def unwrapped(source: Source) -> Source:
    """A spreadsheet that held each whole line in one cell saves it in quotes. Take those off."""
    lines = [line for line in source.opening.split("\n", 20)[:20] if line]
    if len(lines) < 3 or not all(_WRAPPED.fullmatch(line) for line in lines):
        return source
    source.notes.append("Each line stood in quotes, which were taken off.")
    text = re.sub(rb'(?m)^"(.*)"$', lambda line: line[1].replace(b'""', b'"'), source.utf8)
    return replace(source, content=text, encoding="utf-8")


def _quoting(source: Source, delimiter: str) -> Dialect:
    """Weka, among others, writes CSV with single quotes."""
    text, edge = source.opening.rpartition("\n")[0], f"[{re.escape(delimiter)}\n]"
    if '"' in text or "'" not in text or delimiter == "'":
        return Dialect(delimiter)
    opened = re.findall(f"(?:^|(?<={edge}))'([^'\n]*'(?={edge}|$))?", text)
    return Dialect(delimiter, "'" if len(opened) > 1 and all(opened) else '"')


def _fit(source: Source, dialect: Dialect, first_line: int) -> float:
    """How well the opening rows split: into equally many cells, which look whole. 0 if they do not split."""

    def rows() -> Iterator[Row]:
        with suppress(_QuoteError):  # judge by the rows so far; it is raised again if this dialect wins
            yield from islice(dialect.rows(source.name, source.utf8, first_line), 1000)

    sample = opening_rows(rows())
    sample = [row for row in sample if not row.cells[0].startswith("# ")] or sample
    if not sample:
        return 0.0
    length = usual_length(sample)
    if length < 2:
        # Only the names are split: the rows below are ragged, unless the names just have spaces in them.
        return 0.1 if len(sample[0].cells) > 1 and dialect.delimiter[0] != " " else 0.0
    even = [k for k, row in enumerate(sample) if extent(row.cells) <= length <= len(row.cells)]
    cells = [cell for k in even[-10:] for cell in sample[k].cells[:50]]
    unsplit = sum(
        1 for cell in cells if _UNSPLIT.search(cell[:200]) and not (is_number(cell) or is_date(cell))
    )
    share = sum(k + 1 for k in even) / sum(range(len(sample) + 1))  # later rows count more than titles
    fit = share * (1 - 0.5 * unsplit / len(cells))
    # Spaces occur in all sorts of text, so they must fit clearly better.
    return fit * 0.9 if dialect.delimiter[0] == " " and "\t" not in source.opening else fit
