"""Find columns that describe no example, and columns that give the answer away."""

import re

import numpy as np
import pandas as pd

from kernrec_core.errors import InputError, listed
from kernrec_plugins.grouping import words_of
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.target import spelling_variants
from kernrec_plugins.tables.reading.text import Column, Text, as_text, missing_rows

_ROW_NAMES = re.compile(r"unnamed: ?\d+(\.\d+)?|\.\.\.\d+|#|row[ _.]?(names?|labels?)?|index|idx|level_0")
_ID_WORDS = {"id", "uuid", "guid", "identifier", "identification"}
_SERIAL_WORDS = {"no", "nr", "num", "number", "key", "code", "serial"}
_TIME_WORDS = {"year", "age", "time", "day", "week", "month", "hour", "date"}
_KEEPING_OPTIONS = "keep", "numeric", "categorical", "text"
# In fewer rows than this, different values in every row are no surprise.
_FEWEST_ROWS = 10
_JUDGED_ROWS = 3000
_MANY_PHRASES, _LETTERS = 100, re.compile(r"(?<!\S)[^\W\d_]{2,}")


def plainly_unusable(sheet: Sheet, positions: list[int]) -> dict[int, str]:
    """The columns that the file, or a sample of a long one, shows to be no features, each with the reason."""
    wanted = sheet.named_by(*_KEEPING_OPTIONS)
    found = {j: kind for j, kind in sheet.cells.unusable.items() if j in positions and j not in wanted}
    if len(sheet) < 10 * _JUDGED_ROWS or not sheet.options.guess:
        return found
    sample = sheet.thinned(_JUDGED_ROWS)
    converter = Converter(sample)
    for j in positions:
        if j not in wanted and isinstance(sheet.cells.columns[j], Text):
            column = sample.column(j)
            if isinstance(column, Text) and len(column.values) > 0.98 * len(sample):
                converter.guess(j, column)
                if converter.types[j].kind == "categorical" and _is_identifier(column, is_id=False):
                    found[j] = "identifiers"
    return found


def features(
    sheet: Sheet,
    columns: dict[int, Column],
    types: dict[int, ColumnType],
    labels: Text | None,
    left_out: dict[int, str],
) -> dict[int, Column]:
    """The columns that are features. The others join `left_out`, and all of those are noted."""
    names, notes = sheet.names, sheet.source.notes
    screened = columns.keys() - sheet.named_by(*_KEEPING_OPTIONS) if sheet.options.guess else set()
    left_out |= {j: kind for j in screened if (kind := _instead_of_feature(sheet, j, columns[j], types[j]))}
    kept = {j: column for j, column in columns.items() if j not in left_out}
    by_kind: dict[str, list[str]] = {}
    for j, kind in sorted(left_out.items()):
        by_kind.setdefault(kind, []).append(names[j])
    if by_kind and not kept:
        reasons = "; ".join(f"{listed(group)}: {kind}" for kind, group in by_kind.items())
        raise InputError(f"{names.file} has no usable feature ({reasons}). Use one anyway with --keep.")
    notes += [f"Left out {listed(group)}: {kind} (--keep)." for kind, group in by_kind.items()]
    for j in screened & kept.keys():
        if isinstance(column := kept[j], Text) and holds_text(column.values, int((column.codes >= 0).sum())):
            types[j] = ColumnType("text")
    if not sheet.options.guess:
        return kept
    if free := [names[j] for j in kept if is_free_text(kept[j], types[j])]:
        notes.append(
            f"The free text in {listed(free)} is read by `fit`, and left out elsewhere (--categorical)."
        )
    if dated := [names[j] for j in kept if types[j].kind == "date"]:
        notes.append(f"Dates and times in {listed(dated)} became numbers of days (--categorical).")
    if 0 in kept and 0 in names.unnamed & screened and _may_be_identifier(kept[0]):
        sheet.source.warnings.append(f"If {names[0]!r} holds identifiers, leave it out with --drop.")
    for j, column in kept.items():
        if types[j].kind == "text":
            continue
        if isinstance(column, Text) and (variants := spelling_variants(column.values[:1000])):
            notes.append(f"In column {names[j]!r}, {listed(variants[0])} are separate categories.")
        if labels and _copies(column, labels):
            sheet.source.suspects.append(names[j])
            sheet.source.warnings.append(
                f"Column {names[j]!r} copies the target, so every kernel will look perfect. "
                "Unless it is known before the class is, leave it out with --drop."
            )
    return kept


def numbered_identifiers(X: pd.DataFrame) -> list[str]:
    """In a table that was read without guessing, the numeric columns that seem to number or name its rows."""
    return [
        name
        for j, (name, column) in enumerate(X.items() if isinstance(X, pd.DataFrame) else ())
        if column.dtype.kind == "f" and _identifier_kind(name, column.to_numpy(), is_first=j == 0)
    ]


def holds_text(values: list[str], rows: int) -> bool:
    """Whether the distinct values of so many rows are sentences, or else many phrases that share words."""
    some = values[:: len(values) // 200 + 1]
    if len(values) > rows / 2 >= _FEWEST_ROWS / 2 and np.mean([value.count(" ") for value in some]) >= 3:
        return True
    words = [_LETTERS.findall(value.lower()) for value in some if len(values) > _MANY_PHRASES]
    return bool(words) and sum(map(len, words)) >= max(2 * len(some), 1.2 * len(set().union(*words)))


def is_free_text(column: Column, type_: ColumnType) -> bool:
    """Whether it is text that hardly repeats, and so is of no use as a category."""
    is_text = type_.kind == "text" and isinstance(column, Text)
    return is_text and bool(len(as_text(column).values) > np.count_nonzero(~missing_rows(column)) / 2)


def _instead_of_feature(sheet: Sheet, j: int, column: Column, type_: ColumnType) -> str | None:
    missing, names = missing_rows(column), sheet.names
    if missing.all():
        return "no values"
    lacks_name = names.are_given and j in names.unnamed
    if lacks_name and missing.mean() > 0.5:
        return f"no name and few values, the first on {sheet.place(int(missing.argmin()))}"
    if type_.kind == "date" or sheet.cells.sparse:
        return None
    # pandas and R write their row labels first, under no name.
    name = "index" if lacks_name and j == 0 else "" if j in names.unnamed else names[j]
    return _identifier_kind(name, column, is_first=j == 0)


def _identifier_kind(name: str, column: Column, is_first: bool) -> str | None:
    words = words_of(name)
    is_id = bool(_ID_WORDS.intersection(words) or _ROW_NAMES.fullmatch(name.lower()))
    if isinstance(column, Text):
        return "identifiers" if _is_identifier(column, is_id) else None
    is_serial = bool(words) and words[-1] in _SERIAL_WORDS and (is_first or len(column) >= 50)
    opening = column[:100]
    if (opening % 1 > 0).any() or not (is_id or is_serial or (np.diff(opening) > 0).all()):
        return None
    known = column[~np.isnan(column)]
    # Rows that were left out, for want of a class, leave holes in the count.
    counts_up = len(known) >= _FEWEST_ROWS and (np.diff(known) > 0).all() and np.ptp(known) < 1.1 * len(known)
    if counts_up and (is_first or known[0] in (0, 1)) and not _TIME_WORDS.intersection(words):
        return "row numbers"
    if len(known) > 2 and (is_id or is_serial) and not (known % 1).any():
        distinct = len(pd.unique(known)) / len(known)
        if distinct == 1 or (is_id and distinct > 0.5 and len(known) >= _FEWEST_ROWS):
            return "identifiers"
    return None


def _may_be_identifier(column: Column) -> bool:
    """Whether nameless numbers are long and nearly all different, as serial numbers and incomes both are."""
    if isinstance(column, Text) or len(column) < _FEWEST_ROWS or (column % 1 != 0).any():
        return False
    return bool(np.median(column) >= 10_000 and len(pd.unique(column)) > 0.9 * len(column))


def _copies(column: Column, labels: Text) -> bool:
    """Whether the column is the target under other names, but for a few slips."""
    n_classes = len(labels.values)
    step = len(labels) // (10 * _JUDGED_ROWS) + 1
    if isinstance(column, Text):
        codes, n_values = column.codes[::step], len(column.values)
    elif len({value for value in column[: 2 * n_classes + 50].tolist() if value == value}) > n_classes:
        return False
    else:
        codes, values = pd.factorize(column[::step])
        n_values = len(values)
    known = codes >= 0
    if n_values != n_classes or known.sum() < max(_FEWEST_ROWS, 2 * n_classes, len(codes) / 2):
        return False
    pairs = np.bincount(codes[known] * n_classes + labels.codes[::step][known], minlength=n_classes**2)
    pairs = pairs.reshape(n_classes, n_classes)
    slips, slips_of_a_constant = pairs.sum() - pairs.max(axis=1).sum(), pairs.sum() - pairs.sum(axis=0).max()
    return bool(slips_of_a_constant and slips <= 0.02 * slips_of_a_constant)


def _is_identifier(column: Text, is_id: bool) -> bool:
    known = int((column.codes >= 0).sum())
    distinct = len(column.values) / max(known, 1)
    if distinct <= 0.5 or (known < _FEWEST_ROWS and not (is_id and distinct == 1)):
        return False
    return (is_id or distinct >= 0.9) and not holds_text(column.values, known)
