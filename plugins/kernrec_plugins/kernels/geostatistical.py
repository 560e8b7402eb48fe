"""Covariance models from geostatistics, which are positive definite only in few dimensions."""

import numpy as np

from kernrec_core.kernel import DistanceKernel
from kernrec_plugins.declarations import declared
from kernrec_plugins.kernels.width import Absolute, SigmaKernel, WidthKernel


def _share_of_range(squared: np.ndarray, sigma: float) -> np.ndarray:
    u = np.sqrt(squared)
    u *= 1 / sigma
    return np.minimum(u, 1, out=u)


@declared()
class Spherical(SigmaKernel, DistanceKernel):
    """k = 1 - 1.5 u + 0.5 u^3, where u = min(d / sigma, 1) and sigma = 2 s w unless given.

    Positive definite in up to three dimensions.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Spherical(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.312]])
    """

    positive_definite = False
    formula_cost = 14.0
    _sigma_per_scale = 2.0

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        u = _share_of_range(squared, self._sigma)
        values = u * u
        values *= 0.5
        values -= 1.5
        values *= u
        values += 1
        return values

    def expression(self) -> str:
        return f"u = np.minimum(d / {self._sigma:.6g}, 1)\n1 - 1.5 * u + 0.5 * u**3"


@declared()
class Circular(SigmaKernel, DistanceKernel):
    """k = (2 / pi)(arccos u - u sqrt(1 - u^2)), where u = min(d / sigma, 1) and sigma = 2 s w unless given.

    Positive definite in up to two dimensions. The paper prints arccos(-u), which rises to 2 and then
    jumps to 0 at u = 1; `printed` gives that.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Circular(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.391]])
    """

    printed: bool = False

    positive_definite = False
    formula_cost = 27.0
    _sigma_per_scale = 2.0

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        u = _share_of_range(squared, self._sigma)
        values = np.where(u < 1, np.arccos(-u), 0) if self.printed else np.arccos(u)
        values -= u * np.sqrt(1 - u * u)
        values *= 2 / np.pi
        return values

    def expression(self) -> str:
        angle = "np.arccos(-u) * (u < 1)" if self.printed else "np.arccos(u)"
        return f"u = np.minimum(d / {self._sigma:.6g}, 1)\n2 / np.pi * ({angle} - u * np.sqrt(1 - u**2))"


@declared()
class Wave(WidthKernel, DistanceKernel):
    """k = sin(d / theta) / (d / theta), and 1 at d = 0, with theta = s w / 2 unless given.

    Positive definite in up to three dimensions.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Wave(theta=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.959]])
    """

    theta: Absolute = None

    positive_definite = False
    formula_cost = 60.0

    @property
    def _theta(self) -> float:
        return self.theta or self.scale_ * self.width / 2

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        angle = np.sqrt(squared)
        angle *= 1 / self._theta
        angle += 1e-20  # too small to change any value, but makes 0 / 0 come out as 1
        return np.divide(np.sin(angle), angle, out=angle)

    def expression(self) -> str:
        return f"np.sinc(d / {self._theta:.6g} / np.pi)"
