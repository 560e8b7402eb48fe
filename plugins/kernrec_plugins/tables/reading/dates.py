"""Dates and times of day, as days since 1970.

pandas does the reading, by strict formats. Left to infer, it takes "may" and "1.2.3" for dates, swaps day
and month to make a date fit, and places a two-digit year by today's date.
"""

import re

import numpy as np
import pandas as pd

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(_MONTHS)})(?:r?uary|ch|il|[eyt]|ust|(?:t?em|o)ber)?"
_NUMBER = r"\d{1,4}(?:st|nd|rd|th)?"
_MOMENT = re.compile(
    rf"""(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?P<day>\d{{1,4}}(?P<mark>[-/.])\ ?\d\d?(?P=mark)\ ?\d{{1,4}} | \d{{4}}[-/]\d\d | \d\d[-/]\d{{4}}
    | (?:{_NUMBER}[-/.\ ]\ ?)?{_MONTH}(?:[-/.,\ ]\ ?{_NUMBER}){{1,2}})(?:t|,?\ |$))?
    (?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\ ?(?:[ap]m)?\ ?(?:z|utc|gmt)?(?:[-+]\d\d:?(?:\d\d)?)?)?""",
    re.ASCII | re.VERBOSE,
)
_VERSION = re.compile(r"\d\.\d\d?\.\d\d?|\d\d\.\d\.\d\d?")
_FIELD = re.compile("|".join([r"\d+", *_MONTHS]))
_FORMATS = {
    "dmy": ["%d %m %Y", "%d %m %y", "%d %b %y"],
    "mdy": ["%m %d %Y", "%m %d %y", "%d %b %y"],
    "ymd": ["%d %m %Y", "%y %m %d", "%y %b %d"],
}
_IN_ANY_ORDER = [
    "%Y %m %d",
    "%d %b %Y",
    "%b %d %Y",
    "%b %d %y",
    "%Y %b %d",
    "%Y %m",
    "%m %Y",
    "%b %Y",
    "%Y %b",
]


def is_date(text: str) -> bool:
    """Whether cleaned text has the shape of a date or a time."""
    return bool(text and _MOMENT.fullmatch(text.lower()) and not _VERSION.fullmatch(text))


def all_days(values: list[str], order: str) -> np.ndarray:
    """The moment in each cleaned text, or NaN. `order` settles only what the text leaves open."""
    found = _parsed([value if len(value) >= 10 else "" for value in values], ["ISO8601"])
    rest = [k for k in np.flatnonzero(np.isnat(found)) if is_date(values[k])]
    parts = [match for k in rest if (match := _MOMENT.fullmatch(values[k].lower()))]
    days = [" ".join(_FIELD.findall(part["day"] or "1970-01-01")) for part in parts]
    # Without the letters, since pandas reads GMT+2 as POSIX does: west of Greenwich.
    times = [re.sub("utc|gmt|z", "", f"1970-01-01 {part['time'] or ''}").replace(",", ".") for part in parts]
    since_midnight = _parsed(times, ["ISO8601", "mixed"]) - np.datetime64(0, "us")
    found[rest] = _parsed(days, _FORMATS[order] + _IN_ANY_ORDER) + since_midnight
    return days_of(found)


def days_of(moments: np.ndarray) -> np.ndarray:
    """NumPy's dates or durations, in days; NaN where one is missing."""
    micros = moments.astype(f"{moments.dtype.kind}8[us]").astype(np.int64)
    return np.where(np.isnat(moments), np.nan, micros / 1e6 / 86_400)


def _parsed(texts: list[str], formats: list[str]) -> np.ndarray:
    """Each text by the first format that fits it, in UTC."""
    cells, found = np.array(texts, dtype=object), np.full(len(texts), "NaT", dtype="M8[us]")
    for form in formats:
        if (unread := np.isnat(found)).any():
            moments = pd.to_datetime(cells[unread], format=form, utc=True, errors="coerce")
            found[unread] = moments.tz_localize(None).to_numpy()
    return found
