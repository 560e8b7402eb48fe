"""Dates and times of day, as days since 1970."""

import math
import re
from datetime import date

import numpy as np
import pandas as pd

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:n]: month for month, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, len(name))}
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<east>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_PART = r"\d{1,4}|[a-z]{3,9}"
_MOMENT = re.compile(
    rf"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART})(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?"
    rf"(?P<b>{_PART})(?:st|nd|rd|th)?(?:(?:(?P=mark)|,) ?(?P<c>\d{{1,4}}))?(?:t|,? |$))?(?:{_TIME})?",
    re.ASCII,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_FIELDS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}  # where the year, month and day stand


def days(text: str, order: str) -> float:
    """The moment in cleaned text, or NaN. `order` settles only what the text leaves open."""
    parts = _MOMENT.fullmatch(text.lower()) if 0 < len(text) < 60 else None
    if parts is None:
        return math.nan
    try:
        day = _day(parts, order) if parts["a"] else 0
    except (ValueError, KeyError):
        return math.nan
    if not parts["hour"]:
        return day
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    minutes = 60 * hour + int(parts["minute"])
    if parts["east"]:
        minutes -= int(f"{parts['east']}1") * (60 * int(parts["zone"]) + int(parts["zone_minute"] or 0))
    return (86_400 * day + 60 * minutes + float((parts["second"] or "0").replace(",", "."))) / 86_400


def is_date(text: str) -> bool:
    """Whether cleaned text is a date in any order, or a time."""
    return any(not math.isnan(days(text, order)) for order in _FIELDS)


def all_days(values: list[str], order: str) -> np.ndarray:
    """`days` of each value."""
    if len(values) < 1000 or not _ISO.match(values[0]):
        return np.array([days(value, order) for value in values], dtype=float)
    moments = pd.to_datetime(np.array(values, dtype=object), format="ISO8601", utc=True, errors="coerce")
    found = days_of(moments.tz_localize(None).to_numpy())
    # pandas also takes "now" and a bare year, which are shorter than any date.
    for k in np.flatnonzero(np.isnan(found) | (np.fromiter(map(len, values), int) < 10)):
        found[k] = days(values[k], order)
    return found


def days_of(moments: np.ndarray) -> np.ndarray:
    """NumPy's dates or durations, in days; NaN for a gap."""
    micros = moments.astype(f"{moments.dtype.kind}8[us]").astype(np.int64)
    return np.where(np.isnat(moments), np.nan, micros / 1e6 / 86_400)


def _day(parts: re.Match[str], order: str) -> int:
    a, b, c = parts.group("a", "b", "c")
    if c is None:
        # A month of a year. Unless its name is written, only 2024-01 and 01/2024 are surely that.
        year, month = (a, b) if a.isdigit() and len(a) == 4 else (b, a)
        day = "1"
        if len(year) != 4 or (month.isdigit() and (len(month) != 2 or parts["mark"] in ". ")):
            raise ValueError
    else:
        if a.isalpha():
            order = "mdy"
        elif len(a) == 4:
            order = "ymd"
        elif (b.isalpha() and order == "mdy") or (len(c) == 4 and order == "ymd"):
            order = "dmy"
        year, month, day = ((a, b, c)[k] for k in _FIELDS[order])
        is_version_or_code = month.isdigit() and (
            parts["mark"] == " " or (parts["mark"] == "." and len(a + b + c) < 6)
        )
        if len(year) not in (2, 4) or is_version_or_code:
            raise ValueError
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    month_number = int(month) if month.isdigit() else _MONTH[month]
    return date(century + int(year), month_number, int(day)).toordinal() - _EPOCH
