"""Remember how a training table was read, so that `new_rows` can read other files likewise."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kernrec_core.data.columns import LAYOUT_ATTRIBUTE, Columns
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.text import Column, Text

LAYOUT_VERSION = 1
_MANY_COLUMNS = 100

Layout = dict[str, Any]


def remember(X: pd.DataFrame, layout: Layout) -> None:
    """Let a model that is fitted on `X`, or on some of its rows and columns, find the layout."""
    X.attrs[LAYOUT_ATTRIBUTE] = json.dumps(
        layout
    )  # as text, since pandas copies `attrs` deeply at every step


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


def layout_of(columns: Columns, named: bool = True) -> Layout:
    """The layout of a model's training table: what is remembered of its file, where that still holds.

    With `named` false, a new file's columns are matched by position.
    """
    layout = {"version": LAYOUT_VERSION, "names": [*columns.names, ""], "named": named, "sparse": False}
    layout |= {"target": "", "features": {}, "missing": [], "decimal": None, "date_order": None}
    layout |= json.loads(columns.layout or "{}")

    def feature(name: str, categories: Sequence[str] | None) -> dict[str, Any]:
        as_read = layout["features"].get(name)
        if not as_read or (as_read["kind"] == "categorical") == (categories is None):
            as_read = vars(ColumnType("categorical" if categories else "numeric"))
        return as_read | {"categories": list(categories or ())}

    features = {
        name: feature(name, known) for name, known in zip(columns.names, columns.categories, strict=True)
    }
    if not features.keys() <= set(layout["names"]):  # columns were added or renamed after reading
        layout |= {"names": [*features, layout["target"]], "named": named, "sparse": False}
    return layout | {"features": features}
