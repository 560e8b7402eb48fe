"""Check the weights that a user gives to rows and classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kernrec_core.errors import InputError, suggest
from kernrec_core.parameters import require_choice, require_positive


def checked_sample_weight(sample_weight: Any, y: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """A float for each row, or None. As in scikit-learn, a single number stands for every row."""
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold numbers ({error}). Give one for each row.") from error
    if weights.shape not in ((), y.shape):
        raise InputError(
            f"sample_weight has the shape {weights.shape}, but there are {len(y):,} rows. Give one for each."
        )
    weights = np.full(len(y), weights)
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise InputError(
            f"sample_weight is {weights[bad][0]:g} in row {bad.argmax() + 1:,}, but cannot be negative, "
            "missing or infinite. Use 0 to leave a row out."
        )
    if weightless := classes[np.bincount(y, weights) == 0].tolist():
        raise InputError(
            f"sample_weight is zero in every row of the class {weightless[0]!r}. "
            "Give the class some weight, or leave its rows out."
        )
    return weights


def weights_of_classes(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray | None:
    """A weight for each class, from "balanced" or `{class: weight}`; None from None."""
    if not isinstance(class_weight, Mapping):
        require_choice("class_weight, unless it maps classes to weights,", class_weight, (None, "balanced"))
        return totals.mean() / totals if class_weight else None
    labels = classes.tolist()
    # As in scikit-learn, a weight for a class that one fold lacks is fine if all others have theirs.
    if (unknown := class_weight.keys() - set(labels)) and not class_weight.keys() >= set(labels):
        wrong = min(unknown, key=str)
        retyped = [label for label in labels if str(label) == str(wrong)]
        hint = f"Write {retyped[0]!r}, as y does." if retyped else suggest(wrong, labels)
        raise InputError(f"class_weight names {wrong!r}, which is no class. {hint}")
    for label, weight in class_weight.items():
        require_positive(f"The weight of class {label!r}", weight)
    return np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
