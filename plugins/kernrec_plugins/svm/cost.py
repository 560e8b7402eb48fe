"""A deterministic stand-in for the time of one stand-alone fit and predict.

The unit is one pass of simple arithmetic over one array element, as in `Kernel.cost`.
"""

from typing import Any

_SHARED_PER_VALUE = 6.0  # the distance or dot product behind a kernel's value, and storing it
_PER_SOLVER_WORK = 1.2


def work_cost(value_cost: Any, train_rows: Any, test_rows: Any, support_vectors: Any, work: Any) -> Any:
    """Half the training Gram matrix, the solver's work, and test rows against support vectors."""
    values = train_rows * (train_rows + 1) / 2 + test_rows * support_vectors
    return values * (value_cost + _SHARED_PER_VALUE) + _PER_SOLVER_WORK * work
