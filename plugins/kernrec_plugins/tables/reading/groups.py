"""The columns that say how rows are related: which share a subject, and which are later."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from kernrec_core.data.frames import dates_of
from kernrec_core.errors import InputError, listed, shown
from kernrec_core.terminal import counted
from kernrec_plugins.grouping import may_name_subjects
from kernrec_plugins.tables.reading.column_types import Converter
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.text import MISSING, NULLS, Text, as_text, nulls_are_missing

_FEWEST_SUBJECTS = 5
_LEAST_REPEATED = 0.1  # of the rows
_PROBES, _ROWS_FOR_REPLICATES = 300, 5000
_REPLICATE = re.compile(r"(.+)[_.\-/ ]((?:rep|r)?\d{1,3}|[a-z])", re.IGNORECASE)


def groups_of(sheet: Sheet, j: int) -> np.ndarray:
    """Each row's group, as written. Rows that have none share the group "", which can flatter no score."""
    column, name = as_text(sheet.column(j)), sheet.names[j]
    if nulls_are_missing(column.values) or all(map(str.isdecimal, set(column.values) - NULLS)):
        column = column.without(NULLS.__contains__)
    # A program that met a missing value writes subject 7 as 7.0.
    column = column.renamed([re.sub(r"^(\d+)\.0$", r"\1", value) for value in column.values])
    if len(column.values) < 2:
        fault = f"is {shown(column.values[0])} wherever it is filled in" if column.values else "is empty"
        raise InputError(
            f"{sheet.source.name}: the group column {name!r} {fault}, so no group can be held out. "
            "Name the column that tells subjects apart, or leave out --group."
        )
    _warn_of_replicates(sheet, j)
    groups = column.labels()
    if (missing := column.codes < 0).any():
        groups[missing] = ""
        sheet.source.warnings.append(
            f"Column {name!r} gives no group for {counted(int(missing.sum()), 'row')}, first on "
            f"{sheet.place(int(missing.argmax()))}. They were kept together, as one group."
        )
    return groups


def times_of(
    sheet: Sheet, name: str, X: Any, layout: dict[str, Any], targets: list[int]
) -> tuple[str, np.ndarray]:
    """The column's own name, and each row's time. The column need not be among the features `X`."""
    if name == "rows" and sheet.names.position(name) is None:
        return name, np.arange(1, len(sheet) + 1, dtype=np.float64)
    if (j := sheet.names.find(name, "--time")) in targets:
        raise InputError(
            f"{sheet.names[j]!r} is the target, so it cannot be --time too. Name another column."
        )
    if (name := sheet.names[j]) in getattr(X, "columns", ()) and X[name].dtype.kind == "f":
        times, kind = X[name].to_numpy(), layout["features"][name]["kind"]
    else:
        (converter := Converter(sheet)).guess(j, sheet.column(j))
        times, kind = converter.convert()[j], converter.types[j].kind
    if not isinstance(times, np.ndarray):
        raise InputError(
            f"{sheet.source.name}: --time needs dates or numbers, but {name!r} holds "
            f"{listed(as_text(times).values, 3)}. For the order of the file's rows, give --time rows."
        )
    if (missing := np.isnan(times)).any():
        problem = f"the time is missing, as it is in {missing.sum():,} of the rows."
        raise sheet.fault(int(missing.argmax()), j, f"{problem} Fill it in, or leave them out.")
    return name, dates_of(times) if kind == "date" else times


def warn_of_subjects(sheet: Sheet, dropped: set[int], identifiers: set[int]) -> None:
    """Leaving out a subject's column hides it from later checks, but its rows still share their subject."""
    for j in sorted(dropped | identifiers):
        if not (may_name_subjects(sheet.names[j]) or j in identifiers):
            continue
        if _warn_of_replicates(sheet, j):
            return
        if _repeats(sheet, j):
            sheet.source.warnings.append(
                f"Column {sheet.names[j]!r} is no feature, but looks like an identifier whose values repeat. "
                "If several rows come from one subject, scores here are too high for new subjects. Name the "
                "subject's column with --group (in Python, group=)."
            )
            return


def _warn_of_replicates(sheet: Sheet, j: int) -> bool:
    """Identifiers such as 309_1 and 309_2: many stems, each followed by a few of the same endings."""
    if not isinstance(column := sheet.cells.columns[j], Text):
        return False
    cells = column[np.arange(min(len(column), _ROWS_FOR_REPLICATES))].values
    parts = [match for cell in cells if (match := _REPLICATE.fullmatch(cell.strip()))]
    stems, endings = Counter(part[1] for part in parts), Counter(part[2] for part in parts)
    if len(parts) < 0.9 * len(cells) or not _FEWEST_SUBJECTS <= len(stems) <= len(parts) / 1.5:
        return False
    if max(endings.values()) < len(stems) / 2 or len(endings) > 2 * len(stems):  # as in 2019-0417
        return False
    stem, name = stems.most_common(1)[0][0], sheet.names[j]
    examples = listed([part[0] for part in parts if part[1] == stem][:2])
    sheet.source.suspects.append(name)
    sheet.source.warnings.append(
        f"Column {name!r} seems to mark replicates, such as {examples}. "
        f"If those come from one subject, scores here are too high for new subjects. Put the shared part, "
        f"{shown(stem)}, in a column of its own, and name that with --group (in Python, group=)."
    )
    return True


def _repeats(sheet: Sheet, j: int) -> bool:
    """Judged by a few values and all their rows, since counting a million identifiers takes long."""
    column = sheet.cells.columns[j]
    cells = column.series() if isinstance(column, Text) else pd.Series(column)
    probes = cells.iloc[:: len(cells) // _PROBES + 1].dropna()
    probes = probes[~probes.isin([*MISSING, *NULLS])]
    counts = cells[cells.isin(probes)].value_counts()
    return len(counts) >= _FEWEST_SUBJECTS and (probes.map(counts) > 1).mean() >= _LEAST_REPEATED
