"""Splits that train on earlier rows and test on later ones."""

from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.frames import TypedColumn, as_table, dates_of, is_frame
from kernrec_core.errors import InputError, suggest
from kernrec_plugins.grouping.disagreement import Disagreement
from kernrec_plugins.grouping.folds import Split

#: The time that stands for the order of a file's rows.
ROW_ORDER = "rows"
#: Several periods share so much of the rows. The earlier ones are only learned from.
SHARE_IN_PERIODS = 0.5

_FEWEST_DAYS, _FEWEST_ROWS, _PIECES = 5, 200, 4
_SORTED_NUMBERS, _MOST_DISAGREEMENT = 0.01, 0.8  # of the disagreement of two rows drawn at random
_TURNS = 3  # a group that lies on both sides of the cut is tested in one split of so many


def encode_times(time: Any, X: Any, n_rows: int) -> np.ndarray | None:
    """Each row's time as a float or a NumPy date, from numbers, dates or the name of a column of `X`."""
    if time is None:
        return None
    import pandas as pd

    if isinstance(time, str):
        names = list(map(str, X.columns)) if is_frame(X := as_table(X)) else []
        if time not in names:
            raise InputError(f"time names {time!r}, which X lacks. {suggest(time, names)}")
        time = X.iloc[:, names.index(time)]
    if np.shape(time) != (n_rows,):
        raise InputError(
            f"time has the shape {np.shape(time)}, but there are {n_rows:,} rows. Give one for each."
        )
    column = TypedColumn(pd.Series(time))
    try:
        times = np.asarray(column.numbers(column.kind.replace("categorical", "date")), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"time must hold numbers or dates: {error}. Use pandas.to_datetime.") from error
    if (missing := ~np.isfinite(times)).any():
        raise InputError(
            f"The time is missing in {missing.sum():,} of the rows, first in row {missing.argmax() + 1:,}. "
            "Fill it in, or leave those rows out."
        )
    return times if column.kind in ("numeric", "duration") else dates_of(times)


def forward_splits(
    y: np.ndarray, times: np.ndarray, groups: np.ndarray | None, count: int, share: float, seed: int
) -> list[Split]:
    """The latest `share` of the rows in `count` periods, each with the rows before it. The earliest is first.

    Equal times stay together, and no group is on both sides of a split. So a group that lies on both sides
    of the cut gives up either its earlier rows or its later ones. A split that would learn from a single
    class, or test no row, is left out.
    """
    _, times, counts = np.unique(times, return_inverse=True, return_counts=True)
    before = (np.cumsum(counts) - counts)[1:] / len(times)
    wanted = 1 - share + share * np.arange(count) / count
    starts = np.unique([1 + np.abs(before - cut).argmin() for cut in wanted if len(before)])
    splits = []
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], np.inf], strict=False)):
        is_trained, is_tested = times < start, (start <= times) & (times < end)
        if groups is not None:
            both = np.intersect1d(groups[is_trained], groups[is_tested])
            both = both[np.argsort(np.random.RandomState(seed).permutation(groups.max() + 1)[both])]
            is_trained &= ~np.isin(groups, both[number % min(_TURNS, len(both) or 1) :: _TURNS])
            is_tested &= ~np.isin(groups, groups[is_trained])
        if is_tested.any() and len(np.unique(y[is_trained])) > 1:
            splits.append(Split(np.flatnonzero(is_trained), np.flatnonzero(is_tested)))
    if not splits:
        raise InputError(
            "The rows cannot be split by time: the earlier ones must differ in their target, and there must "
            "be later ones to test. Check the time."
        )
    return splits


def find_order(data: Dataset, columns: Columns) -> tuple[str, np.ndarray] | None:
    """What might have been given as the time: a column of dates, or "rows" if neighbours share their targets.

    Of several dates, it is the one that follows the order of the rows most closely.
    """
    rows = np.arange(len(data.y), dtype=np.float64)
    dates = {
        columns.names[j]: column
        for j, kind in enumerate(columns.kinds)
        if kind in ("date", "days")
        and not np.isnan(column := data.values[:, j]).any()
        and len(np.unique(np.floor(column))) >= _FEWEST_DAYS
    }
    if dates:
        return max(dates.items(), key=lambda each: abs(np.sign(np.diff(each[1])).sum()))
    changes: Any = []
    if not columns.sparse:
        changes = np.count_nonzero(np.diff(data.values[:, data.levels > 1], axis=0), axis=0)
    if len(rows) < _FEWEST_ROWS or data.groups is not None or np.isin(changes, range(1, _PIECES)).any():
        return None  # the last is a table that is sorted by a category
    targets, earlier = Disagreement(data), np.arange(len(rows) - 1)
    found, expected = targets.between(earlier, earlier + 1).sum(), targets.by_chance[1:].sum()
    # A table that is sorted by its target, in one piece or a few, is in no order of time.
    is_sorted = found < (_SORTED_NUMBERS * expected if targets.is_numeric else _PIECES * (data.y.max() + 1))
    has_spells = found < min(_MOST_DISAGREEMENT * expected, expected - 4 * expected**0.5)
    return (ROW_ORDER, rows) if has_spells and not is_sorted else None
