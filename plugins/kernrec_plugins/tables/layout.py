"""Remember how a training table was read, so that `new_rows` can read other files likewise."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.text import Column, Text

LAYOUT_VERSION = 1
_MANY_COLUMNS = 100

Layout = dict[str, Any]


def frame_of(columns: dict[str, Column]) -> pd.DataFrame:
    """Converted columns as a DataFrame."""
    numbers = [column for column in columns.values() if not isinstance(column, Text)]
    if len(numbers) == len(columns) > _MANY_COLUMNS:
        return pd.DataFrame(np.array(numbers).T, columns=list(columns), copy=False)
    arrays = {
        name: column.categorical() if isinstance(column, Text) else np.require(column, requirements="W")
        for name, column in columns.items()
    }
    # Copying joins the columns into one block, which pays only when there are many.
    return pd.DataFrame(arrays, copy=len(arrays) > _MANY_COLUMNS)


def describe(sheet: Sheet, columns: dict[int, Column], converter: Converter, target: int) -> Layout:
    """The layout of a table that was read from a file."""
    return {
        "version": LAYOUT_VERSION,
        "names": list(sheet.names),
        "named": sheet.names.are_given and not sheet.cells.sparse,
        "sparse": sheet.cells.sparse,
        "target": sheet.names[target],
        "features": {
            sheet.names[j]: vars(converter.types[j])
            | {"categories": column.values if isinstance(column, Text) else []}
            for j, column in columns.items()
        },
        "missing": list(sheet.options.missing),
        "decimal": converter.decimal,
        "date_order": converter.date_order,
    }


def layout_of(
    names: Sequence[str],
    categorical: Sequence[bool | Sequence[str] | None],
    target: str | None = None,
    named: bool = True,
) -> Layout:
    """The layout of a table that came from Python. For each column give its categories, or whether it
    has any. With `named` false, a file's columns are matched by position.
    """
    return {
        "version": LAYOUT_VERSION,
        "names": [*names, target or ""],
        "named": named,
        "sparse": False,
        "target": target or "",
        "features": {
            name: vars(ColumnType("categorical" if known else "numeric"))
            | {"categories": list(known) if isinstance(known, Collection) else []}
            for name, known in zip(names, categorical, strict=True)
        },
        "missing": [],
        "decimal": None,
        "date_order": None,
    }
