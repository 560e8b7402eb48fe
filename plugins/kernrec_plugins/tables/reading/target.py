"""Choose the target column, and read it as classes or as numbers."""

import re
from collections.abc import Collection
from itertools import islice

import numpy as np

from kernrec_core.data.frames import folded
from kernrec_core.data.labels import MAX_CLASSES
from kernrec_core.errors import InputError, listed, shown
from kernrec_core.terminal import counted
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.numbers import Readings, is_number
from kernrec_plugins.tables.reading.sheet import Names, Sheet
from kernrec_plugins.tables.reading.text import NULLS, Column, Text, as_text, missing_rows, nulls_are_missing

_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)([.,]\d+)?")
_WHOLE_WITH_POINT = re.compile(r"([-+]?\d+)\.0+")
# Up to this many numbers that repeat are taken for classes without further thought.
_FEW_FRACTIONS, _FEW_INTEGERS = 10, 20
_FEWEST_IN_A_COUNT = 5
_CONTINUOUS = "is continuous, a measurement and not a class"


def candidates(names: Names, target: str | None, dropped: Collection[int]) -> list[int]:
    """The named target; else the last column with a name and any after it, which may be empty."""
    if target is not None:
        if (found := names.find(target, "--target")) in dropped:
            raise InputError(f"{names[found]!r} is both the target and dropped or the group. Choose one.")
        return [found]
    left = [j for j in range(len(names)) if j not in dropped]
    if not left:
        raise InputError(f"{names.file}: every column is dropped. Take some out of --drop.")
    return left[max((k for k, j in enumerate(left) if j not in names.unnamed), default=-1) :]


def choose(sheet: Sheet, dropped: set[int]) -> int:
    """The column that the file marks as the class, else the last that is more than remarks in the margin."""
    found, which = sheet.cells.target, "the column that the file marks as the class"
    if found is None or found in dropped:
        first, *unnamed = candidates(sheet.names, None, dropped | sheet.cells.unusable.keys())
        filled = [j for j in unnamed if missing_rows(sheet.column(j)).mean() < 0.5]
        found, which = max(filled, default=first), "the last column"
    sheet.source.notes.append(f"The target is {which}, {sheet.names[found]!r} (--target).")
    return found


def read(sheet: Sheet, j: int, is_named: bool) -> tuple[Column, Converter | None]:
    """Each row's class, or its number and what read that. Rows that have none leave the sheet."""
    if sheet.options.task != "regression":
        notes, said = sheet.source.notes, len(sheet.source.notes)
        labels = as_text(_without_missing(sheet, labels_of(sheet, j)))
        is_forced = j in sheet.named_by("categorical") or sheet.options.task == "classification"
        why_not = None if is_forced or len(labels.values) < 2 else _why_not_classes(sheet, j, labels)
        if not (sheet.options.task == "auto" and why_not and why_not.startswith(_CONTINUOUS)):
            _check_classes(sheet, j, labels, is_named, why_not)
            return labels, None
        sheet.rows = None  # the numbers are read afresh
        notes[said:] = [f"The target {sheet.names[j]!r} is continuous, so the task is regression (--task)."]
    converter = Converter(sheet)
    return _without_missing(sheet, _numbers_of(converter, j)), converter


def _without_missing(sheet: Sheet, target: Column) -> Column:
    if (missing := missing_rows(target)).any() and not missing.all():
        sheet.source.notes.append(
            f"Left out {counted(int(missing.sum()), 'row')} with no target, "
            f"first on {sheet.place(int(missing.argmax()))}."
        )
        sheet.rows = np.flatnonzero(~missing)
        return target[sheet.rows]
    return target


def _numbers_of(converter: Converter, j: int) -> np.ndarray:
    """The target as a feature of numbers would be read, with its units, marks and stray words."""
    sheet, column = converter.sheet, converter.sheet.column(j)
    which = f"{sheet.source.name}: the target {sheet.names[j]!r}"
    if j in sheet.named_by("categorical"):
        raise InputError(f"{which} is --categorical, but --task regression needs numbers. Choose one.")
    if j in sheet.named_by("numeric") or j in sheet.cells.declared:
        converter.add(j, column, ColumnType("numeric"))
    else:
        converter.guess(j, column)
    numbers = converter.convert()[j]
    if converter.types[j].kind == "date":
        raise InputError(f"{which} holds dates. Give it as a number, such as the days since another date.")
    if isinstance(numbers, Text) or np.isnan(numbers).all():
        words = [value for value in as_text(column).values[:1000] if not is_number(value)]
        raise InputError(
            f"{which} {f'holds {listed(words)}' if words else 'is empty'}, but a regression needs numbers. "
            "Name another --target, give --task classification, or give --numeric to leave out those rows."
        )
    return numbers


def labels_of(sheet: Sheet, j: int) -> Text:
    """Each row's class, as written."""
    column = as_text(sheet.column(j))
    if _is_declared(sheet, j):
        return column
    others = [value for value in column.values if value not in NULLS]
    if len(others) > 1 and all(map(_PLAIN_NUMBER.fullmatch, others)):
        if nulls := sorted(NULLS.intersection(column.values)):
            sheet.source.notes.append(f"{listed(nulls)} among numbered classes is missing (--categorical).")
        column = column.without(NULLS.__contains__)
    present = set(column.values)
    merged = [
        whole[1] if (whole := _WHOLE_WITH_POINT.fullmatch(value)) and whole[1] in present else value
        for value in column.values
    ]
    if merged != column.values:
        sheet.source.notes.append("Labels such as 1 and 1.0 were read as one class (--categorical).")
    return column.renamed(merged)


def _is_declared(sheet: Sheet, j: int) -> bool:
    """Whether the file or the user says that a column holds categories."""
    return j in sheet.named_by("categorical") or j in sheet.cells.declared


def _check_classes(sheet: Sheet, j: int, labels: Text, is_named: bool, why_not: str | None) -> None:
    """Refuse a target that cannot be classified, and point out labels that look like slips."""
    n_classes = len(labels.values)
    for label in labels.values[:MAX_CLASSES]:
        if not label.isascii() and (garbled := label.encode().decode("cp1252", "replace")) in labels.values:
            row, _ = labels.first(np.array(labels.values) == label)
            raise sheet.fault(
                row, j, f"{shown(label)} is also spelt {shown(garbled)}. Save the whole file as UTF-8."
            )
    if sheet.cells.sparse and (lists := np.array(["," in label for label in labels.values])).any():
        row, label = labels.first(lists)
        raise sheet.fault(row, j, f"{shown(label)} is several labels. Give one, or run `kernrec multilabel`.")
    fault = None
    if n_classes == 0:
        fault = "is empty, so no row has a class"
    elif n_classes == 1:
        fault = f"holds only one class, {shown(labels.values[0])}, so there is nothing to separate"
    elif why_not:
        fault = (
            f"{why_not}. If these really are classes, give --categorical {sheet.names[j]!r}, and if they are "
            "numbers to predict, --task regression (in Python, task='regression')"
        )
    elif n_classes > MAX_CLASSES:
        fault = f"has {n_classes:,} different values, and the limit is {MAX_CLASSES} classes"
    if fault:
        which = "the target" if is_named else "the last column, taken as the target,"
        raise InputError(
            f"{sheet.source.name}: {which} {sheet.names[j]!r} {fault}. "
            f"Name the column of classes with --target{_likely_targets(sheet, j)}."
        )
    _point_out_slips(sheet, labels, _is_declared(sheet, j))


def _point_out_slips(sheet: Sheet, labels: Text, is_declared: bool) -> None:
    for alike in spelling_variants(labels.values):
        row, _ = labels.first(np.array([value == alike[-1] for value in labels.values]))
        (sheet.source.notes if is_declared else sheet.source.warnings).append(
            f"The labels {listed(alike)} ({sheet.place(row)}) differ only in letter case, spacing or a "
            "final point, and were kept as separate classes. If they are one class, spell them alike."
        )
    if (lone := labels.counts == 1).any():
        row, label = labels.first(lone)
        sheet.source.notes.append(
            f"Only one row has the class {shown(label)} ({sheet.place(row)})"
            + (f", and likewise {counted(int(lone.sum()) - 1, 'other label')}." if lone.sum() > 1 else ".")
        )
        last = labels.values[labels.codes[-1]]
        ends_the_file = lone[labels.codes[-1]] and sheet.source.content.endswith(last.encode())
        if ends_the_file and sum(label.startswith(last) for label in labels.values) > 1:
            sheet.source.warnings.append(
                f"The file ends in {shown(last)}, the start of another label. Check that it is not cut short."
            )
    if nulls := sorted(NULLS.intersection(labels.values)):
        is_suspect = nulls_are_missing(labels.values) and not is_declared
        (sheet.source.warnings if is_suspect else sheet.source.notes).append(
            f"The label {listed(nulls)} was read as a class. If it is missing, give --missing {nulls[0]}."
        )


def spelling_variants(values: list[str]) -> list[list[str]]:
    """Groups of values that may be one word."""
    groups: dict[str, list[str]] = {}
    for value in values:
        groups.setdefault(folded(value).removesuffix("."), []).append(value)
    return [alike for alike in groups.values() if len(alike) > 1]


def _why_not_classes(sheet: Sheet, j: int, labels: Text) -> str | None:
    """Why the values look like anything but classes."""
    n_classes, counts = len(labels.values), labels.counts
    spread = f"{n_classes:,} different values in {counted(len(labels), 'row')}"
    numbers = Readings.of(labels.values[: 2 * MAX_CLASSES]).under(".")
    are_numbers = np.isfinite(numbers)
    if j in sheet.cells.declared or are_numbers.mean() < 0.9:
        is_unique = sheet.options.guess and n_classes > _FEW_INTEGERS and counts.mean() < 1.5
        return f"looks like an identifier or free text: it has {spread}" if is_unique else None
    numbers = numbers[are_numbers]
    if (numbers % 1).any():
        is_measured = n_classes > _FEW_FRACTIONS or (n_classes > 2 and counts.mean() < 2)
    elif not sheet.options.guess:
        is_measured = False
    elif n_classes <= _FEW_INTEGERS:
        is_measured = n_classes > _FEW_FRACTIONS and counts.mean() < 2
    else:
        # Codes count up from about 1, or were designed with about as many rows for each.
        count_up = 0 <= numbers.min() <= 2 and numbers.max() < (100 if n_classes <= 50 else n_classes + 2)
        is_balanced = counts.min() >= max(3, counts.max() / 3)
        is_dense_range = np.ptp(numbers) < 1.2 * n_classes and counts.min() < counts.max() - 1
        is_measured = not ((count_up and counts.mean() >= 4) or (is_balanced and not is_dense_range))
        if not is_measured and not is_balanced:
            sheet.source.warnings.append(
                f"The target {sheet.names[j]!r} has {spread}, all whole numbers. Each is a class of its "
                "own, in no order. If it is a count or a measurement, give --task regression."
            )
            return None
    if not is_measured and _looks_like_a_count(numbers, counts):
        sheet.source.notes.append(
            f"The target {sheet.names[j]!r} was read as {n_classes} classes, in no order. If it is a count, "
            "a grade or a measurement, give --task regression."
        )
    if is_measured or n_classes > MAX_CLASSES:
        return f"{_CONTINUOUS}: it has {spread}, such as {labels.values[0]}"
    return None


def _looks_like_a_count(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Codes for classes are few, or have about as many rows each."""
    return len(numbers) >= _FEWEST_IN_A_COUNT and bool(counts.max() > 3 * counts.min())


def _likely_targets(sheet: Sheet, rejected: int) -> str:
    few = []
    for j, column in enumerate(islice(sheet.cells.columns, 200)):
        n_values = len(column.values if isinstance(column, Text) else np.unique(column[:5000]))
        if j != rejected and 2 <= n_values <= min(30, len(column) / 3):
            few.append((not isinstance(column, Text), n_values, sheet.names[j]))
    return f" (perhaps {listed([name for *_, name in sorted(few)[:3]])})" if few else ""
