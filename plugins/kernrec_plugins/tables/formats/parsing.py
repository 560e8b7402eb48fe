"""Let pandas parse rows of delimited text, as far as it cannot misread them."""

import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kernrec_plugins.tables.formats.dialect import Dialect
from kernrec_plugins.tables.formats.header import Row
from kernrec_plugins.tables.reading.numbers import Readings
from kernrec_plugins.tables.reading.source import Source
from kernrec_plugins.tables.reading.text import NUMERIC_GAPS, Column, LazyText, is_numeric_gap

_PLAIN = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_NUMBER_OR_BOOLEAN = re.compile(rf"(?i){_PLAIN.pattern}|true|false|[-+]?(inf|infinity|nan)")
# Older versions of pandas round the last digit wrongly unless asked not to; newer ones refuse the request.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 2**22, 2**17


@dataclass(frozen=True)
class Parser:
    """`numeric` holds the columns that pandas may parse as numbers. The core judges the others."""

    numeric: frozenset[int]
    wordy: frozenset[int]  # pandas will find that these are text, which is faster than being told so
    gaps: frozenset[str]
    decimal: str
    shown_decimal: str | None

    @classmethod
    def of(
        cls,
        source: Source,
        sample: list[Row],
        dialect: Dialect,
        decimal: str | None,
        width: int,
        verbatim: Collection[int],
    ) -> "Parser":
        """As the opening rows suggest."""
        plain, wordy = {}, set()
        # pandas prepares the spellings anew for each column. One that it is not told of is found later.
        gaps = set(NUMERIC_GAPS if width <= 30 else [""])
        for j in range(width):
            cells = dict.fromkeys(row.cells[j] for row in sample if j < len(row.cells))
            known = [cell for cell in cells if not is_numeric_gap(cell)]
            if not all(map(_PLAIN.fullmatch, known)):
                if not all(map(_NUMBER_OR_BOOLEAN.fullmatch, known)):
                    wordy.add(j)
            elif known and j not in verbatim:
                plain[j] = known
                gaps |= cells.keys() - known
        numbers = [cell for known in plain.values() for cell in known]
        readings = Readings.of(numbers[:: len(numbers) // 500 + 1])
        shown = next(iter(readings.votes)) if len(readings.votes) == 1 else None
        # Later rows may yet show that 1.234 is a thousand.
        suspects = {",": [], ";": [b",", b"."]}.get(dialect.delimiter, [b","])
        in_doubt = not shown and (bool(readings.votes) or any(mark in source.utf8 for mark in suspects))
        mark = decimal or shown or (None if in_doubt else ".")
        if mark is None or mark == dialect.delimiter:
            return cls(frozenset(), frozenset(wordy), frozenset(), ".", shown)
        return cls(frozenset(plain), frozenset(wordy), frozenset(gaps), mark, shown)

    def columns(
        self, text: bytes, start: int, dialect: Dialect, length: int, one_line_each: bool
    ) -> list[Column]:
        """The columns from an offset on. A row of more than `length` cells raises pandas' ParserError."""
        size = max(_BLOCK_BYTES, length * _BLOCK_BYTES_PER_COLUMN) if one_line_each else len(text)
        blocks = [self._block(block, dialect, length) for block in _blocks(text, start, size)]
        columns: list[Column] = []
        unsure = set()
        for j, parts in enumerate(zip(*blocks, strict=True)):
            inferred = j in self.numeric or j in self.wordy
            if j in self.numeric and all(part.dtype.kind in "iuf" for part in parts):
                columns.append(np.concatenate([part.to_numpy() for part in parts], dtype=np.float64))
            elif not inferred or all(pd.api.types.infer_dtype(part) == "string" for part in parts):
                columns.append(LazyText((pd.concat(parts) if len(parts) > 1 else parts[0]).array))
            else:  # words in one block and numbers in another, booleans, or huge integers
                unsure.add(j)
        if unsure:
            as_text = replace(self, numeric=self.numeric - unsure, wordy=self.wordy - unsure)
            return as_text.columns(text, start, dialect, length, one_line_each)
        return columns

    def _block(self, block: bytes, dialect: Dialect, length: int) -> list[pd.Series]:
        quote = dialect.quote.encode()
        frame = pd.read_csv(
            io.BytesIO(block),
            sep=r"\s+" if dialect.delimiter == " " else dialect.delimiter,
            quotechar=dialect.quote,
            skipinitialspace=quote in block and b" " + quote in block,
            header=None,
            decimal=self.decimal,
            dtype={j: "str" for j in range(length) if j not in self.numeric and j not in self.wordy},
            keep_default_na=False,
            na_values=dict.fromkeys(self.numeric, self.gaps),
            skip_blank_lines=False,
            low_memory=False,  # in blocks of its own, pandas misses a long row at the start of one
            **_EXACT,
        )
        if frame.shape[1] != length:
            raise pd.errors.ParserError("The first row of a block has another length.")
        return [column for _, column in frame.items()]


def _blocks(text: bytes, start: int, size: int) -> Iterator[bytes]:
    while start < len(text):
        end = text.find(b"\n", start + size) + 1 or len(text)
        yield text[start:end]
        start = end
