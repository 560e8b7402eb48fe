"""Whether a target holds classes or numbers."""

from typing import Any

import numpy as np

from kernrec_core.data.labels import MAX_CLASSES, label_array
from kernrec_core.parameters import require_choice
from kernrec_core.terminal import log

_MANY_CLASSES = 20


def is_regression(y: Any, task: str | None) -> bool:
    """What `task` says. Without one, it is whether `y` holds numbers that cannot be classes."""
    if task is not None:
        require_choice("task", task, ("classification", "regression"))
        return task == "regression"
    if y is None or (y := label_array(y)).dtype.kind not in "iuf":
        return False
    values = np.unique(y[np.isfinite(y)])
    if regression := len(values) > MAX_CLASSES or bool((values % 1).any()):
        log.info("y is continuous, so this is a regression.")
    elif len(values) > _MANY_CLASSES:
        log.warning(
            f"The {len(values)} whole numbers of y were taken as classes. If they are amounts, give "
            "task='regression'; if not, task='classification' silences this."
        )
    return regression
