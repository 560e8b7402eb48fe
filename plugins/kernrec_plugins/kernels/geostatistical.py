"""Covariance models from geostatistics, which are positive definite only in few dimensions."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.kernel import DistanceKernel
from kernrec_core.parameters import require_choice
from kernrec_plugins.kernels.checks import check_width


def _share_of_range(squared: np.ndarray, sigma: float) -> np.ndarray:
    u = np.sqrt(squared)
    u *= 1 / sigma
    return np.minimum(u, 1, out=u)


@dataclass
class Spherical(DistanceKernel):
    """k = 1 - 1.5 u + 0.5 u^3, where u = min(d / sigma, 1) and sigma = 2 s w unless given.

    Positive definite in up to three dimensions.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    sigma : float, optional
        The absolute range, in place of `width`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Spherical(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.312]])
    """

    width: float = 1.0
    sigma: float | None = None

    positive_definite = False
    formula_cost = 14.0

    def __post_init__(self) -> None:
        check_width(self.width, "sigma", self.sigma)

    @property
    def _sigma(self) -> float:
        return self.sigma or 2 * self.scale_ * self.width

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


@dataclass
class Circular(DistanceKernel):
    """k = (2 / pi)(arccos u - u sqrt(1 - u^2)), where u = min(d / sigma, 1) and sigma = 2 s w unless given.

    Positive definite in up to two dimensions. The paper prints arccos(-u), which rises to 2 and then
    jumps to 0 at u = 1; `printed` gives that.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    sigma : float, optional
        The absolute range, in place of `width`.
    printed : bool, default=False
        Use the formula as the paper prints it.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Circular(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.391]])
    """

    width: float = 1.0
    sigma: float | None = None
    printed: bool = False

    positive_definite = False
    formula_cost = 27.0

    def __post_init__(self) -> None:
        check_width(self.width, "sigma", self.sigma)
        require_choice("printed", self.printed, (False, True))

    @property
    def _sigma(self) -> float:
        return self.sigma or 2 * self.scale_ * self.width

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        u = _share_of_range(squared, self._sigma)
        values = np.where(u < 1, np.arccos(-u), 0) if self.printed else np.arccos(u)
        values -= u * np.sqrt(1 - u * u)
        values *= 2 / np.pi
        return values

    def expression(self) -> str:
        angle = "np.arccos(-u) * (u < 1)" if self.printed else "np.arccos(u)"
        return f"u = np.minimum(d / {self._sigma:.6g}, 1)\n2 / np.pi * ({angle} - u * np.sqrt(1 - u**2))"


@dataclass
class Wave(DistanceKernel):
    """k = sin(d / theta) / (d / theta), and 1 at d = 0, with theta = s w / 2 unless given.

    Positive definite in up to three dimensions.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    theta : float, optional
        The absolute scale, in place of `width`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Wave(theta=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.959]])
    """

    width: float = 1.0
    theta: float | None = None

    positive_definite = False
    formula_cost = 60.0

    def __post_init__(self) -> None:
        check_width(self.width, "theta", self.theta)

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
