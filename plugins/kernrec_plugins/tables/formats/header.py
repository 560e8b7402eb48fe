"""Find the names and the first row of data among the opening rows of text or of a worksheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from kernrec_core.errors import InputError
from kernrec_plugins.tables.reading.dates import is_date
from kernrec_plugins.tables.reading.numbers import is_number, number
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import clean, is_missing_number

_TARGET_NAMES = {"class", "label", "target", "outcome", "category", "species", "diagnosis"}
_ORANGE_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "t", "time"}
_ORANGE_ROLES = {key: role for role in ("class", "meta", "ignore", "weight") for key in (role, role[0])}
_COMMENT = re.compile(r"#(\s|#)")
_JUDGED_COLUMNS = 60
_SAMPLE_ROWS, _FEWEST_ROWS, _SAMPLE_CELLS = 120, 12, 10_000


class Row(NamedTuple):
    """A row's cells, and the first and last line that it takes, from 1."""

    line: int
    last_line: int
    cells: list[str]


@dataclass(frozen=True)
class Header:
    """The columns' names (empty where there is none) and the line on which the data start."""

    names: list[str]
    first_line: int
    target: int | None = None
    unusable: dict[int, str] = field(default_factory=dict)


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not blank."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return end


def filled(cells: Iterable[str]) -> int:
    """The number of cells that are not blank."""
    return sum(map(bool, map(str.strip, cells)))


def opening_rows(rows: Iterable[Row]) -> list[Row]:
    """Enough rows to judge by, cleaned, without the empty ones."""
    sample, n_rows, n_cells = [], 0.0, 0
    for row in rows:
        if extent(row.cells):
            sample.append(row._replace(cells=list(map(clean, row.cells))))
            n_rows += 0.1 if row.cells[0].startswith("#") else 1  # comments say little
            n_cells += len(row.cells)
            if n_rows >= _SAMPLE_ROWS or (n_cells > _SAMPLE_CELLS and n_rows >= _FEWEST_ROWS):
                break
    return sample


def is_comment(cells: Sequence[str], width: int) -> bool:
    """Whether a row is a # comment. A full row may also start with #N/A, #1 or a colour."""
    return cells[0].startswith("#") and (len(cells) != width or bool(_COMMENT.match(cells[0])))


def usual_length(rows: Sequence[Row]) -> int:
    """The commonest number of cells. Later rows count for more, since titles come first."""
    weights: Counter[int] = Counter()
    for weight, row in enumerate([row for row in rows if not row.cells[0].startswith("#")] or rows, 1):
        weights[len(row.cells)] += weight
    return max(weights, key=weights.__getitem__)


def find_header(source: TableFile, sample: list[Row], line: int | None, unit: str = "line") -> Header:
    """Judge `sample`, which starts at `line` if the user gave one; 0 means that there are no names."""
    if not sample:
        if line:
            raise InputError(f"{source.name} has nothing on or after {unit} {line}. Check --header.")
        raise InputError(f"{source.name} is empty. Give a table with one row for each example.")
    length = usual_length(sample)
    rows = [row for row in sample if not is_comment(row.cells, length)] or sample
    names: list[str] | None
    if header := _orange_header(source, sample, unit):
        return header
    if line is None and source.header_line:
        line = source.header_line([row.cells for row in sample[:2]])
    if line:
        names = _uncommented(sample[0].cells) if is_comment(sample[0].cells, length) else sample[0].cells
        body = [row for row in rows if row.line > sample[0].line]
    else:
        names, body = _guess(source, sample, rows, length, unit, has_names=line is None)
    if not body:
        raise InputError(
            f"{source.name} has column names but no rows of data. Add one row for each example, "
            "or give --header 0 if the first row is data."
        )
    widest = max((extent(row.cells) for row in body if len(row.cells) == length), default=0)
    if names is None:
        return Header([""] * (widest or length), body[0].line)
    usual_rows = [row for row in body if len(row.cells) == length]
    if len(names) == widest - 1 and _lacks_first_name(usual_rows, source):
        source.notes.append(
            "There is one name too few. The first column was taken to have none, as R writes it."
        )
        names = ["", *names]
    return Header(names[: max(extent(names), widest)], body[0].line)


def _orange_header(source: TableFile, sample: list[Row], unit: str) -> Header | None:
    """Orange puts a row of types and a row of roles, which may be empty, under the names."""
    below = {row.line - sample[0].line: row.cells for row in sample[:3]}
    kinds, roles = below.get(1, []), below.get(2, [])
    if not (
        (body := [row for row in sample[:4] if row.line > sample[0].line + 2])
        and _ORANGE_TYPES.intersection(kinds)
        and all(kind in _ORANGE_TYPES or " " in kind or not kind for kind in kinds)
        and all(role in _ORANGE_ROLES or "=" in role for role in " ".join(roles).split())
        and not any(row.cells[0] == kinds[0] and row.cells[-1] == kinds[-1] for row in sample[3:])
    ):
        return None
    source.notes.append(f"The two {unit}s under the names were read as Orange's types and roles.")
    marked = {j: _ORANGE_ROLES.get(role.partition(" ")[0]) for j, role in enumerate(roles)}
    unusable = {j: f"marked as {role}" for j, role in marked.items() if role not in (None, "class")}
    target = next((j for j, role in marked.items() if role == "class"), None)
    return Header(sample[0].cells, body[0].line, target, unusable)


def _guess(
    source: TableFile, sample: list[Row], rows: list[Row], length: int, unit: str, has_names: bool
) -> tuple[list[str] | None, list[Row]]:
    profile = _Profile([row.cells for row in rows if len(row.cells) == length] or [rows[0].cells])
    wide = [k for k, row in enumerate(rows) if filled(row.cells) >= min(2, profile.filled)] or [0]
    at = _names_row(rows, wide, profile) if has_names else None
    if at is None:
        start = next((k for k in wide if not profile.is_title(rows[k].cells)), wide[0])
        comments = [row for row in sample if row.line < rows[start].line and row.cells[0].startswith("#")]
        names = _uncommented(comments[-1].cells) if comments and has_names else []
        if len(names) == length and not profile.is_data(names):  # as numpy.savetxt writes them
            return names, rows[start:]
        if start:
            source.skipped(f"Skipped the text above {unit} {rows[start].line}.")
        if has_names:
            source.notes.append(
                f"The first {unit} looks like data, so the columns are called column1, column2... (--header)."
            )
        return None, rows[start:]
    names, body = rows[at].cells, rows[at + 1 :]
    if profile.is_data(names):
        source.notes.append(f"Although it could be data, {unit} {rows[at].line} gave the names (--header 0).")
    if at:
        source.skipped(f"The names are on {unit} {rows[at].line}; what is above was skipped (--header).")
        above = rows[at - 1]
        is_adjacent = above.last_line + 1 == rows[at].line
        if is_adjacent and len(above.cells) == len(names) and filled(above.cells) > 1:
            names = [name or upper for name, upper in zip(names, above.cells, strict=True)]  # merged cells
    while len(body) > 2 and body[0].line < rows[at].last_line + 3 and profile.is_units(body[0].cells):
        source.skipped(f"Skipped {unit} {body.pop(0).line}, which looks like units or more names.")
    return names, body


def _names_row(rows: list[Row], wide: list[int], profile: "_Profile") -> int | None:
    """The position of the fullest row of words above the first full row of data."""
    candidates = []
    for k in wide:
        cells = rows[k].cells
        if not profile.is_data(cells):
            candidates.append(k)
        elif filled(cells) + (not cells[0]) >= profile.filled:  # row labels have no name
            has_rival = any(filled(rows[c].cells) >= filled(cells) - 1 for c in candidates)
            if not has_rival and profile.could_be_names(cells):
                return k
            break

    last_words = max((k for k in candidates if profile.is_units(rows[k].cells)), default=0)

    def score(k: int) -> tuple[bool, int, bool]:
        cells = rows[k].cells
        # Between the names and the data stand at most a row or two of units, and no empty row.
        leads_to_data = rows[last_words].line - rows[k].last_line <= min(last_words - k, 2) or k >= last_words
        fits = extent(cells) <= profile.length and len(cells) >= profile.extent - 1
        return fits, min(len(set(cells) - {""}), profile.extent), leads_to_data

    best = max(candidates, key=score, default=None)
    return None if best is None or filled(rows[best].cells) <= profile.filled / 2 else best


class _Profile:
    """What the cells of each column usually are."""

    def __init__(self, rows: list[list[str]]) -> None:
        later = rows[len(rows) // 2 :]
        self.length = len(rows[-1])
        self.filled = median_high(map(filled, later))
        self.extent = max(map(extent, later))
        self.numeric: list[int] = []
        self.categories: dict[int, Counter[str]] = {}
        self._later = later
        for j in [*range(self.length)[:_JUDGED_COLUMNS], *range(self.length)[_JUDGED_COLUMNS:][-5:]]:
            known = [row[j] for row in later[-12:] if not is_missing_number(row[j])]
            counts = Counter(row[j] for row in rows if row[j])
            if known and sum(map(_is_value, known)) > len(known) / 2:
                self.numeric.append(j)
            elif len(counts) <= 1 + counts.total() / 2:
                self.categories[j] = counts

    def _votes(self, cells: list[str]) -> tuple[int, int, int, int]:
        """Numbers and words where numbers belong; categories that other rows have, and that none has."""
        known = [cells[j] for j in self.numeric if j < len(cells) and not is_missing_number(cells[j])]
        numbers = sum(map(_is_value, known))
        seen = [counts[cells[j]] > 1 for j, counts in self.categories.items() if j < len(cells) and cells[j]]
        return numbers, len(known) - numbers, sum(seen), len(seen) - sum(seen)

    def is_data(self, cells: list[str]) -> bool:
        numbers, words, seen, unseen = self._votes(cells)
        if words:
            return numbers + seen > words + unseen and numbers > 0 and (seen > 0 or not unseen)
        return numbers > 0 or seen > unseen

    def is_units(self, cells: list[str]) -> bool:
        numbers, words, seen, _ = self._votes(cells)
        if set(cells) - {""} == {"-"}:
            return True
        return words > 0 and not numbers and not seen and (words > 1 or bool(self.categories))

    def is_title(self, cells: list[str]) -> bool:
        return filled(cells) < self.filled and not self.is_data(cells)

    def could_be_names(self, cells: list[str]) -> bool:
        """Whether a row that passes for data is names after all: years, wavelengths, or 0, 1, 2."""
        _, words, seen, unseen = self._votes(cells)
        if len(set(cells) - {""}) < filled(cells):
            return False
        lone = [cells[j] for j, counts in self.categories.items() if j < len(cells) and counts[cells[j]] == 1]
        if words == 0 and any(cell.lower() in _TARGET_NAMES for cell in lone):
            return True
        values = {j: number(cells[j], ".") for j in self.numeric if j < len(cells) and is_number(cells[j])}
        if not values:
            return unseen > 0 and len(self._later) > 5
        steps = [after - before for before, after in pairwise(values.values())]
        steps = steps[: _JUDGED_COLUMNS - 2]  # without the leap to the last columns
        if seen or not steps or not (min(steps) > 0 or max(steps) < 0) or len(self._later) < 3:
            return False
        strange = sum(self._is_strange(cells[j], j) for j in values)
        if unseen or words:
            return len(values) > 4 or strange > len(values) / 2
        first = next(iter(values.values()))
        return set(steps) == {1} and first in (0, 1) and (strange > 0 or (first == 0 and len(values) > 4))

    def _is_strange(self, cell: str, j: int) -> bool:
        """Whether a number is whole among fractions, or lies far outside its column."""
        column = [row[j] for row in self._later if is_number(row[j])]
        if cell.isdigit() and not any(other.lstrip("-").isdigit() for other in column):
            return True
        values = [number(other, ".") for other in column]
        low, high = min(values, default=0), max(values, default=0)
        return not low - (high - low) / 2 <= number(cell, ".") <= high + (high - low) / 2


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _uncommented(cells: list[str]) -> list[str]:
    first = re.sub(r"^#+(\s+(?!of )|$)", "", cells[0])
    return [first, *cells[1:]] if first else cells[1:]


def _lacks_first_name(rows: list[Row], source: TableFile) -> bool:
    """R's write.table names no first column. But decimal commas between commas add cells too."""
    columns = list(zip(*(row.cells for row in rows), strict=False))
    counting = tuple(map(str, range(len(rows) + 1)))
    are_whole = [all(cell.lstrip("-").isdecimal() for cell in column) for column in columns]
    may_be_split = "," in source.opening and any(map(all, pairwise(are_whole)))
    is_quoted = all(line.startswith('"') for line in source.opening.split("\n", 2)[:2])
    return not may_be_split or is_quoted or columns[0] in (counting[1:], counting[:-1])
