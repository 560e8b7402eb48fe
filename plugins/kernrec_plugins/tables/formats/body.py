"""Pick the rows of data out of what follows the header, and refuse those that do not fit."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from kernrec_core.errors import InputError, shown
from kernrec_core.terminal import counted
from kernrec_plugins.tables.formats.header import Header, Row, extent, filled, is_comment
from kernrec_plugins.tables.reading.numbers import is_number
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import clean, is_missing_number

_SUMMARY = re.compile(r"(?i)(grand |sub)?totals?:?|(sum|summe|gesamt|mean|average):?")
_REMARK = re.compile(r": |^\(.*\)$|\w \w+ \w")
_MOST_FOOTERS = 10


def data_rows(source: TableFile, rows: Iterable[Row], header: Header, unit: str = "line") -> Iterator[Row]:
    """The rows of data, each with one cell for each column."""
    width = len(header.names)
    held: deque[Row] = deque()  # only the end of the file shows whether these are footers
    first_cells: set[str] = set()
    empty: list[int] = []
    repeats: list[int] = []
    comments: list[int] = []
    for row in rows:
        if not extent(row.cells):
            empty += [row.line] if len(row.cells) > 1 or source.is_new else []
        elif is_comment(row.cells, max(width, len(row.cells))):
            comments.append(row.line)
        elif clean(row.cells[0]) == header.names[0] and list(map(clean, row.cells[:width])) == header.names:
            repeats.append(row.line)
        else:
            held.append(row)
            if len(held) > _MOST_FOOTERS:
                if len(first_cells) < 1000:
                    first_cells.add(held[0].cells[0])
                yield _fitted(source, held.popleft(), width, unit)
    footers: deque[Row] = deque()
    while len(held) > 1 and _is_footer(held, first_cells, width):
        footers.appendleft(held.pop())
    for row in footers:
        text = next(cell for cell in row.cells if cell.strip())
        which = f"{unit} {row.line} ({shown(text)}), which looks like a total or a footer."
        if source.is_new and extent(row.cells) <= width <= len(row.cells):
            source.notes.append(f"Kept {which}")
            held.append(row)
        else:
            source.skipped(f"Skipped {which}")
    yield from (_fitted(source, row, width, unit) for row in held)
    empty = [line for line in empty if held and line < held[-1].line]
    for lines, what in ((empty, "empty row"), (repeats, "repeated header"), (comments, "# comment")):
        if lines:
            source.skipped(f"Skipped {counted(len(lines), what)}, first on {unit} {lines[0]}.")


def may_be_footer(cells: list[str]) -> bool:
    """Whether the last row of a file needs a closer look."""
    return filled(cells) < min(2, len(cells)) or _is_summary(cells)


def _is_summary(cells: list[str]) -> bool:
    label, *others = [cell for cell in map(clean, cells) if cell] or [""]
    return bool(_SUMMARY.fullmatch(label)) and all(is_number(c) or is_missing_number(c) for c in others)


def _is_footer(held: deque[Row], first_cells: set[str], width: int) -> bool:
    *earlier, last = held
    first = last.cells[0]
    recurs = first.strip() and (first in first_cells or any(row.cells[0] == first for row in earlier))
    words = [cell for cell in map(clean, last.cells) if cell]
    if width == 1 or recurs or not words or is_number(words[0]):
        return False
    if _is_summary(last.cells):
        return True
    # A row that was cut short must not pass for a remark: a remark reads like one, or stands apart.
    if len(words) == 1 and _REMARK.search(words[0]):
        return True
    for below, above in pairwise(reversed(held)):
        if len(below.cells) >= width and filled(below.cells) > 1:
            break
        if below.line > above.last_line + 1:
            return filled(last.cells) <= max(1, width // 2)
    return False


def _fitted(source: TableFile, row: Row, width: int, unit: str) -> Row:
    if len(row.cells) == width:
        return row
    if len(row.cells) > width >= extent(row.cells):
        return row._replace(cells=row.cells[:width])
    if len(row.cells) > width:
        way_out = "Put quotes around cells that hold the delimiter (decimal commas too), or remove the extra"
    else:
        way_out = "If the file is cut short, save it again; otherwise add the missing"
    raise InputError(
        f"{source.name}, {unit} {row.line}: {counted(len(row.cells), 'cell')}, but the table has "
        f"{counted(width, 'column')}. {way_out} cells. --delimiter and --header override what was guessed."
    )
