"""What each scaling means on sparse rows, where zeros must stay zeros.

range: each column's largest size becomes 1.
rank: as in TF-IDF, but under a square root, which tames large counts; then each row gets a length of 1.
"""

from typing import Any

import numpy as np

from kernrec_core.errors import InputError

_POSSIBLE = ("standard", "rank", "range", "none")


def require_possible(name: str) -> None:
    """Refuse a scaling that is only for dense rows."""
    if name not in _POSSIBLE:
        raise InputError(
            f"The scaling {name!r} is not for a sparse table. Choose one of {', '.join(_POSSIBLE)}, "
            "or pass X dense."
        )


def factors_for(name: str, X: Any) -> np.ndarray | None:
    """What each column is multiplied by."""
    require_possible(name)
    if name == "range":
        largest = abs(X).max(axis=0).toarray().ravel()
        return 1 / np.where(largest > 0, largest, 1)
    if name == "rank":
        return 1 + np.log((1 + len(X)) / (1 + np.bincount(X.indices, minlength=X.shape[1])))
    return None


def scaled(X: Any, factors: np.ndarray | None, rooted: bool) -> Any:
    """The rows times the factors; if `rooted`, their square roots, in rows of length 1."""
    X = X if factors is None else X.with_values(X.data * factors[X.indices])
    if not rooted:
        return X
    totals = np.repeat(abs(X).sum(axis=1), np.diff(X.indptr))
    return X.with_values(np.sign(X.data) * np.sqrt(np.abs(X.data) / np.where(totals > 0, totals, 1)))
