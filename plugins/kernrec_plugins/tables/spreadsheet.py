"""Write CSV that a spreadsheet shows as it is and never runs."""

import csv
import io
import os
import re
from collections.abc import Iterable
from itertools import chain

from kernrec_core.files import replacing

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# Signed numbers and bare signs are common class labels, and can call nothing.
_HARMLESS = re.compile(r"[+-]+|[+-](\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?", re.ASCII)


def csv_text(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """CSV in which text that would start a formula gets a leading apostrophe."""
    lines = []
    buffer = io.StringIO()
    # The csv module quotes a line break inside a cell only if it occurs in the line terminator.
    writer = csv.writer(buffer, lineterminator="\r\n")
    for row in chain([header], rows):
        writer.writerow(map(_defused, row))
        lines.append(buffer.getvalue().removesuffix("\r\n"))
        buffer.seek(0)
        buffer.truncate()
    return "\n".join(lines) + "\n"


def write_csv(
    path: str | os.PathLike[str], header: Iterable[object], rows: Iterable[Iterable[object]]
) -> None:
    """Replace `path` with `csv_text` in UTF-8, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(csv_text(header, rows), encoding="utf-8", newline="")


def _defused(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell
