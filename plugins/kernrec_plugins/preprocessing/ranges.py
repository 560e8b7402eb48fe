"""Notice new values that lie far from the training ones, as those in another unit do.

Two tests, each set so that rows like the training ones should set it off in under one table in a thousand:
many values beyond the usual range, and a single value farther out than the column's tail can explain.
"""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from kernrec_core.data.columns import MOST_WARNINGS, Columns
from kernrec_core.data.frames import MISSING_TEXT
from kernrec_core.errors import listed
from kernrec_core.terminal import log

#: The rows of `Columns.ranges`. `low` and `high` bound the usual values, of which `counted` were looked at.
FACTS = ("least", "most", "low", "high", "counted", "tail", "rows", "missing")

_ODDS_AGAINST = 1000
# The usual range is the central 98% of the values, widened on each side by this share of its width.
_MARGIN = 0.2
_MANY = 0.1
# No single value is far within this many whole ranges of the training ones.
_LEAST_REACH = 3
_MOST_ROWS, _MOST_CELLS = 2000, 1_000_000
_ROWS_TO_EXPECT_A_VALUE = 5
_DAYS_AHEAD = 30 * 365  # dates up to so much later than the training ones are to be expected

AnyColumns = TypeVar("AnyColumns", bound=Columns)


def learn_columns(X: Any) -> tuple[Columns, np.ndarray]:
    """Like `Columns.learn`, with the ranges that `warn_of_strange_values` needs."""
    columns, values = Columns.learn(X)
    ranges, is_numeric = np.full((len(FACTS), values.shape[1]), np.nan), columns.levels == 0
    ranges[FACTS.index("missing")] = np.isnan(values).mean(axis=0)
    if is_numeric.any():
        ranges[:, is_numeric] = ranges_of(values if is_numeric.all() else values[:, is_numeric])
    return replace(columns, ranges=ranges), values


def without_ranges(columns: AnyColumns, places: Any) -> AnyColumns:
    """For columns in which new values are to be expected."""
    if columns.ranges is None:
        return columns
    ranges = columns.ranges.copy()
    ranges[:, places] = np.nan
    return replace(columns, ranges=ranges)


def ranges_of(values: np.ndarray) -> np.ndarray:
    """The `FACTS` about each column."""
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    ordered = np.sort(_without_zeros(_thinned(values), least, most), axis=0)
    counted = (~np.isnan(ordered)).sum(axis=0)
    places = np.rint(np.outer([0.01, 0.25, 0.5, 0.75, 0.99], counted - 1)).astype(np.int64)
    low, lower, median, upper, high = np.take_along_axis(ordered, places, axis=0)
    with np.errstate(all="ignore"):  # constant and empty columns give NaN, which nothing lies beyond
        # A Pareto tail with this index thins from the quartile's 1/4 to the extreme's 1/n, as ours does.
        stretch = np.fmax((most - median) / (upper - median), (median - least) / (median - lower))
        tail = np.log(counted / 4) / np.log(stretch)
        # Smaller units bring positive values nearer to 0, never past it, so the margin is a factor there.
        margin, factor = _MARGIN * (high - low), np.abs(low / high) ** _MARGIN
        low = np.where(low > 0, np.fmax(low - margin, low * factor), low - margin)
        high = np.where(high < 0, np.fmin(high + margin, high / factor), high + margin)
    rows, missing = np.full(len(least), len(values)), np.isnan(values).mean(axis=0)
    return np.array([least, most, low, high, counted, tail, rows, missing])


def warn_of_strange_values(columns: Columns, values: np.ndarray) -> None:
    """Warn of each column in which `values`, from `columns.values`, are unlike those of training."""
    if columns.sparse:
        return
    values = values[:, : len(columns.names)]  # without the derived ones
    missing = np.isnan(values)
    # A model file of format 1 has no ranges.
    was_missing = (
        np.zeros(len(columns.names)) if columns.ranges is None else columns.ranges[FACTS.index("missing")]
    )
    if len(values) >= _ROWS_TO_EXPECT_A_VALUE:
        is_lost = missing.all(axis=0) & (was_missing ** len(values) * len(columns.names) < 1 / _ODDS_AGAINST)
        if lost := [columns.names[j] for j in np.flatnonzero(is_lost)]:
            log.warning(f"No row has a value for {listed(lost)}, so the predictions may be poor.")
    if columns.ranges is None or not len(values):
        return
    for j in np.flatnonzero(missing.any(axis=0) & (was_missing == 0)).tolist():
        if words := sorted({*MISSING_TEXT, "None"}.intersection(columns.categories[j] or ())):
            log.warning(
                f"Column {columns.names[j]!r} has missing values. In training it had none, but it had the "
                f"category {listed(words)}. If that was read as missing, use the model's read_rows."
            )
    if any(is_date := [kind in ("date", "days") for kind in columns.kinds]):
        ahead = (values - columns.ranges[FACTS.index("most")]) * is_date
        values = np.where((ahead > 0) & (ahead < _DAYS_AHEAD), np.nan, values)
    far = far_values(columns.ranges, values)
    for j in list(far)[:MOST_WARNINGS]:
        example, least, most = (_written(x, columns.kinds[j]) for x in (far[j][0], *columns.ranges[:2, j]))
        log.warning(
            f"Column {columns.names[j]!r} lies far from its training values ({least} to {most}) {far[j][1]}, "
            f"such as {example}. Check its unit and its coding, or the predictions may be wrong."
        )
    if others := [columns.names[j] for j in list(far)[MOST_WARNINGS:]]:
        log.warning(f"The values of {listed(others, 20)} lie far from the training ones too.")


def far_values(ranges: np.ndarray, values: np.ndarray) -> dict[int, tuple[float, str]]:
    """For each column that has some: an example, and the rows that they are in."""
    least, most, low, high, counted, tail, rows, _ = ranges
    # One row cannot be many, so it is far only if it lies beyond the least reach. That is quick to see.
    if len(values) == 1 and not (abs(values / 8 - least / 8) > (most / 8 - least / 8) * _LEAST_REACH).any():
        return {}
    is_used = least < most
    odds = _ODDS_AGAINST * max(1, is_used.sum())
    sample = _without_zeros(_thinned(values), least, most)
    is_unusual, n = (sample < low) | (sample > high), (~np.isnan(sample)).sum(axis=0)
    with np.errstate(all="ignore"):
        # Chernoff's bound on seeing such a share by chance. Few training values leave the range in doubt.
        share, chance = is_unusual.sum(axis=0) / n, 0.02 + 2 / (counted + 1)
        rest = np.nan_to_num((1 - share) * np.log((1 - share) / (1 - chance)))
        evidence = np.minimum(n, counted) * (share * np.log(share / chance) + rest)
        many = is_used & (share >= np.maximum(_MANY, chance)) & (evidence > np.log(odds))

        stretch = (odds * len(values) / rows) ** (1 / np.fmax(tail, 1)) / 2
        reach = (most - least) * np.fmax(_LEAST_REACH, stretch)
        is_extreme = (values < least - reach) | (values > most + reach)
    far = {}
    for j in np.flatnonzero(many | (is_used & is_extreme.any(axis=0))).tolist():
        if many[j]:
            far[j] = sample[is_unusual[:, j].argmax(), j], f"in {is_unusual[:, j].mean():.0%} of the rows"
        else:
            row, others = is_extreme[:, j].argmax(), is_extreme[:, j].sum() - 1
            far[j] = values[row, j], f"in row {row + 1:,}" + (f" and {others:,} more" if others else "")
    return far


def _thinned(values: np.ndarray) -> np.ndarray:
    size = np.clip(_MOST_CELLS // values.shape[1], 50, _MOST_ROWS)
    if len(values) <= size:
        return values
    return values[np.random.default_rng(0).integers(len(values), size=size)]


def _without_zeros(values: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Zero is zero in any unit, and in many columns it would drown the other values."""
    return np.where((values == 0) & (least <= 0) & (most >= 0), np.nan, values)


def _written(value: float, kind: str) -> str:
    if kind in ("date", "days") and abs(value) < 3e6:
        return str(np.datetime64(round(value * 86_400), "s")).removesuffix("T00:00:00")
    return f"{value * 86_400:.4g} s" if kind == "duration" else f"{value:.5g}"
