"""Check the target of a regression, and cut it into the ranges that folds and samples mirror."""

from typing import Any

import numpy as np

from kernrec_core.data.labels import is_missing, target_array
from kernrec_core.errors import InputError, shown

_MOST_STRATA, _ROWS_PER_STRATUM = 5, 10
# A wild value is this many times as far from the median as the next, and among this share of the farthest.
_GAP, _MOST_WILD, _FEWEST_TO_CALL_WILD = 6, 0.03, 30
_LARGEST = 1e150  # its square is still a number


def numeric_target(y: Any, name: str = "y") -> np.ndarray:
    """A finite float for each row."""
    y = target_array(y, name, "number")
    if y.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or durations. Give it as a number of days or seconds.")
    is_numeric = y.dtype.kind in "biuf"
    numbers = y.astype(np.float64) if is_numeric else np.array([_number(v, name) for v in y.tolist()])
    if (unusable := ~(np.abs(numbers) < _LARGEST)).any():
        raise InputError(
            f"{name} contains NaN, infinity or a value too large, first in row {unusable.argmax() + 1:,}. "
            "Leave out the rows that have no target."
        )
    return numbers


def strata_of(numbers: np.ndarray) -> np.ndarray:
    """Each row's range, numbered from 0. Equal values share one, unless nearly all rows have that value."""
    rows = len(numbers)
    count = int(np.clip(rows // _ROWS_PER_STRATUM, 2, _MOST_STRATA))
    strata = np.searchsorted(np.sort(numbers), numbers) * count // max(rows, 1)
    if np.bincount(strata, minlength=1).max() > max(rows - _ROWS_PER_STRATUM, rows / 2):
        strata = np.argsort(np.argsort(numbers, kind="stable")) * count // rows
    return np.unique(strata, return_inverse=True)[1]


def without_wild_values(numbers: np.ndarray) -> np.ndarray:
    """Clip the few values that a wide gap parts from all others. A long tail has no such gap."""
    distances = np.abs(numbers - np.median(numbers))
    ordered = np.sort(distances[distances > 0])  # a value that most rows share says nothing of the spread
    if len(ordered) < _FEWEST_TO_CALL_WILD:
        return numbers
    top = ordered[-1 - max(int(_MOST_WILD * len(ordered)), 3) :]
    if not (gaps := np.flatnonzero(top[1:] > _GAP * top[:-1])).size:
        return numbers
    usual = numbers[distances <= top[gaps[0]]]
    return numbers.clip(usual.min(), usual.max())


def target_deviation(numbers: np.ndarray) -> float:
    """The standard deviation, without wild values. `evaluate` states C, epsilon and errors in this unit."""
    if numbers.min() == numbers.max() or not (deviation := float(without_wild_values(numbers).std())):
        raise InputError("The target has the same value in every row, so no kernel can do better. Check it.")
    return deviation


def _number(value: Any, name: str) -> float:
    try:
        return np.nan if is_missing(value) else float(value)
    except (TypeError, ValueError):
        raise InputError(
            f"{name} holds {shown(value)}, but a regression needs numbers. Convert it, or fit a classifier."
        ) from None
