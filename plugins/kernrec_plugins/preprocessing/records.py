"""A few rows as dicts, without the frame that would take longer to build than they take to predict."""

import datetime as dt
from bisect import bisect_left
from math import isinf, nan
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.frames import number_of, positions_among, text_of
from kernrec_plugins.preprocessing.date_parts import date_part_columns

_MOST_ROWS = 100
#: For each kind of column, the cells that mean the same whatever the other rows hold.
_PLAIN: dict[str, tuple[type, ...]] = {
    "numeric": (float, int, str, np.floating, np.integer),
    "categorical": (str, int, float, np.integer),
    "date": (str, dt.date),
    "days": (str, dt.date, float),
    "duration": (str, dt.timedelta),
}


def values_of_records(columns: Columns, X: Any) -> np.ndarray | None:
    """`columns.values(X)`, or None if that might warn or refuse, which is then left to it."""
    is_short = isinstance(X, list) and 0 < len(X) <= _MOST_ROWS and all(type(row) is dict for row in X)
    if not (is_short and columns.named) or getattr(columns, "texts", None):
        return None
    described = list(zip(columns.names, columns.kinds, columns.categories, strict=True))
    try:
        values = np.array(
            [[_value(row[name], kind, known, columns) for name, kind, known in described] for row in X]
        )
    except (KeyError, ValueError, OverflowError):
        return None
    parts = date_part_columns(values, getattr(columns, "date_parts", ()))
    return np.hstack([values, *parts]) if parts else values


def _value(cell: Any, kind: str, known: tuple[str, ...] | None, columns: Columns) -> float:
    if cell is None or kind == "empty" or (isinstance(cell, float) and cell != cell):
        return nan
    if not isinstance(cell, _PLAIN[kind]):
        raise ValueError(cell)
    if known:
        code = bisect_left(known, text := text_of(cell))
        code = code if known[code : code + 1] == (text,) else positions_among([text], known)[0]
        if code < 0 and text.strip() not in columns.missing:
            raise KeyError(text)
        return nan if code < 0 else float(code)
    number = cell if type(cell) is float else number_of(cell, kind, columns.missing)
    if isinf(number):
        raise ValueError(cell)
    return nan if number in columns.missing_codes else number
