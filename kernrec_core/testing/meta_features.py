"""The contract of meta-feature families."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.meta_features import MetaFeatureFamily
from kernrec_core.testing.contract import enforce, require


def _table(
    counts: tuple[int, ...] = (20, 12, 8),
    levels: tuple[int, ...] = (0, 0, 0, 3),
    change: Callable[[np.ndarray], np.ndarray] = lambda values: values,
) -> Dataset:
    random = np.random.default_rng(0)
    y = np.repeat(np.arange(len(counts)), counts)
    columns = [random.permutation(len(y)) % n if n else random.normal(size=len(y)) + y for n in levels]
    return Dataset(change(np.column_stack(columns).astype(float)), np.array(levels), y)


def _with_missing_values(values: np.ndarray) -> np.ndarray:
    return np.where(np.random.default_rng(0).random(values.shape) < 0.2, np.nan, values)


_CASES: dict[str, Callable[[], Dataset]] = {
    "an ordinary table": _table,
    "missing values": partial(_table, change=_with_missing_values),
    "a constant column": partial(_table, change=lambda values: values * [0, 1, 1, 1]),
    "no numeric columns": partial(_table, levels=(2, 3, 4)),
    "one column": partial(_table, levels=(0,)),
    "more columns than rows": partial(_table, counts=(6, 6), levels=(0,) * 40),
    "a class of one row": partial(_table, counts=(20, 10, 1)),
    "equal rows of different classes": partial(_table, (10, 10), (0, 0), lambda v: np.tile(v[:2], (10, 1))),
    "four rows": partial(_table, counts=(2, 2)),
}


def check_meta_features(family: MetaFeatureFamily) -> None:
    """The same names for every table, finite and repeatable values, and an untouched table."""
    enforce(family, MetaFeatureFamily, (_gives_numbers, _is_repeatable), _CASES)


def _gives_numbers(family: MetaFeatureFamily, data: Dataset) -> None:
    require(isinstance(family.version, int), "version must be a whole number")
    values = family.extract(data)
    require(isinstance(values, dict) and values, "extract must give a dict with at least one entry")
    for name, value in values.items():
        require(isinstance(name, str), f"the name {name!r} must be text")
        is_finite = isinstance(value, Real) and math.isfinite(value)
        require(is_finite, f"{name} must be a finite number, not {value}")
    require(list(values) == list(family.extract(_table())), "every table must get the same names, in order")


def _is_repeatable(family: MetaFeatureFamily, data: Dataset) -> None:
    arrays = (data.values, data.levels, data.y, data.encoded)
    before = [array.tobytes() for array in arrays]
    first = family.extract(data)
    require(before == [array.tobytes() for array in arrays], "extract must not change the table")
    repeats = repr(first) == repr(family.extract(data))
    require(repeats, "a table must always get the same values; seed any sample")
