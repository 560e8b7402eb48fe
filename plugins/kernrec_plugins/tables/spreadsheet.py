"""Write tables that a spreadsheet shows as they are and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

from kernrec_core.errors import InputError
from kernrec_core.files import replacing

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# Signed numbers and bare signs are common class labels, and can call nothing.
_HARMLESS = re.compile(r"[+-]+|[+-](\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?", re.ASCII)
_MOST_SHEET_ROWS = 2**20 - 1  # below the header


def csv_text(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """CSV in which text that would start a formula gets a leading apostrophe."""
    lines: list[str] = []
    # The csv module quotes a line break inside a cell only if it occurs in the line terminator.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerows(map(_defused, row) for row in chain([header], rows))
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def is_workbook(path: Path) -> bool:
    """Whether `write_table` would write xlsx, and not CSV."""
    return path.suffix.lower() == ".xlsx"


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Replace `path` with a workbook, or with `csv_text` in UTF-8, whole or not at all."""
    content = _workbook(header, rows) if is_workbook(path) else csv_text(header, rows).encode()
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def require_room(path: Path, n_rows: int) -> None:
    """Refuse more rows than the file can hold, before any work goes into them."""
    if is_workbook(path) and n_rows > _MOST_SHEET_ROWS:
        raise InputError(f"{n_rows:,} rows are beyond the limits of an xlsx sheet. Write a CSV file.")


def _workbook(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """It has one sheet. Text stays text."""
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, Worksheet.write_string)  # by default, "=1" and "{=1}" become formulas
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([header], rows)):
            if sheet.write_row(number, 0, row):  # it returns a code, and would lose the cells in silence
                raise InputError(
                    f"Row {number + 1:,} is beyond the limits of an xlsx sheet. Write a CSV file."
                )
        sheet.autofit()
    return content.getvalue()


def _defused(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell
