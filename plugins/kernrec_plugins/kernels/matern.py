"""The Matérn kernel of smoothness 3/2 (Rasmussen and Williams 2006, section 4.2)."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.kernel import DistanceKernel
from kernrec_plugins.kernels.checks import check_width

_FARTHEST = 60  # beyond it values count for nothing, and subnormal numbers are slow


@dataclass
class Matern32(DistanceKernel):
    """k = (1 + u) exp(-u), where u = d / sigma and sigma = s w / 2 unless given.

    It is smoother than the Laplace kernel, and less so than RBF. Use it with the scaling `learned_map`.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    sigma : float, optional
        The absolute scale, in place of `width`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Matern32(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.91]])
    """

    width: float = 1.0
    sigma: float | None = None

    formula_cost = 14.0

    def __post_init__(self) -> None:
        check_width(self.width, "sigma", self.sigma)

    @property
    def _sigma(self) -> float:
        return self.sigma or self.scale_ * self.width / 2

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        minus_u = np.sqrt(squared)
        minus_u *= -1 / self._sigma
        values = np.exp(np.maximum(minus_u, -_FARTHEST, out=minus_u))
        values *= np.subtract(1, minus_u, out=minus_u)
        return values

    def expression(self) -> str:
        return f"u = d / {self._sigma:.6g}\n(1 + u) * np.exp(-u)"
