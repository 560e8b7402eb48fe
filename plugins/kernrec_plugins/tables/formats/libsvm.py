"""The sparse text format of LIBSVM and SVMlight."""

import io
import re
from array import array
from collections.abc import Iterator

import numpy as np

from kernrec_core.data.reader import Cells, Reader, Verbatim
from kernrec_core.errors import InputError, shown
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading import limits
from kernrec_plugins.tables.reading.numbers import number
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import Column, Text, as_text
from kernrec_plugins.tables.sparse import SparseCells

_PAIR = re.compile(r"(?:^|\s)\d+:[-+.\d]")
_ROW = re.compile(r"(?:[^\s:]++(?:\s++|$))?(?:(?:\d++|qid):[^\s:,;]++(?:\s++|$))*+")


class LibsvmReader(Reader):
    """Lines of `label index:value ...`, in which an omitted value is 0.

    Columns are called `x` and their index, and the target `label`. Comments and `qid` are ignored.
    """

    suffixes = (".libsvm", ".svm", ".svmlight")

    def recognises(self, source: TableFile) -> bool:
        # A long line outlasts the opening, which may then end anywhere in a pair.
        opening = source.opening[:10_000] + source.opening[10_000:].rstrip("0123456789:qid")
        lines = [line for text in opening.split("\n", 50)[:50] if (line := text.partition("#")[0].strip())]
        # A column of times of day, under its name, has the same shape; but 09:05 is no pair.
        paired = [line for line in lines if _PAIR.search(line) and _ROW.fullmatch(line)]
        are_times = all(re.fullmatch(r"(\S+\s+)?\d\d?:[0-5]\d", line) for line in paired)
        if are_times and source.suffix not in self.suffixes:
            return False
        return len(paired) > len(lines) / 4 and bool(_ROW.fullmatch(lines[0]))

    def read(self, source: TableFile, options: ReadOptions, verbatim: Verbatim) -> Cells:
        limits.check_shape(source.name, source.n_line_ends, 0)
        labels, lines, ends, indices, values = [], [], [0], array("q"), array("d")
        for line, label, row in _rows(source):
            labels.append(label)
            lines.append(line)
            indices.extend(row)
            values.extend(row.values())
            ends.append(len(values))
        used = np.unique(indices)
        if len(used) and used[-1] < limits.MAX_COLUMNS:
            used = np.arange(min(used[0], 1), used[-1] + 1)  # with the columns that hold only zeros
        limits.check_shape(source.name, 0, len(used))
        names = [*(f"x{index}" for index in used), "label"]
        as_written, classes = {*verbatim(names), len(used)}, _one_spelling_each(source, Text.of(labels))

        def column(j: int, numbers: np.ndarray) -> Column:
            return classes if j == len(used) else as_text(numbers) if j in as_written else numbers

        rows = values, np.searchsorted(used, indices), ends
        is_multi_label = sum("," in label for label in labels if label) > 1  # once is more likely a slip
        return Cells(
            names,
            SparseCells(rows, len(names), column, coded=as_written),
            place=lambda row: f"line {lines[row]}",
            sparse=True,
            decimal=".",
            labels=[len(used)] if is_multi_label else [],
        )


def _rows(source: TableFile) -> Iterator[tuple[int, str | None, dict[int, float]]]:
    for line, raw in enumerate(io.BytesIO(source.utf8), 1):
        words = raw.partition(b"#")[0].decode().split(None, limits.MAX_COLUMNS + 2)
        if not words:
            continue
        limits.check_shape(source.name, 0, len(words) - 2)
        label = None if ":" in words[0] else words.pop(0)
        row: dict[int, float] = {}
        for word in words:
            index, _, value = word.partition(":")
            if index == "qid":
                continue
            try:
                if not index.isdecimal() or len(index) > 15 or int(index) in row or "_" in value:
                    raise ValueError
                row[int(index)] = np.nan if value == "?" else float(value)
            except ValueError:
                raise InputError(
                    f"{source.name}, line {line}: {shown(word)} is not a new index and a number, "
                    "as in 3:0.5. Correct it; if the file is not in LIBSVM's format, give --format."
                ) from None
        yield line, label, row


def _one_spelling_each(source: TableFile, labels: Text) -> Text:
    """LIBSVM reads labels as numbers, so +1, 1 and 1.0 are one class."""
    first: dict[float | str, str] = {}
    keys = [
        label if np.isnan(value := number(label, ".")) or "," in label else value for label in labels.values
    ]
    merged = labels.renamed(list(map(first.setdefault, keys, labels.values)))
    if merged is not labels:
        source.notes.append("Labels that are equal as numbers, such as +1 and 1.0, were read as one class.")
    return merged
