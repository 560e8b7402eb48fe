"""The Laplace kernel of the Manhattan distance."""

from typing import Self

import numpy as np

from kernrec_plugins.declarations import declared
from kernrec_plugins.kernels.width import SigmaKernel

# Smaller values count for nothing, and arithmetic on subnormal numbers is many times slower.
_LEAST_EXPONENT = -60


@declared()
class Manhattan(SigmaKernel):
    """k = exp(-(sum of |x_j - z_j|) / sigma), with sigma = w times the sum of the columns' deviations.

    It is a product of one factor for each column, so it suits tables whose columns each have their own
    meaning. Use it with the scaling `learned_weights`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.5, 0.5]])
    >>> Manhattan(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.368]])
    """

    def fit(self, X: np.ndarray) -> Self:
        self.scale_ = float(X.std(axis=0).sum()) or 1.0
        return self

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        from kernrec_plugins.kernels.loops import negative_manhattan_distances

        dtype, columns = np.result_type(A, B, np.float32), A.shape[1]
        padded, factor = -(-columns // 4) * 4, 1 / self._sigma
        left, right = np.zeros((len(A), padded), dtype), np.zeros((padded, len(B)), dtype)
        left[:, :columns] = A * factor
        np.multiply(B.T, factor, out=right[:columns])
        exponent = np.empty((len(A), len(B)), dtype)
        negative_manhattan_distances(left, right, dtype.type(_LEAST_EXPONENT), exponent)
        return np.exp(exponent, out=exponent)

    def cost(self, n_columns: int) -> float:
        return 6.0 + 0.6 * n_columns

    def expression(self) -> str:
        return f'np.exp(-cdist(A, B, "cityblock") / {self._sigma:.6g})'
