"""Dates and times of day as days since 1970, and durations as days.

pandas does the reading, by strict formats. Left to infer, it takes "may" and "1.2.3" for dates, swaps day
and month to make a date fit, and places a two-digit year by today's date.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from kernrec_core.data.frames import days_of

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
# As spreadsheets, pandas and Python write them, and ISO 8601. A bare time of day is one too.
_DURATION = re.compile(
    r"""[-+]?(?:(?:\d{1,5}\ days?,?\ \+?)?\d{1,5}:[0-5]\d(?::[0-5]\d)?(?:\.\d+)? | \d{1,5}\ days?
    | P(?:\d+D)?T(?:[\d.]++[HMS])++)""",
    re.ASCII | re.VERBOSE,
)
_WITHOUT_SECONDS, _WITH_SECONDS = re.compile(r"[-+]?\d+:\d\d"), re.compile(r"[-+]?\d+:\d\d[:.][\d.]+")
_VERSION = re.compile(r"\d\.\d\d?\.\d\d?|\d\d\.\d\.\d\d?")
_FIELD = re.compile("|".join([r"\d+", *_MONTHS]))
_FORMATS = {
    "dmy": ["%d %m %Y", "%d %m %y", "%d %b %y"],
    "mdy": ["%m %d %Y", "%m %d %y", "%d %b %y"],
    "ymd": ["%d %m %Y", "%y %m %d", "%y %b %d"],
}
_WHOLE_DATES = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%b %d %y", "%Y %b %d"]
_MONTHS_OF_YEARS = ["%Y %m", "%m %Y", "%b %Y", "%Y %b"]
_IN_ANY_ORDER = _WHOLE_DATES + _MONTHS_OF_YEARS


def is_date(text: str) -> bool:
    """Whether cleaned text has the shape of a date, a time or a duration."""
    return _is_moment(text) or bool(_DURATION.fullmatch(text))


def _is_moment(text: str) -> bool:
    return bool(text and _MOMENT.fullmatch(text.lower()) and not _VERSION.fullmatch(text))


def all_days(values: list[str], order: str) -> np.ndarray:
    """The moment in each cleaned text, or NaN. `order` settles only what the text leaves open."""
    found = _parsed([value if len(value) >= 10 else "" for value in values], ["ISO8601"])
    spans = [k for k in np.flatnonzero(np.isnat(found)) if _DURATION.fullmatch(values[k])]
    lengths = pd.to_timedelta([_in_full(values[k]) for k in spans], errors="coerce")
    found[spans] = np.datetime64(0, "us") + lengths.to_numpy("m8[us]")
    rest = [k for k in np.flatnonzero(np.isnat(found)) if _is_moment(values[k])]
    parts = [match for k in rest if (match := _MOMENT.fullmatch(values[k].lower()))]
    days = [" ".join(_FIELD.findall(part["day"] or "1970-01-01")) for part in parts]
    # Without the letters, since pandas reads GMT+2 as POSIX does: west of Greenwich.
    times = [re.sub("utc|gmt|z", "", f"1970-01-01 {part['time'] or ''}").replace(",", ".") for part in parts]
    since_midnight = _parsed(times, ["ISO8601", "mixed"]) - np.datetime64(0, "us")
    found[rest] = _parsed(days, _FORMATS[order] + _IN_ANY_ORDER) + since_midnight
    return days_of(found)


def possible_misreadings(values: list[str], days: np.ndarray) -> Iterator[tuple[int, str]]:
    """For each way that `all_days` may have erred: a text's position, and what to say after quoting it."""
    future = np.flatnonzero(days > days_of(np.array(np.datetime64("now")))).tolist()
    for k in [k for k in future if not re.search(r"\d{4}", values[k])][:1]:
        year = np.datetime64(int(days[k]), "D").astype("M8[Y]")
        yield k, f"has a two-digit year, read as {year}. If that is the wrong century, write four digits."
    short = [k for k, value in enumerate(values) if len(value) < 10 and _WITHOUT_SECONDS.fullmatch(value)]
    if short and (days[short].max() > 1 or any(map(_WITH_SECONDS.fullmatch, values))):
        yield short[0], "was read as hours and minutes. If such cells are minutes and seconds, write h:mm:ss."


def _in_full(duration: str) -> str:
    """pandas wants hours, minutes and seconds. Only seconds have fractions."""
    if duration.count(":") != 1:
        return duration
    return re.sub(r"(\d+:)", r"0:\1", duration) if "." in duration else f"{duration}:00"


def _parsed(texts: list[str], formats: list[str]) -> np.ndarray:
    """Each text by the first format that fits it, in UTC."""
    cells, found = np.array(texts, dtype=object), np.full(len(texts), "NaT", dtype="M8[us]")
    for form in formats:
        if (unread := np.isnat(found)).any():
            moments = pd.to_datetime(cells[unread], format=form, utc=True, errors="coerce")
            found[unread] = moments.tz_localize(None).to_numpy()
    return found
