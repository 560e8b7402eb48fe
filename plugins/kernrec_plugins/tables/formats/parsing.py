"""Let pandas parse rows of delimited text, as far as it cannot misread them."""

import io
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from kernrec_plugins.tables.formats.dialect import Dialect
from kernrec_plugins.tables.formats.header import Row
from kernrec_plugins.tables.reading.numbers import LIST, Readings
from kernrec_plugins.tables.reading.text import PLAINLY_MISSING, Column, LazyText, is_missing_number

_PLAIN = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
# Older versions of pandas round the last digit wrongly unless asked not to; newer ones refuse the request.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 2**22, 2**17

Numeric = dict[int, set[str]]
"""For each column that opens with bare numbers, the spellings of a missing value among them."""


def survey(sample: list[Row], width: int, verbatim: Collection[int]) -> tuple[Numeric, set[int], list[str]]:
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


def parse(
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
        return parse(text, start, dialect, length, numeric, wordy - unsure, decimal)
    return [
        np.concatenate([part.to_numpy() for part in parts], dtype=np.float64)
        if j in numeric
        else LazyText(pd.concat(parts).array)
        for j, parts in enumerate(zip(*blocks, strict=True))
    ]


def _places(text: bytes, begin: int, end: int, mark: bytes) -> np.ndarray:
    end = text.rfind(mark, begin, end) + 1
    return begin + np.flatnonzero(np.frombuffer(text, np.uint8)[begin:end] == mark[0])
