"""Weka's ARFF."""

import io
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from kernrec_core.data.reader import Cells, Reader, Verbatim
from kernrec_core.errors import InputError
from kernrec_core.terminal import counted
from kernrec_plugins.tables.formats.arff_syntax import Attribute, LineError, tokens
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.limits import MAX_LINE_BYTES, check_shape
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import Column, Text
from kernrec_plugins.tables.sparse import SparseCells

_DECLARATION = r"(?im)^[ \t]*+@(?:relation|attribute)[ \t]"


class ArffReader(Reader):
    """ARFF as Weka reads it: dense and sparse rows; numeric, nominal, string and date attributes.

    Types are taken as declared. `?` is missing and `'?'` is a value. What a sparse row omits is 0, the first
    declared level, or for a string or a date missing. Row weights are reported and not used.
    """

    suffixes = (".arff",)

    def recognises(self, source: TableFile) -> bool:
        is_commented = source.suffix in self.suffixes and source.opening.lstrip().startswith(("%", "@"))
        return is_commented or len(re.findall(_DECLARATION, source.opening)) > 1

    def read(self, source: TableFile, options: ReadOptions, verbatim: Verbatim) -> Cells:
        lines = _Lines(source)
        try:
            relation, attributes = _header(source.name, lines)
            names = [attribute.name for attribute in attributes]
            check_shape(source.name, n_rows := source.n_line_ends - len(names), 0)
            check_shape(source.name, n_rows - source.utf8.count(b"{"), len(names))  # the dense rows
            declared = {
                j for j, attribute in enumerate(attributes) if attribute.kind in ("nominal", "string")
            }
            unknown = {j for j, a in enumerate(attributes) if a.kind != "numeric" and not a.levels}
            for j in set(verbatim(names)) - declared:
                attributes[j] = Attribute(names[j], "string", {"0": 0})
            rows, numbers = _body(source, lines, attributes)
        except LineError as error:
            raise InputError(f"{source.name}, line {lines.number}: {error}") from None
        coded = [j for j, a in enumerate(attributes) if a.kind != "numeric" and list(a.levels) != ["0", "1"]]
        return Cells(
            names,
            SparseCells(rows, len(names), lambda j, values: _column(attributes[j], values), coded, unknown),
            place=lambda row: f"line {numbers[row]}",
            declared=declared,
            dates={j for j, attribute in enumerate(attributes) if attribute.kind == "date"},
            decimal=".",
            labels=_meka_labels(source, relation, len(names)),
        )


def _meka_labels(source: TableFile, relation: str, width: int) -> range:
    """MEKA's `@relation 'name: -C 6'` makes the first six columns labels, and `-C -6` the last six."""
    name, _, filters = relation.partition("-weka.filters.")  # Weka appends them, with options of their own
    stated = re.search(r":(?:.*?\s)?-[Cc]\s+(-?\d{1,9})\b", name)
    if (count := int(stated[1]) if stated else 0) and ".attribute." in filters:
        source.warnings.append(
            f"The name of the relation gives the labels as -C {count}, but a Weka filter has since worked on "
            "the columns. If it moved or removed labels, give --labels or --target."
        )
    return range(width)[:count] if count >= 0 else range(width)[count:]


class _Lines:
    """The tokens of each line that has any, from the first declaration on. `number` is the latest line's."""

    def __init__(self, source: TableFile) -> None:
        first = re.search(_DECLARATION.encode(), source.utf8)
        self._stream = io.BytesIO(source.utf8)
        preamble = self._stream.read(first.start() if first else 0)
        self.number = preamble.count(b"\n")
        if re.search(rb"(?m)^[ \t]*+[^%\s]", preamble):
            source.notes.append(f"The text above line {self.number + 1} was taken as a comment.")

    def __iter__(self) -> Iterator[list[str]]:
        for line in self._stream:
            self.number += 1
            if len(line) > MAX_LINE_BYTES:
                raise LineError(
                    f"it is longer than {MAX_LINE_BYTES // 2**20} MiB, the limit. Keep fewer columns."
                )
            if words := tokens(line.decode()):
                yield words


def _header(name: str, lines: _Lines) -> tuple[str, list[Attribute]]:
    relation, attributes = "", list[Attribute]()
    for keyword, *words in lines:
        if keyword.lower() == "@attribute":
            attributes.append(Attribute.declared(words))
            check_shape(name, 0, len(attributes))
        elif keyword.lower() == "@data" and attributes:
            if words:
                raise LineError("values follow @data on its own line. Move them to the next.")
            return relation, attributes
        elif keyword.lower() == "@relation":
            relation = " ".join(words)
        else:
            raise LineError(f"expected @attribute lines and then @data, but found {keyword[:40]!r}.")
    raise InputError(f"{name} has no @data line, so it has no rows. It may be cut short: save it again.")


def _body(
    source: TableFile, lines: _Lines, attributes: list[Attribute]
) -> tuple[tuple[Any, Any, Any], list[int]]:
    """The rows as `SparseCells` takes them, and the line of each."""
    values, indices, ends, numbers, weighted = array("d"), array("i"), [0], [], []
    every = array("i", range(len(attributes)))
    for words in lines:
        if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
            if Attribute("weight", "numeric").value(words[-2]) != 1:
                weighted.append(lines.number)
            del words[-3:]
        if words[0] == "{":
            indices.extend(filled := _sparse_indices(words, len(attributes)))
            values.extend(attributes[j].value(token) for j, token in zip(filled, words[2::2], strict=False))
        else:
            indices.extend(every)
            values.fromlist(_dense_row(words, attributes))
        ends.append(len(values))
        numbers.append(lines.number)
    if not numbers:
        raise InputError(f"{source.name} has no rows after @data. Add one line for each example.")
    if weighted:
        source.warnings.append(
            f"Row weights are not used: every row counts once ({len(weighted):,} have a weight other "
            f"than 1, first on line {weighted[0]}). Repeat a row to make it count more."
        )
    return (values, indices, ends), numbers


def _dense_row(words: list[str], attributes: list[Attribute]) -> list[float]:
    if len(words) != (width := len(attributes)):
        hint = (
            "Quote values that hold spaces or commas."
            if len(words) > width
            else "Write ? for each missing value."
        )
        raise LineError(f"{counted(len(words), 'value')}, but {width} attributes are declared. {hint}")
    return list(map(Attribute.value, attributes, words))


def _sparse_indices(words: list[str], width: int) -> list[int]:
    if words[-1] != "}" or len(words) % 2:
        raise LineError("a sparse row is pairs of index and value in braces, as in {0 5.1, 3 oak}.")
    filled = [-1]
    for index in words[1:-1:2]:
        if not (index.isdecimal() and len(index) < 10 and filled[-1] < int(index) < width):
            raise LineError(f"the index {index!r} is out of place. Indices rise from 0 to {width - 1}.")
        filled.append(int(index))
    return filled[1:]


def _column(attribute: Attribute, values: np.ndarray) -> Column:
    if attribute.kind in ("numeric", "date"):
        return values
    codes = np.nan_to_num(values, nan=-1).astype(np.int64)
    return Text(codes, list(attribute.levels))[np.arange(len(codes))]  # without the levels that no row has
