"""The parameters that several estimators read in the same way: seeds, and a forest's `max_features`."""

import math
from numbers import Integral
from typing import Annotated, Any

import numpy as np
from sklearn.utils import check_random_state

from kernrec_core.errors import InputError


def draw_seed(random_state: Any) -> int:
    """A whole number as it is, or else one drawn from a `RandomState` or, for None, from NumPy's own."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def columns_to_try(wanted: Any, n_columns: int) -> int:
    """The number of columns that a forest's `max_features` stands for."""
    if wanted is None:
        return n_columns
    if wanted in ("sqrt", "log2"):
        return math.isqrt(n_columns) if wanted == "sqrt" else max(1, n_columns.bit_length() - 1)
    if isinstance(wanted, int | np.integer) and not isinstance(wanted, bool) and wanted >= 1:
        return min(int(wanted), n_columns)
    if isinstance(wanted, float | np.floating) and 0 < wanted <= 1:
        return max(1, int(wanted * n_columns))
    raise InputError(
        f"max_features cannot be {wanted!r}. "
        "Give 'sqrt', 'log2', a number of columns, a share up to 1.0, or None for all."
    )


MaxFeatures = Annotated[str | float | None, lambda _, value: columns_to_try(value, 1)]
