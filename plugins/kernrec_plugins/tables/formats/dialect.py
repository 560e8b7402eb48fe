"""Work out how delimited text separates and quotes its cells, and split it into rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from kernrec_core.errors import InputError
from kernrec_plugins.tables.formats.header import Row
from kernrec_plugins.tables.reading import limits
from kernrec_plugins.tables.reading.source import TableFile

_NAMES = {"\t": "tabs", ";": "semicolons", "|": "pipes", " ": "spaces", "  ": "wide spaces"}
_RUNS = {" ": r"[ \t]+", "  ": r"[ \t]{2,}"}
_SEP_LINE = re.compile(r'(?i)"?sep=([^"\n])"?[,;\t ]*\n')
# The rule under the names of a Markdown or SQL table, or the fence of a code block.
_DECORATION = re.compile(r"(?=.*(---|===))[-=+|: ]+\n?|```\w*\s*")
_QUOTED = re.compile(r"""(?<![^\s,;|])(?:"(?:[^"]|"")*+"|'[^'\n]*+')(?![^\s,;|])""")
_DECIMAL_COMMA = re.compile(r"(?<![^\s;|])[-+$€£]?[\d.]++,[\d.]++(?:[eE][-+]?\d+|%)?(?![^\s;|])")
_WRAPPED = re.compile(r'(?=.*[,;\t])"(?:[^"]|"")++"')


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
            raise InputError(
                f"{name}, line {line}: {cause}. Correct the cell; if the file is cut short, save it again."
            ) from None

    def _reader(self, lines: Iterator[str], strict: bool = False) -> Iterator[list[str]]:
        delimiter, quote = self.delimiter.replace("  ", "\t"), self.quote
        return csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=strict)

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


def sniff(source: TableFile, delimiter: str | None, first_line: int) -> tuple[Dialect, int]:
    """The dialect, and the line from which to read: `first_line`, or the one after a `sep=` line."""
    if stated := _SEP_LINE.match(source.opening):
        delimiter, first_line = delimiter or stated[1], max(first_line, 2)
        if not (delimiter.isascii() and (delimiter.isprintable() or delimiter == "\t")):
            raise InputError(f"{source.name}, line 1: {delimiter!r} cannot separate cells. Give --delimiter.")
    if delimiter is None:
        delimiter = _delimiter(source, first_line)
        line = source.opening.partition("\n")[0]
        if delimiter in _RUNS and source.header_line and source.header_line([[line]]):
            delimiter = ","  # the line names a model's only column, so the spaces are inside its cells
        if delimiter != ",":
            source.notes.append(f"Cells are separated by {_NAMES[delimiter]} (--delimiter).")
    return _quoting(source, delimiter), first_line


def unwrapped(source: TableFile) -> TableFile:
    """A spreadsheet that held each whole line in one cell saves it in quotes. Take those off."""
    lines = [line for line in source.opening.split("\n", 20)[:20] if line]
    if len(lines) < 3 or not all(_WRAPPED.fullmatch(line) for line in lines):
        return source
    source.notes.append("Each line stood in quotes, which were taken off.")
    text = re.sub(rb'(?m)^"(.*)"$', lambda line: line[1].replace(b'""', b'"'), source.utf8)
    return replace(source, content=text, encoding="utf-8")


def _quoting(source: TableFile, delimiter: str) -> Dialect:
    """Weka, among others, writes CSV with single quotes."""
    text, edge = source.opening.rpartition("\n")[0], f"[{re.escape(delimiter)}\n]"
    if '"' in text or "'" not in text or delimiter == "'":
        return Dialect(delimiter)
    opened = re.findall(f"(?:^|(?<={edge}))'([^'\n]*'(?={edge}|$))?", text)
    if len(opened) < 2 or not all(opened):
        return Dialect(delimiter)
    source.notes.append("Cells stood in single quotes, which were taken off.")
    return Dialect(delimiter, "'")


def _delimiter(source: TableFile, first_line: int) -> str:
    """What `csv.Sniffer` finds below any titles, unless another mark splits more lines into equal rows.

    On its own it knows no aligned columns, and is misled by titles, quotes and decimal commas.
    """
    lines = source.opening.split("\n")[first_line - 1 :]
    text = "\n".join(line for line in lines[:-1] or lines if not line.startswith("# "))
    lines = [line.strip(" ") for line in _QUOTED.sub("x", text).split("\n") if line.strip()][:120]
    if len(lines) > 2 and ", " in lines[0]:  # perhaps a title, whose punctuation must not settle a tie
        del lines[0]
    sample = re.sub("[\"']", "", _DECIMAL_COMMA.sub("x", "\n".join(lines[len(lines) // 2 :][-30:])))
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted((mark for mark in "\t;|," if mark in sample), key=sample.count, reverse=True)
    try:
        marks = [sniffer.sniff(sample, "\t;|,").delimiter, *sniffer.preferred, *_RUNS]
    except csv.Error:  # spaces, or ragged rows, which are refused later with their line
        marks = [*sniffer.preferred, *_RUNS, ","]

    def evenness(mark: str) -> float:
        widths = [len(re.findall(_RUNS.get(mark, f"[{mark}]"), line)) for line in lines]
        later_counts_more = np.linspace(0.01, 1, len(lines))
        return np.bincount(widths, later_counts_more)[1:].max(initial=0) / later_counts_more.sum()

    best = max(marks, key=evenness) if lines else ""
    return best if best and evenness(best) > 0.5 else max(",;\t|", key=text.count)
