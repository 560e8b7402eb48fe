"""The linear spline kernel with infinitely many knots."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_core.parameters import require_positive


@dataclass
class Spline(Kernel):
    """k = the product over columns of 1 + xz + xz m - (x + z) m^2 / 2 + m^3 / 3, where m = min(x, z).

    Each column's training range is mapped to [0, 1 / w], and new rows are clipped to it. Each factor is
    scaled to a unit diagonal, because the bare product overflows on wide tables.

    Parameters
    ----------
    width : float, default=1.0
        w; the larger it is, the closer the kernel is to linear.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Spline().fit(X)(X[:1], X[1:]).round(3)
    array([[0.655]])
    """

    width: float = 1.0

    def __post_init__(self) -> None:
        require_positive("width", self.width)

    def fit(self, X: np.ndarray) -> Self:
        self.lowest_ = X.min(axis=0)
        span = X.max(axis=0) - self.lowest_
        self.span_ = np.where(span > 0, span, 1.0)
        return self

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        from kernrec_plugins.kernels.loops import multiply_spline_factors

        values = np.ones((len(A), len(B)))
        multiply_spline_factors(*self._by_column(A), *self._by_column(B), values)
        return values

    def cost(self, n_columns: int) -> float:
        return 6.0 + 1.3 * n_columns

    def _by_column(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = np.ascontiguousarray((np.clip((rows - self.lowest_) / self.span_, 0, 1) / self.width).T)
        return x, 1 / np.sqrt(1 + x * x * (1 + x / 3))

    def expression(self) -> str:
        """For columns that have been mapped to [0, 1]."""
        return (
            f"K = np.ones((len(A), len(B)))\nfor x, z in zip(A.T[:, :, None] / {self.width:g}, "
            f"B.T / {self.width:g}):\n    m = np.minimum(x, z)\n"
            "    K *= 1 + x * z * (1 + m) - (x + z) * m**2 / 2 + m**3 / 3\n"
            "    K /= np.sqrt((1 + x**2 + x**3 / 3) * (1 + z**2 + z**3 / 3))\nK"
        )
