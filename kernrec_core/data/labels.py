"""Check a target, and number its classes."""

from numbers import Real
from typing import Any

import numpy as np

from kernrec_core.errors import InputError

# One-against-one needs a binary SVM for each pair, so its cost grows with the square of this.
MAX_CLASSES = 500


def encode_labels(y: Any, name: str = "y") -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's index among them."""
    y = target_array(y, name, "class")
    classes, codes = _unique_objects(y, name) if y.dtype == object else np.unique(y, return_inverse=True)
    fractions = np.array([label for label in classes if isinstance(label, float | np.floating)])
    if not np.isfinite(fractions).all():
        raise InputError(f"{name} contains NaN or infinity. Leave out the rows that have no class.")
    if (fractions % 1).any():
        raise InputError(
            f"Unknown label type: {name} is continuous (it holds {fractions[fractions % 1 > 0][0]:g}), "
            "but a classifier needs classes. Choose another target, or cut this one into ranges."
        )
    if len(classes) < 2:
        raise InputError(f"{name} holds only one class, so there is nothing to separate. Check the target.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{name} has {len(classes):,} different values, and the limit is {MAX_CLASSES} classes. "
            "Choose another target, or merge rare classes."
        )
    return classes, codes.astype(np.int64, copy=False)


def target_array(y: Any, name: str, noun: str) -> np.ndarray:
    """`y` as an array with one entry for each row. `noun`, "class" or "number", is for the messages."""
    if y is None:
        raise InputError(f"This requires y to be passed, but the target y is None. Give each row's {noun}.")
    y = label_array(y)
    if y.ndim != 1:
        raise InputError(f"{name} should be a 1d array with one {noun} per row, but its shape is {y.shape}.")
    if y.dtype.kind == "c":
        raise InputError(f"Complex data not supported. Give each row's {noun} without an imaginary part.")
    return y


def require_same_rows(in_X: int, in_y: int, name: str = "y", entry: str = "target") -> None:
    """Refuse a target that does not line up with the rows. `entry` is what it holds for each."""
    if in_X != in_y:
        raise InputError(
            f"X and {name} have inconsistent numbers of samples: {in_X} and {in_y}. "
            f"Give one {entry} for each row."
        )


def label_array(y: Any) -> np.ndarray:
    """Like `np.asarray`, but a NaN in a list of text is no class "nan", and numbers are never objects."""
    if hasattr(y, "to_pylist"):  # Arrow's way to NumPy turns a dictionary's nulls into its last value
        y = y.to_pylist()
    elif str(getattr(y, "dtype", "")).endswith("Int128"):  # of polars; NumPy has no such type
        y = y.to_list()
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        given = np.asarray(y, dtype=object)
        return labels if all(isinstance(label, str) for label in given.flat) else given
    if labels.dtype == object and all(isinstance(label, Real | np.bool_) for label in labels.flat):
        return np.array(labels.tolist())
    return labels


def is_missing(label: object) -> bool:
    """Whether a label is any library's missing value."""
    return repr(label) in ("None", "nan", "<NA>", "NaT")


def _unique_objects(y: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Like `np.unique`, which would sort every row's Python object and trip over missing values."""
    labels = y.tolist()
    distinct = set(labels)
    if any(map(is_missing, distinct)):
        raise InputError(
            f"{name} contains NaN or another missing value. Leave out the rows that have no class."
        )
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise InputError(
            f"Unknown label type: {name} mixes text and numbers. Make them all one or the other."
        )
    classes = sorted(distinct)
    index = {label: code for code, label in enumerate(classes)}
    return np.array(classes, dtype=object), np.array([index[label] for label in labels])
