"""Decide whether a column holds numbers, dates or categories, and convert it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from kernrec_core.errors import listed, shown
from kernrec_core.terminal import counted
from kernrec_plugins.tables.reading import dates
from kernrec_plugins.tables.reading.numbers import LIST, Readings, currencies, is_number, shared_unit
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.text import (
    NULLS,
    Column,
    Text,
    as_text,
    is_missing_number,
    missing_note,
    nulls_are_missing,
)

# A column with more different numbers than this is a measurement, even if words occur in it.
_FEW_NUMBERS = 12
_FEW_WORDS = 5
_SAMPLED_VALUES = 60
_BOUNDS = tuple("<>≤≥")
_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass
class ColumnType:
    """How a column was read, so that another file can be read likewise.

    kind: numeric, date, categorical or text. unit: what follows each number, or else its currency sign.
    words: text that stood among its numbers and became missing.
    """

    kind: str
    unit: str = ""
    words: list[str] = field(default_factory=list)


class Converter:
    """Converts a sheet's columns. A column that leaves its decimal mark or date order open takes the
    one that the other columns show, and failing that `decimal` or `date_order`, which a model remembers.
    """

    def __init__(self, sheet: Sheet, decimal: str | None = None, date_order: str | None = None) -> None:
        self.sheet, self.options = sheet, sheet.options
        self.notes, self.warnings = sheet.source.notes, sheet.source.warnings
        self.decimal = self.options.decimal or decimal
        self.date_order = self.options.date_order or date_order
        self.types: dict[int, ColumnType] = {}
        self._columns: dict[int, Column] = {}
        self._readings: dict[int, Readings] = {}
        self._like_lists: list[int] = []
        self._days: dict[int, dict[str, np.ndarray]] = {}

    def guess(self, j: int, column: Column) -> None:
        """Add a column with the type that its cells suggest."""
        self.add(j, column, ColumnType("categorical"))
        if not isinstance(column, Text):
            self.types[j] = ColumnType("date" if j in self.sheet.cells.dates else "numeric")
        elif j in self.sheet.cells.declared or self._takes_numbers(j, column):
            pass
        elif self.options.guess and _mostly_dates(column):
            self.add(j, column, ColumnType("date"))
        elif self.options.guess and (nulls := listed(sorted(NULLS.intersection(column.values)))):
            how = "a category, like the codes beside it (--missing)"
            if nulls_are_missing(column.values):
                self._columns[j], how = column.without(NULLS.__contains__), "missing (--categorical)"
            self.notes.append(f"In column {self.sheet.names[j]!r}, {nulls} was read as {how}.")

    def add(self, j: int, column: Column, type_: ColumnType) -> None:
        """Add a column whose type is known."""
        if isinstance(column, Text) and type_.kind in ("numeric", "date"):
            column = column.without(lambda value: is_missing_number(value) or value in type_.words)
            if type_.kind == "date":
                self._days[j] = self._by_order(column.values)
            else:
                self._readings[j] = Readings.of(_bare(column.values, type_.unit))
        self._columns[j], self.types[j] = column, type_

    def convert(self, strict: Iterable[int] = ()) -> dict[int, Column]:
        """The columns that were added. Those in `strict` must mostly hold what their type says."""
        strict = set(strict)
        self._restore_lists()
        marks = {mark for readings in self._readings.values() for mark in readings.votes}
        orders = {next(iter(by_order)) for by_order in self._days.values() if len(by_order) == 1} - {""}
        converted = dict(self._columns)
        with_comma = self.sheet.cells.decimal == ","
        for j, column in self._columns.items():
            if isinstance(column, Text) and j in self._readings:
                mark = self._mark(j, column, marks)
                with_comma |= mark == ","
                converted[j] = self._spread(j, column, numbers := self._numbers(j, mark), j in strict)
                self._point_out_signs(j, list(compress(column.values, abs(numbers) > 0)))
            elif isinstance(column, Text) and j in self._days:
                converted[j] = self._spread(j, column, days := self._dates(j, column, orders), j in strict)
                for k, risk in dates.possible_misreadings(column.values, days):
                    self.warnings.append(f"Column {self.sheet.names[j]!r}: {shown(column.values[k])} {risk}")
        if len(orders) > 1:  # no one order can be remembered for all columns
            self.date_order = None
        if with_comma:
            self.decimal = ","
            if not self.options.decimal:
                self.notes.append("Numbers were read with a decimal comma: 1,5 is 1.5 (--decimal).")
        for j, column in converted.items():
            if not isinstance(column, Text) and (infinite := np.isinf(column)).any():
                advice = f"Replace it with a number, or mark it missing with --missing={column[infinite][0]}."
                raise self.sheet.fault(int(infinite.argmax()), j, f"the value is infinite. {advice}")
        return converted

    def _restore_lists(self) -> None:
        """Ticked boxes, as in `1,3`, are categories where the comma cannot be the file's decimal mark."""
        if not self._like_lists:
            return
        marks = {m for j, other in self._readings.items() if j not in self._like_lists for m in other.votes}
        if any((column % 1 > 0).any() for column in self._columns.values() if not isinstance(column, Text)):
            marks.add(self.sheet.cells.decimal or "")
        for j in self._like_lists:
            name, values = self.sheet.names[j], as_text(self._columns[j]).values
            is_usual = self.sheet.cells.usual_decimal == "," and not any(v.endswith(",10") for v in values)
            if "." in marks or np.isnan(self._readings[j].comma).any():
                self.types[j] = ColumnType("categorical")
                self.notes.append(f"Column {name!r} holds lists such as 1,3, read as categories (--numeric).")
                del self._readings[j]
            elif not ("," in marks or is_usual):
                self.warnings.append(
                    f"In column {name!r}, cells such as 1,3 were read as numbers with a decimal comma. If "
                    "they are lists, give --categorical; if not, --decimal comma."
                )

    def _takes_numbers(self, j: int, column: Text) -> bool:
        sample = _sample(column)
        unit = shared_unit(sample) if self.options.guess and len(sample) > _FEW_NUMBERS else ""
        if not any(map(is_number, _bare(sample, unit))):
            if is_empty := NULLS.issuperset(column.values):
                self.add(j, column, ColumnType("numeric"))
            return is_empty
        known = column.without(is_missing_number)
        readings = Readings.of(_bare(known.values, unit))
        words, bounds = np.isnan(readings.under(".")), np.array([v.startswith(_BOUNDS) for v in known.values])
        if not self.options.guess or (~words & ~bounds).sum() <= _FEW_NUMBERS:
            words |= bounds  # among a few numbers, >20 is a category like them
        if words.any() and not (self.options.guess and _are_strays(words, known.counts)):
            if self.options.guess and known.counts[words].sum() < known.counts.sum() / 2:
                row, word = known.first(words)
                self.notes.append(
                    f"Column {self.sheet.names[j]!r} mixes numbers with text such as {shown(word)} "
                    f"({self.sheet.place(row)}), so it was read as categories (--numeric)."
                )
            return False
        unit = unit or next(iter(currencies(sample)), "")
        self._columns[j], self.types[j], self._readings[j] = known, ColumnType("numeric", unit), readings
        if not self.options.decimal and "," in readings.votes and all(map(LIST.fullmatch, known.values)):
            self._like_lists.append(j)
        self.notes += missing_note(self.sheet.names[j], column.values)
        if unit := unit or ("%" if "%" in "".join(sample) else ""):
            how = "as fractions: 5% is 0.05" if unit == "%" else f"as numbers, without the {unit!r}"
            self.notes.append(f"Column {self.sheet.names[j]!r} was read {how} (--categorical).")
        return True

    def _mark(self, j: int, column: Text, shown_by_others: set[str]) -> str:
        readings, name = self._readings[j], self.sheet.names[j]
        if self.options.decimal:
            return self.options.decimal
        if len(readings.votes) == 2:
            self.warnings.append(f"Column {name!r} mixes decimal points and commas; both were read as such.")
        if readings.votes:
            return max(readings.votes, key=readings.votes.__getitem__)
        if not readings.ambiguous.any():
            return "."
        row, text = column.first(readings.ambiguous)
        cells = self.sheet.cells
        mark = next(iter(shown_by_others)) if len(shown_by_others) == 1 else cells.decimal or self.decimal
        if mark is None and cells.usual_decimal not in text:
            why = "its mark may separate thousands or decimals, and no other number in the file shows which"
            advice = "Give --decimal point or --decimal comma."
            raise self.sheet.fault(row, j, f"{shown(text)} is ambiguous: {why}. {advice}")
        mark = mark or cells.usual_decimal
        if mark not in text:
            value = readings.under(mark)[column.codes[row]]
            self.notes.append(f"In column {name!r}, {shown(text)} was read as {value:g} (--decimal).")
        return mark

    def _numbers(self, j: int, mark: str) -> np.ndarray:
        readings, column = self._readings[j], self._columns[j]
        if self.options.decimal and isinstance(column, Text) and readings.votes.keys() - {mark}:
            misfit = np.isnan(readings.point if mark == "." else readings.comma)
            row, text = column.first(misfit & ~np.isnan(readings.under(mark)))
            raise self.sheet.fault(
                row, j, f"{shown(text)} does not fit --decimal {_MARK_NAMES[mark]}. Correct one or the other."
            )
        return readings.under(mark)

    def _point_out_signs(self, j: int, numbers: list[str]) -> None:
        """Say where the signs that were taken off the numbers made a difference."""
        name = self.sheet.names[j]
        if len(signs := currencies([self.types[j].unit, *numbers])) > 1:
            where = "Here or in training, column" if self.sheet.source.is_new else "Column"
            self.warnings.append(
                f"{where} {name!r} has amounts in {listed(signs)}, which were read as if all were in one "
                "currency. Convert them to one."
            )
        if 0 < "".join(numbers).count("%") < len(numbers):
            self.warnings.append(
                f"Only some numbers in column {name!r} have a percent sign. Check them: 5% is read as 0.05, "
                "and 5 as 500%."
            )
        if bound := next((text for text in numbers if text.startswith(_BOUNDS)), None):
            self.notes.append(f"In column {name!r}, cells such as {shown(bound)} were read as their bounds.")

    def _by_order(self, values: list[str]) -> dict[str, np.ndarray]:
        """The dates under each order that reads the most of them; under "" if the order does not matter."""
        if self.options.date_order:
            return {"": dates.all_days(values, self.options.date_order)}
        if self.date_order == "ymd" and not re.search(r"\d{4}", " ".join(values)):  # as in training
            return {"ymd": dates.all_days(values, "ymd")}
        day_first = dates.all_days(values, "dmy")
        if all(value[:4].isdigit() for value in values):
            return {"": day_first}
        found = {"dmy": day_first, "mdy": dates.all_days(values, "mdy")}
        unread = {order: np.isnan(days) for order, days in found.items()}
        if (unread["dmy"] & unread["mdy"]).mean() > 0.2:
            return {"ymd": dates.all_days(values, "ymd")}
        if np.array_equal(day_first, found["mdy"], equal_nan=True):
            return {"": day_first}
        # Where each order reads dates that the other cannot, the column mixes them and both stay in doubt.
        sole = [a for a, b in (("dmy", "mdy"), ("mdy", "dmy")) if (unread[b] & ~unread[a]).any()]
        if not sole and any(value[:3].count(".") for value in values):
            sole = ["dmy"]  # nobody writes the month first with points
        return {sole[0]: found[sole[0]]} if len(sole) == 1 else found

    def _dates(self, j: int, column: Text, shown_by_others: set[str]) -> np.ndarray:
        by_order = self._days[j]
        if len(by_order) == 1:
            order = next(iter(by_order))
        else:
            order = next(iter(shown_by_others)) if len(shown_by_others) == 1 else self.date_order or ""
            day_first, month_first = by_order.values()
            mixed = np.isnan(day_first) != np.isnan(month_first)
            if mixed.any() or not order:
                row, text = column.first(mixed if mixed.any() else abs(day_first - month_first) > 0)
                why = "other dates here have the opposite order" if mixed.any() else "it is ambiguous"
                problem = f"cannot tell day from month in {shown(text)}: {why}."
                raise self.sheet.fault(row, j, f"{problem} Give --date-order dmy or --date-order mdy.")
        self.date_order = order or self.date_order
        if order:
            self.notes.append(f"Dates in {self.sheet.names[j]!r} were read as {order} (--date-order).")
        return by_order[order] if order in by_order else dates.all_days(column.values, order)

    def _spread(self, j: int, column: Text, numbers: np.ndarray, strict: bool) -> np.ndarray:
        """Each row's number. Words among them become missing, and are reported."""
        if (words := np.isnan(numbers)).any():
            row, word = column.first(words)
            count = int(column.counts[words].sum())
            wanted = "date" if self.types[j].kind == "date" else "number"
            if strict and count > column.counts.sum() / 2:
                problem = f"{shown(word)} is not a {wanted}, but the model was trained on {wanted}s here."
                advice = "Correct it, or name a spelling of a missing value with --missing."
                raise self.sheet.fault(row, j, f"{problem} {advice}")
            self.types[j].words = [column.values[k] for k in np.flatnonzero(words)[:_FEW_WORDS]]
            others = f", as were {counted(count - 1, 'more cell')} ({listed(self.types[j].words)})"
            self.warnings.append(
                f"Column {self.sheet.names[j]!r}, {self.sheet.place(row)}: {shown(word)} is not a {wanted} "
                f"and was read as missing{others if count > 1 else ''}. Correct it, or give --categorical."
            )
        return column.spread(numbers)


def _sample(column: Text) -> list[str]:
    spaced = column.values[:: len(column.values) // _SAMPLED_VALUES + 1]
    return [value for value in spaced if not is_missing_number(value)]


def _mostly_dates(column: Text) -> bool:
    sample = _sample(column)
    return bool(sample) and sum(map(dates.is_date, sample)) >= 0.8 * len(sample)


def _bare(values: list[str], unit: str) -> list[str]:
    """Without the unit, and without the sign of a bound such as <0.5."""
    if unit and not currencies([unit]):
        values = [value.removesuffix(unit).rstrip() for value in values]
    return [value[1:].lstrip("= ") if value.startswith(_BOUNDS) else value for value in values]


def _are_strays(words: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the words are slips among measurements, and not categories such as 1, 2, 3, "4 or more"."""
    word_rows, rows = counts[words].sum(), counts.sum()
    if (~words).sum() > _FEW_NUMBERS:
        return bool(words.sum() <= _FEW_WORDS or word_rows <= 0.2 * rows)
    return bool(word_rows <= max(1, 0.01 * rows) and word_rows < rows / 2)
