"""How a file spelt a training table. A model's `Columns` carry it, so that `new_rows` can read likewise."""

import json
from typing import Any

import numpy as np
import pandas as pd

from kernrec_core.data.columns import DAYS_ATTRIBUTE, LAYOUT_ATTRIBUTE, TEXT_ATTRIBUTE, Columns
from kernrec_plugins.tables.reading.column_types import ColumnType, Converter
from kernrec_plugins.tables.reading.screening import is_free_text
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.text import Column, Text

_MANY_COLUMNS = 100
# What to read each kind of column as. Any other kind is left as text, for `Columns` to convert or ignore.
_READ_AS = {"numeric": "numeric", "days": "date", "date": "date"}
_PLAIN = {
    "version": 1,
    "sparse": False,
    "target": "",
    "group": "",
    "missing": [],
    "decimal": None,
    "date_order": None,
}

Layout = dict[str, Any]


def remember(X: pd.DataFrame, layout: Layout) -> None:
    """Let a model that is fitted on `X`, or on some of its rows and columns, find the layout."""
    X.attrs[LAYOUT_ATTRIBUTE] = json.dumps(layout)  # as text, since pandas copies `attrs` deeply at each step
    X.attrs[DAYS_ATTRIBUTE] = [name for name, read in layout["features"].items() if read["kind"] == "date"]
    X.attrs[TEXT_ATTRIBUTE] = layout.get("free_text", [])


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
    return _PLAIN | {
        "names": list(sheet.names),
        "named": sheet.names.are_given and not sheet.cells.sparse,
        "sparse": sheet.cells.sparse,
        "target": sheet.names[target],
        "features": {
            sheet.names[j]: vars(converter.types[j]) | {"percent": in_percent(sheet, j)} for j in columns
        },
        "free_text": [sheet.names[j] for j in columns if is_free_text(columns[j], converter.types[j])],
        "missing": list(sheet.options.missing),
        "decimal": converter.decimal,
        "date_order": converter.date_order,
    }


def in_percent(sheet: Sheet, j: int) -> bool:
    """Whether a column's cells are written with a percent sign."""
    return isinstance(column := sheet.cells.columns[j], Text) and "%" in "".join(column.values[:20])


def layout_of(columns: Columns) -> Layout:
    """The layout of a model's training table: what is remembered of its file, where that still holds."""
    as_given = {"names": [*columns.names, ""], "named": columns.named, "features": {}}
    layout = _PLAIN | as_given | json.loads(columns.layout or "{}")
    features = {}
    for name, kind in zip(columns.names, columns.kinds, strict=True):
        plain = vars(ColumnType(_READ_AS.get(kind, "categorical"))) | {"percent": False}
        as_read = plain | layout["features"].get(name, {})
        features[name] = as_read if as_read["kind"] == plain["kind"] or kind == "empty" else plain
    if not features.keys() <= set(layout["names"]):  # columns were added or renamed after reading
        layout |= {"names": [*features, layout["target"]], "named": columns.named, "sparse": False}
    return layout | {"features": features}
