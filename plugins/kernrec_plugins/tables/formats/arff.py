"""Weka's ARFF."""

import io
import re
from collections.abc import Iterator

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.terminal import counted
from kernrec_plugins.tables.formats.arff_header import Attribute
from kernrec_plugins.tables.formats.arff_tokens import LineError, tokens
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reader import Cells, Reader, Verbatim
from kernrec_plugins.tables.reading.limits import MAX_LINE_BYTES, check_shape
from kernrec_plugins.tables.reading.source import Source
from kernrec_plugins.tables.reading.text import Column, Text

_DECLARATION = r"(?im)^[ \t]*+@(?:relation|attribute)[ \t]"
# Tokens become numbers this many at a time, since Python strings take ten times the room.
_BLOCK_CELLS = 2**18

Lines = Iterator[tuple[int, list[str]]]


class ArffReader(Reader):
    """ARFF as Weka reads it: dense and sparse rows; numeric, nominal, string and date attributes.

    Types are taken as declared. `?` is a gap and `'?'` is a value. A value that a sparse row omits is 0, the
    first declared level, or for a string or a date a gap. Row weights are reported and not used.
    """

    suffixes = (".arff",)

    def recognises(self, source: Source) -> bool:
        is_commented = source.suffix in self.suffixes and source.opening.lstrip().startswith(("%", "@"))
        return is_commented or len(re.findall(_DECLARATION, source.opening)) > 1

    def read(self, source: Source, options: ReadOptions, verbatim: Verbatim) -> Cells:
        lines = _lines(source)
        attributes = _header(source.name, lines)
        names = [attribute.name for attribute in attributes]
        check_shape(source.name, source.n_line_ends - len(names), len(names))
        omitted = [_omitted(attribute) for attribute in attributes]
        declared = {j for j, attribute in enumerate(attributes) if attribute.kind in ("nominal", "string")}
        for j in verbatim(names):
            if j not in declared:
                attributes[j] = Attribute(names[j], "string")
        values, numbers, weighted = _body(source.name, lines, attributes, omitted)
        cells = Cells(
            names,
            [_column(attribute, column) for attribute, column in zip(attributes, values, strict=True)],
            place=lambda row: f"line {numbers[row]}",
            declared=declared,
            dates={j for j, attribute in enumerate(attributes) if attribute.kind == "date"},
            decimal=".",
        )
        if weighted:
            source.warnings.append(
                f"Row weights are not used: every row counts once ({len(weighted):,} have a weight other "
                f"than 1, first on line {weighted[0]}). Repeat a row to make it count more."
            )
        return cells


def _lines(source: Source) -> Lines:
    """The number and tokens of each line that has any, from the first declaration on."""
    first = re.search(_DECLARATION.encode(), source.utf8)
    stream = io.BytesIO(source.utf8)
    preamble = stream.read(first.start() if first else 0)
    if stray := re.search(rb"(?m)^[ \t]*+[^%\s]", preamble):
        number = preamble.count(b"\n", 0, stray.start()) + 1
        source.notes.append(f"Text above the first declaration (line {number}) was taken as a comment.")
    for number, line in enumerate(stream, preamble.count(b"\n") + 1):
        try:
            if len(line) > MAX_LINE_BYTES:
                raise LineError(
                    f"it is longer than {MAX_LINE_BYTES // 2**20} MiB, the limit. Keep fewer columns."
                )
            if words := tokens(line.decode()):
                yield number, words
        except LineError as error:
            raise InputError(f"{source.name}, line {number}: {error}") from None


def _header(name: str, lines: Lines) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, (keyword, *words) in lines:
        try:
            if keyword.lower() == "@attribute":
                attributes.append(Attribute.declared(words))
                check_shape(name, 0, len(attributes))
            elif keyword.lower() == "@data" and attributes:
                if words:
                    raise LineError("values follow @data on its own line. Move them to the next.")
                return attributes
            elif keyword.lower() != "@relation":
                raise LineError(f"expected @attribute lines and then @data, but found {keyword[:40]!r}.")
        except LineError as error:
            raise InputError(f"{name}, line {number}: {error}") from None
    raise InputError(f"{name} has no @data line, so it has no rows. It may be cut short: save it again.")


def _omitted(attribute: Attribute) -> str:
    """The token that a sparse row leaves out."""
    if attribute.kind == "numeric":
        return "0"
    if not attribute.levels:
        return "?"
    return "'" + re.sub(r"(['\\])", r"\\\1", next(iter(attribute.levels))) + "'"


def _body(
    name: str, lines: Lines, attributes: list[Attribute], omitted: list[str]
) -> tuple[np.ndarray, list[int], list[int]]:
    """The values by column, each row's line, and the lines of rows with a weight."""
    blocks, rows, numbers, weighted = [], [], [], []
    for number, words in lines:
        try:
            if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
                if Attribute("weight", "numeric").value(words[-2]) != 1:
                    weighted.append(number)
                del words[-3:]
            rows.append(_sparse_row(words, omitted) if words[0] == "{" else _dense_row(words, len(omitted)))
        except LineError as error:
            raise InputError(f"{name}, line {number}: {error}") from None
        numbers.append(number)
        if len(rows) * len(attributes) >= _BLOCK_CELLS and len(rows) >= 64:
            blocks.append(_values(name, rows, numbers[-len(rows) :], attributes))
            rows = []
    if rows:
        blocks.append(_values(name, rows, numbers[-len(rows) :], attributes))
    if not blocks:
        raise InputError(f"{name} has no rows after @data. Add one line for each example.")
    return np.concatenate(blocks, axis=1), numbers, weighted


def _dense_row(words: list[str], width: int) -> list[str]:
    if len(words) != width:
        hint = "Quote values that hold spaces or commas." if len(words) > width else "Write ? for each gap."
        raise LineError(f"{counted(len(words), 'value')}, but {width} attributes are declared. {hint}")
    return words


def _sparse_row(words: list[str], omitted: list[str]) -> list[str]:
    if words[-1] != "}" or len(words) % 2:
        raise LineError("a sparse row is pairs of index and value in braces, as in {0 5.1, 3 oak}.")
    row, last = omitted.copy(), -1
    for index, token in zip(words[1:-1:2], words[2:-1:2], strict=True):
        if not (index.isdecimal() and len(index) < 10 and last < int(index) < len(row)):
            raise LineError(f"the index {index!r} is out of place. Indices rise from 0 to {len(row) - 1}.")
        last = int(index)
        row[last] = token
    return row


def _values(name: str, rows: list[list[str]], numbers: list[int], attributes: list[Attribute]) -> np.ndarray:
    values = np.empty((len(attributes), len(rows)))
    for j, (attribute, column) in enumerate(zip(attributes, zip(*rows, strict=True), strict=True)):
        if attribute.kind == "numeric" and "_" not in "".join(column):
            try:
                values[j] = list(map(float, column))
                continue
            except ValueError:
                pass  # a gap, quotes or a fault: the slower way tells them apart
        known = dict.fromkeys(column, 0.0)
        for token in known:
            try:
                known[token] = attribute.value(token)
            except LineError as error:
                raise InputError(f"{name}, line {numbers[column.index(token)]}: {error}") from None
        values[j] = list(map(known.__getitem__, column))
    return values


def _column(attribute: Attribute, values: np.ndarray) -> Column:
    if attribute.kind in ("numeric", "date"):
        return values
    codes = np.nan_to_num(values, nan=-1).astype(np.int64)
    return Text(codes, list(attribute.levels))[np.arange(len(codes))]  # without the levels that no row has
