"""The kernels that a user brings without writing a class: a function, or its values."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from kernrec_core.data.frames import is_sparse
from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_plugins.svm.tiles import KernelFailure

PRECOMPUTED = "precomputed"


class FunctionKernel(Kernel):
    """`function(A, B)` gives the block of values between two sets of rows, as for scikit-learn's `SVC`.

    The function is no parameter, since parameters go into labels, keys and files.
    """

    width_parameter = None
    function: Callable[[np.ndarray, np.ndarray], Any]

    @classmethod
    def of(cls, function: Callable[[np.ndarray, np.ndarray], Any]) -> Self:
        kernel = cls()
        kernel.function = function
        return kernel

    @property
    def name(self) -> str:
        named = getattr(self.function, "func", self.function)  # of a `partial`
        return getattr(named, "__name__", type(named).__name__)

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        try:
            return self.function(A.copy(), B.copy())  # it may write to them
        except ValueError as error:
            raise KernelFailure(
                f"The function {self.name} refused its rows: {str(error).rstrip('.')}. It gets two "
                "2-d arrays, whose numbers are scaled unless scaling='none'."
            ) from error


class Precomputed(Kernel):
    """Looks values up in a matrix. Each row that it is given holds only its position there."""

    width_parameter = None

    def __init__(self, values: np.ndarray | None = None) -> None:
        self.values = values

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        assert self.values is not None
        return self.values[np.ix_(A[:, 0].astype(np.int64), B[:, 0].astype(np.int64))]


def positions(rows: int) -> np.ndarray:
    """The table that stands in for a precomputed matrix."""
    return np.arange(rows, dtype=np.float64)[:, None]


def checked_gram(X: Any, training_rows: int | None = None) -> np.ndarray:
    """Kernel values against the training rows. While fitting, those are the rows of `X` itself."""
    from sklearn.utils import check_array

    lead = f"With kernel={PRECOMPUTED!r}, X must hold each row's kernel values against the training rows"
    try:
        gram = check_array(X.toarray() if is_sparse(X) else X, dtype=[np.float64, np.float32])
    except ValueError as error:
        raise InputError(f"{lead}. {error}") from error
    if gram.shape[1] != (expected := training_rows or len(gram)):
        raise InputError(
            f"{lead}. X has {gram.shape[1]} features, but kernrec is expecting {expected} features as input."
        )
    if training_rows is None:
        step = -(-len(gram) // 1000)  # some rows show it, without a second matrix
        if abs(gram[::step] - gram.T[::step]).max() > 1e-4 * abs(gram[::step]).max():
            raise InputError(f"{lead}, but it is not symmetric. Give its columns in the order of its rows.")
    return gram
