"""Workbooks of Excel and LibreOffice."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np

from kernrec_core.data.frames import folded, text_of
from kernrec_core.data.reader import Cells, Reader, Verbatim
from kernrec_core.errors import InputError, listed, suggest
from kernrec_plugins.tables.formats.body import data_rows
from kernrec_plugins.tables.formats.header import Row, filled, find_header, opening_rows
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.limits import MAX_SHEET_CELLS
from kernrec_plugins.tables.reading.source import ARCHIVE_ERRORS, TableFile
from kernrec_plugins.tables.reading.text import Column, Text

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_INDEX_PARTS = "workbook.xml", "_rels/workbook.xml.rels"
_OLD_OFFICE, _ODS_PART = b"\xd0\xcf\x11\xe0", b"META-INF/manifest.xml"
# The address of a cell that has content. One that is merely formatted closes at once, with "/>".
_ADDRESS = rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>"""
# What follows the address of a formula, with its saved value if it has one.
_FORMULA = rb"\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<]*<[^<>]*>)\s*(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?"
_UNCALCULATED = "#CALC!"  # a spelling of a missing value
_ODS_TAG = rb'<table:(?:covered-)?table(?P<kind>-row|-cell|)(?=[ />])(?:[^>]*-repeated="(?P<n>\d+))?[^>]*'

Grid = list[list[Any]]


class XlsxReader(Reader):
    """One sheet of an xlsx, xls or ods workbook: the one named, or else the first with a sizeable table.

    Formulas give the values that Excel last saved. Errors such as #DIV/0! are missing, and so are formulas
    that were never calculated. Titles, units and totals are found as in delimited text.
    """

    suffixes = (".xlsx", ".xlsm", ".xls", ".ods")

    def recognises(self, source: TableFile) -> bool:
        return source.content.startswith((b"PK\x03\x04", _OLD_OFFICE))

    def read(self, source: TableFile, options: ReadOptions, verbatim: Verbatim) -> Cells:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            if _ODS_PART in source.content:
                _check_extent(source.name, _ods_addresses(source))  # all its sheets are laid out on opening
            with CalamineWorkbook.from_filelike(io.BytesIO(source.content)) as workbook:
                title, grid = _chosen_sheet(source, workbook, options.sheet)
        except InputError:
            raise
        except (CalamineError, KeyError, ElementTree.ParseError, *ARCHIVE_ERRORS) as error:
            raise InputError(
                f"{source.name} is not a readable workbook ({error}). Save it again as plain xlsx or CSV."
            ) from None
        header = find_header(source, opening_rows(_rows(grid, options.header or 1)), options.header, "row")
        as_written = verbatim(header.names)
        lines = [row.line for row in data_rows(source, _rows(grid, header.first_line), header, "row")]
        columns = []
        for j, name in enumerate(header.names):
            columns.append(column := _column([grid[line - 1][j] for line in lines], j in as_written))
            if isinstance(column, Text) and _UNCALCULATED in column.values:
                source.warnings.append(
                    f"Column {name or j + 1!r} has formulas that were never calculated, and were read as "
                    "missing. Open the workbook in a spreadsheet, recalculate it and save it."
                )
        return Cells(
            header.names,
            columns,
            place=lambda row: f"row {lines[row]} of sheet {title!r}",
            target=header.target,
            unusable=header.unusable,
        )


def _load(source: TableFile, workbook: "CalamineWorkbook", title: str) -> "CalamineSheet":
    if b"xl/workbook.xml" in source.content:
        _check_extent(f"{source.name}: the sheet {title!r}", _xlsx_addresses(source, title))
    return workbook.get_sheet_by_name(title, load_merged_cells=_ODS_PART not in source.content)


def _check_extent(sheet: str, addresses: Iterator[tuple[int, int]]) -> None:
    """calamine lays a sheet out in full, so that one far cell could exhaust memory. Look for it first."""
    rows = columns = 0
    for row, column in addresses:
        rows, columns = max(rows, row), max(columns, column)
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"{sheet} reaches row {rows:,} and column {columns:,}, but the limit is {MAX_SHEET_CELLS:,} "
            "cells. Delete any stray cell far from the table, or save the table as CSV."
        )


def _xlsx_parts(source: TableFile, title: str) -> tuple[ElementTree.Element, zipfile.Path]:
    """The description of the workbook, and the file of one sheet."""
    root = zipfile.Path(io.BytesIO(source.content))
    book, links = (ElementTree.fromstring((root / f"xl/{part}").read_bytes()) for part in _INDEX_PARTS)
    entry = {sheet.get("name"): sheet.attrib for sheet in book.iterfind(".//{*}sheet")}[title]
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    part = {link.get("Id"): link.get("Target", "") for link in links.iter()}[key]
    return book, root / (part[1:] if part.startswith("/") else f"xl/{part}")


def _xlsx_addresses(source: TableFile, title: str) -> Iterator[tuple[int, int]]:
    rest = b""
    with _xlsx_parts(source, title)[1].open("rb") as stream:
        while block := stream.read(2**22):
            if found := re.findall(_ADDRESS, rest + block):
                letters, numbers = map(set, zip(*found, strict=True))
                yield max(map(int, numbers)), max(map(_column_number, letters))
            rest = block[-1000:]


def _uncalculated(source: TableFile, title: str) -> list[tuple[int, int]]:
    """The row and column, from 0, of each formula in the columns where no formula has a result.

    A program that cannot calculate saves none, or saves 0 and asks the spreadsheet to calculate on opening.
    """
    book, part = _xlsx_parts(source, title)
    asks = any(calc.get("fullCalcOnLoad") in ("1", "true") for calc in book.iterfind("{*}calcPr"))
    text, no_result = part.read_bytes(), (None, b"", b"0") if asks else (None,)
    found = [m.groups() for m in re.finditer(_ADDRESS + _FORMULA, text)] if b"f>" in text else []
    calculated = {letters for letters, _, value in found if value not in no_result}
    return [(int(row) - 1, _column_number(at) - 1) for at, row, _ in found if at not in calculated]


def _ods_addresses(source: TableFile) -> Iterator[tuple[int, int]]:
    row = column = 0
    for tag in re.finditer(_ODS_TAG, zipfile.Path(io.BytesIO(source.content), "content.xml").read_bytes()):
        count = int(tag["n"] or 1)
        if tag["kind"] == b"-cell":
            column += count
            if b"value-type" in tag[0]:
                yield row, column
        else:
            row, column = row + count if tag["kind"] else 0, 0


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _chosen_sheet(source: TableFile, workbook: "CalamineWorkbook", wanted: str | None) -> tuple[str, Grid]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    if wanted is not None:
        by_number = {str(number): title for number, title in enumerate(titles, 1)}
        title = (by_number | {folded(title): title for title in titles}).get(folded(wanted))
        if title is None:
            raise InputError(f"{source.name} has no sheet {wanted!r} (--sheet). {suggest(wanted, titles)}")
    else:
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or titles
        sizes = {name: len(visible) > 1 and _table_rows(_load(source, workbook, name)) for name in visible}
        # Notes and summaries often come first, and are much shorter than the data.
        title = next((name for name, size in sizes.items() if size >= max(sizes.values()) / 4), None)
        if title is None:
            raise InputError(f"{source.name} is empty: it has no worksheet.")
        if others := [name for name in titles if name != title]:
            source.notes.append(f"Read the sheet {title!r}, and not {listed(others)} (--sheet).")
    sheet = _load(source, workbook, title)
    grid = sheet.to_python(skip_empty_area=False)
    for top, left in _uncalculated(source, title) if b"xl/workbook.xml" in source.content else ():
        if top < len(grid) and left < len(grid[0]):
            grid[top][left] = _UNCALCULATED
    # A value that is merged down over several rows belongs to each of them. calamine cannot tell that in ods.
    for (top, left), (bottom, right) in () if _ODS_PART in source.content else sheet.merged_cell_ranges:
        if left == right and bottom < len(grid) and left < len(grid[0]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
    margin = sheet.start[1] if sheet.start else 0
    return title, [row[margin:] for row in grid] if margin else grid


def _table_rows(sheet: "CalamineSheet") -> int:
    """How many rows have several cells, counting no further than any real table needs."""
    return sum(filled(map(str, row)) > 1 for row in sheet.to_python(nrows=200))


def _rows(grid: Grid, first: int) -> Iterator[Row]:
    for line in range(first, len(grid) + 1):
        cells = grid[line - 1]
        yield Row(line, line, [] if cells.count("") == len(cells) else list(map(_text, cells)))


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return cell.isoformat(" ") if isinstance(cell, datetime) else text_of(cell)


def _column(cells: list[Any], as_written: bool) -> Column:
    if as_written:
        return Text.of(list(map(_text, cells)))
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    texts = list(map(_text, cells))
    if any(isinstance(cell, str) and "," in cell for cell in cells):
        # Beside text with decimal commas, the true number 1.234 must not pass for a thousand.
        texts = [
            f"{text}0" if isinstance(cell, float) and text[-4:-3] == "." and "e" not in text else text
            for cell, text in zip(cells, texts, strict=True)
        ]
    return Text.of(texts)
