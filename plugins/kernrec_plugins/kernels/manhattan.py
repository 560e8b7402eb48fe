"""The Laplace kernel of the Manhattan distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_plugins.kernels.checks import check_width

# Smaller values count for nothing, and arithmetic on subnormal numbers is many times slower.
_LEAST_EXPONENT = -60


@dataclass
class Manhattan(Kernel):
    """k = exp(-(sum of |x_j - z_j|) / sigma), with sigma = w times the sum of the columns' deviations.

    It is a product of one factor for each column, so it suits tables whose columns each have their own
    meaning. Use it with the scaling `learned_weights`.

    Parameters
    ----------
    width : float, default=1.0
        w.
    sigma : float, optional
        The absolute scale, in place of `width`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.5, 0.5]])
    >>> Manhattan(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.368]])
    """

    width: float = 1.0
    sigma: float | None = None

    def __post_init__(self) -> None:
        check_width(self.width, "sigma", self.sigma)

    def fit(self, X: np.ndarray) -> Self:
        self.scale_ = float(X.std(axis=0).sum()) or 1.0
        return self

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        from kernrec_plugins.kernels.loops import negative_manhattan_distances

        dtype, columns = np.result_type(A, B, np.float32), A.shape[1]
        padded, factor = -(-columns // 4) * 4, 1 / (self.sigma or self.scale_ * self.width)
        left, right = np.zeros((len(A), padded), dtype), np.zeros((padded, len(B)), dtype)
        left[:, :columns] = A * factor
        np.multiply(B.T, factor, out=right[:columns])
        exponent = np.empty((len(A), len(B)), dtype)
        negative_manhattan_distances(left, right, dtype.type(_LEAST_EXPONENT), exponent)
        return np.exp(exponent, out=exponent)

    def cost(self, n_columns: int) -> float:
        return 6.0 + 0.6 * n_columns

    def expression(self) -> str:
        return f'np.exp(-cdist(A, B, "cityblock") / {self.sigma or self.scale_ * self.width:.6g})'
