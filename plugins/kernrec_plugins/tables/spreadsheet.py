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


def write_csv(path: Path, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """Replace `path` with `csv_text` in UTF-8, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(csv_text(header, rows), encoding="utf-8", newline="")


def require_room(path: Path, n_rows: int) -> None:
    """Refuse more rows than the file can hold, before any work goes into them."""
    if path.suffix.lower() == ".xlsx" and n_rows > _MOST_SHEET_ROWS:
        raise InputError(f"{n_rows:,} rows are beyond the limits of an xlsx sheet. Write a CSV file.")


def write_xlsx(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Replace `path` with a workbook of one sheet, whole or not at all. Text stays text."""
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
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())


def _defused(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell
