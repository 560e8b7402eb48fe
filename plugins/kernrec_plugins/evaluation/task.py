"""Whether a target holds classes or numbers, and the SVR that is measured on numbers."""

import logging
from typing import Any

import numpy as np

from kernrec_core.data.labels import MAX_CLASSES, label_array
from kernrec_core.parameters import require_choice

#: The half-width of an SVR's tube, in deviations of the target.
EPSILON = 0.1
#: The default sample, for classes and for numbers. An SVR's problem has two copies of each row.
USUAL_ROWS = {False: 20_000, True: 5_000}

_MANY_CLASSES = 20
_log = logging.getLogger("kernrec")


def is_regression(y: Any, task: str | None) -> bool:
    """What `task` says. Without one, it is whether `y` holds numbers that cannot be classes."""
    if task is not None:
        require_choice("task", task, ("classification", "regression"))
        return task == "regression"
    if y is None or (y := label_array(y)).dtype.kind not in "iuf":
        return False
    values = np.unique(y[np.isfinite(y)])
    if regression := len(values) > MAX_CLASSES or bool((values % 1).any()):
        _log.info("y is continuous, so this is a regression.")
    elif len(values) > _MANY_CLASSES:
        _log.warning(
            f"The {len(values)} whole numbers of y were taken as classes. If they are amounts, give "
            "task='regression'; if not, task='classification' silences this."
        )
    return regression
