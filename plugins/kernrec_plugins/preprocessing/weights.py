"""Check the weights that a user gives to rows and classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError, suggest
from kernrec_core.parameters import require_choice, require_positive
from kernrec_plugins.preprocessing.regression_target import strata_of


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
    if not weights.any():
        raise InputError("sample_weight is zero in every row. Give some rows a weight.")
    if len(classes) and np.count_nonzero(totals := np.bincount(y, weights)) < 2:
        raise InputError(
            f"sample_weight is zero in every row of the class {classes.tolist()[totals.argmin()]!r}, which "
            "leaves fewer than two classes. Give two classes some weight."
        )
    return weights


def weighted_rows(data: Dataset) -> tuple[Dataset, np.ndarray, np.ndarray]:
    """`data` without the rows of weight 0, the positions of the rows that stay, and their classes' indices.

    A whole class may go, as in a sample that `BaggingClassifier` draws. The others are then renumbered.
    """
    if data.weights is None or data.weights.all():
        return data, np.arange(len(data.y)), np.arange(len(data.class_counts))
    rows = np.flatnonzero(data.weights)
    classes, y = np.unique(data.y[rows], return_inverse=True)
    y = y if data.numbers is None else strata_of(data.numbers[rows])
    return replace(data.take(rows), y=y), rows, classes


def weights_of_classes(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray | None:
    """A weight for each class, from "balanced" or `{class: weight}`; None from None."""
    if not isinstance(class_weight, Mapping):
        require_choice("class_weight, unless it maps classes to weights,", class_weight, (None, "balanced"))
        return totals.mean() / np.where(totals > 0, totals, np.inf) if class_weight else None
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
