"""The table that classifiers are fitted on, sorted once for any number of fits."""

from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba import boolean
from numba.extending import intrinsic

from kernrec_core.compilation import compiled
from kernrec_core.errors import InputError


class Predictor(Protocol):
    """What each `fit_...` function of this package returns."""

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """One row of class probabilities for each row of `values`."""


class TableArrays(NamedTuple):
    """A `SortedTable` as compiled code takes it."""

    values: np.ndarray
    levels: np.ndarray
    by_column: np.ndarray  # the values, transposed
    order: np.ndarray  # for each column, the rows by rising value, with missing values last
    rank: np.ndarray  # for each column, every row's place in `order`


class SortedTable:
    """Values as in `Dataset`: a category is its index, NaN is missing, and `levels` is 0 for numbers.

    A fit takes the table and a class index for each row. A row of class -1 is left out entirely,
    so folds and pairs of labels share one table and one sort.
    """

    def __init__(self, values: np.ndarray, levels: np.ndarray) -> None:
        self.values = pinned(values, np.float64)
        self.levels = pinned(levels, np.int64)
        # Compiled loops do not check their indices, so whatever becomes one is checked here.
        if self.values.ndim != 2 or self.levels.shape != self.values.shape[1:] or (self.levels < 0).any():
            raise InputError("Give a matrix of values, and for each column its number of categories or 0.")
        if self.levels.any() and (self.values >= np.where(self.levels, self.levels, np.nan)).any():
            raise InputError("A category's index must be below its column's number of categories.")

    def checked(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        """`y`, ready for a compiled loop."""
        y = pinned(y, np.int64)
        if y.shape != self.values.shape[:1] or y.max(initial=0) >= n_classes:
            raise InputError(f"y must give each of the {len(self.values)} rows a class below {n_classes}.")
        return y

    @cached_property
    def arrays(self) -> TableArrays:
        """Sorted on first use, as IB1 needs no order."""
        by_column = self.values.T.copy()
        order = np.argsort(by_column, axis=1, kind="stable").astype(np.uint32)
        rank = np.empty_like(order)
        np.put_along_axis(rank, order, np.arange(len(self.values), dtype=np.uint32), axis=1)
        return TableArrays(self.values, self.levels, by_column, order, rank)


def pinned(array: np.ndarray, dtype: type) -> np.ndarray:
    """`array` in the one layout that the loops are compiled for. It is copied only if it has another."""
    array = np.ascontiguousarray(array, dtype=dtype)
    return array if array.flags.writeable else array.copy()


def queries(values: np.ndarray, n_columns: int) -> np.ndarray:
    """Rows to classify, ready for a compiled loop."""
    values = pinned(values, np.float64)
    if values.shape[1:] != (n_columns,):
        raise InputError(f"The model needs rows of {n_columns} values, not an array of shape {values.shape}.")
    return values


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, False))

    return word(word), generate


@compiled
def sort_rows(
    rows: np.ndarray, order: np.ndarray, rank: np.ndarray, marks: np.ndarray, result: np.ndarray
) -> None:
    """Write the distinct `rows` to `result` by rising value of one column, without comparing any.

    Each row sets the bit of its rank in `marks`, and the bits are read back in order, which clears them.
    Here and in other hot loops, an index is made unsigned to spare numba's test for a negative one.
    """
    for row in rows:
        place = rank[row]
        marks[np.uint32(place >> 6)] |= 1 << (place & 63)
    done = 0
    for at in range(len(marks)):
        word = marks[at]
        marks[at] = 0
        while word:
            bit: int = _lowest_bit(word)  # type: ignore[call-arg]
            result[np.uint32(done)] = order[np.uint64(64 * at + bit)]
            done += 1
            word &= word - 1


@compiled
def midway(low: float, high: float) -> float:
    """A threshold that `low` does not exceed and `high` does, even if they are neighbouring floats."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low
