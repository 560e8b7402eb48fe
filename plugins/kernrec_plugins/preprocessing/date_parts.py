"""The hour, weekday and season of a date, which recur in later rows as the date itself does not."""

from collections.abc import Iterable

import numpy as np

#: For each part, in seconds: its period, its unit, and its value at the start of 1970, a Thursday.
DATE_PARTS = {
    "hour": (86_400, 3600, 0),
    "weekday": (604_800, 86_400, 259_200),
    "season": (31_556_952, 86_400, 0),
}


def date_part(days: np.ndarray, part: str) -> np.ndarray:
    """The hour with its fraction, the weekday from Monday's 0, or the days since the year began."""
    period, unit, start = DATE_PARTS[part]
    value = (np.rint(days * 86_400) + start) % period / unit
    return value if part == "hour" else np.floor(value)


def date_part_columns(values: np.ndarray, parts: Iterable[tuple[int, str]]) -> list[np.ndarray]:
    """A column for each of `parts`, which is the place of a date in `values` and the name of a part."""
    return [date_part(values[:, j : j + 1], part) for j, part in parts]


def varying_parts(days: np.ndarray) -> list[str]:
    """Those that vary, and have come round again. Monthly dates have a weekday only by accident."""
    known = np.unique(days[~np.isnan(days)]) * 86_400
    if len(known) < 2:
        return []
    span, gap = np.ptp(np.quantile(known, [0.01, 0.99], method="nearest")), np.median(np.diff(known))
    return [
        part
        for part, (period, _, _) in DATE_PARTS.items()
        if span > period and (part == "hour" or gap < period) and np.ptp(date_part(known / 86_400, part))
    ]
