"""How classifiers, and the learners and selectors above them, declare and read their parameters."""

import inspect
import math
import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar, dataclass_transform

import numpy as np
from sklearn.utils import check_random_state

from kernrec_core.errors import InputError

T = TypeVar("T")

# An entry of a docstring's section, and the first name that it describes.
_ENTRY = re.compile(r"(?m)^((\w+).* : .*(?:\n .*)+)")


@dataclass_transform(eq_default=False)
def estimator(cls: type[T]) -> type[T]:
    """Make a scikit-learn estimator's fields its parameters, and complete its docstring.

    Its sections Parameters and Attributes gain the entries of its base classes, so each is written once.
    """
    own, *inherited = (_sections(each.__doc__) for each in cls.__mro__ if "sklearn" not in each.__module__)
    cls = dataclass(eq=False, repr=False)(cls)  # scikit-learn prints estimators in its own way

    def entries(heading: str) -> dict[str, str]:
        texts = (sections.get(heading, "") for sections in (*reversed(inherited), own))
        return {name: entry for text in texts for entry, name in _ENTRY.findall(text)}

    parameters = entries("Parameters")
    sections = {
        "Parameters": "\n".join(parameters.get(name, name) for name in inspect.signature(cls).parameters),
        "Attributes": "\n".join(entries("Attributes").values()),
    }
    sections |= {heading: text for heading, text in own.items() if heading and heading not in sections}
    headed = (f"{heading}\n{'-' * len(heading)}\n{text}" for heading, text in sections.items() if text)
    cls.__doc__ = "\n\n".join([own[""], *headed])
    return cls


def _sections(docstring: str | None) -> dict[str, str]:
    """The text under each heading. What comes before the first is under the empty one."""
    parts = ["", *re.split(r"\n\n(\w+)\n-+\n", inspect.cleandoc(docstring or ""))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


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
