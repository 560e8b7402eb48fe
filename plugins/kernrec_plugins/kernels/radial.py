"""Kernels that fall steadily with the Euclidean distance d."""

import numpy as np

from kernrec_core.kernel import DistanceKernel
from kernrec_plugins.declarations import declared
from kernrec_plugins.kernels.width import Absolute, SigmaKernel, WidthKernel

# Beyond this many sigmas the Matérn kernel counts for nothing, and subnormal numbers are slow.
_FARTHEST = 60


@declared()
class RBF(WidthKernel, DistanceKernel):
    """k = exp(-gamma d^2), with gamma = 2 / (s w)^2 unless given: one over the total variance at w = 1.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> RBF(gamma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.779]])
    """

    gamma: Absolute = None

    formula_cost = 6.0

    @property
    def gamma_(self) -> float:
        """The gamma in use, once fitted."""
        return self.gamma or 2 / (self.scale_ * self.width) ** 2

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        exponent = squared * -self.gamma_
        return np.exp(exponent, out=exponent)

    def expression(self) -> str:
        return f"np.exp(-{self.gamma_:.6g} * d**2)"


@declared()
class Laplace(SigmaKernel, DistanceKernel):
    """k = exp(-d / sigma), with sigma = s w unless given.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Laplace(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.607]])
    """

    formula_cost = 11.0

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        exponent = np.sqrt(squared)
        exponent *= -1 / self._sigma
        return np.exp(exponent, out=exponent)

    def expression(self) -> str:
        return f"np.exp(-d / {self._sigma:.6g})"


@declared()
class RationalQuadratic(WidthKernel, DistanceKernel):
    """k = 1 - d^2 / (d^2 + c), with c = (s w)^2 / 2 unless given.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> RationalQuadratic(c=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.8]])
    """

    c: Absolute = None

    @property
    def _c(self) -> float:
        return self.c or (self.scale_ * self.width) ** 2 / 2

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        denominator = squared + self._c
        return np.divide(self._c, denominator, out=denominator)

    def expression(self) -> str:
        return f"1 / (1 + d**2 / {self._c:.6g})"


@declared()
class Multiquadric(WidthKernel, DistanceKernel):
    """k = -sqrt(d^2 + c^2). Unless c is given, c = s w / 2 and k is divided by s.

    With the minus it is conditionally positive definite, which is all that an SVM with a bias needs.
    The paper prints it without, which turns the SVM's problem upside down; `printed` gives that.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Multiquadric(c=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[-1.118]])
    """

    c: Absolute = None
    printed: bool = False

    positive_definite = False
    formula_cost = 10.0

    @property
    def _c(self) -> float:
        return self.c or self.scale_ * self.width / 2

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        values = squared + self._c**2
        np.sqrt(values, out=values)
        values *= (1 if self.printed else -1) / (1 if self.c else self.scale_)
        return values

    def expression(self) -> str:
        return f"{'' if self.printed else '-'}np.hypot(d, {self._c:.6g}) / {1 if self.c else self.scale_:.6g}"


@declared()
class Matern32(SigmaKernel, DistanceKernel):
    """k = (1 + u) exp(-u), where u = d / sigma and sigma = s w / 2 unless given.

    This is the Matérn kernel of smoothness 3/2 (Rasmussen and Williams 2006, section 4.2). It is smoother
    than the Laplace kernel, and less so than RBF. Use it with the scaling `learned_map`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Matern32(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.91]])
    """

    formula_cost = 14.0
    _sigma_per_scale = 0.5

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        minus_u = np.sqrt(squared)
        minus_u *= -1 / self._sigma
        values = np.exp(np.maximum(minus_u, -_FARTHEST, out=minus_u))
        values *= np.subtract(1, minus_u, out=minus_u)
        return values

    def expression(self) -> str:
        return f"u = d / {self._sigma:.6g}\n(1 + u) * np.exp(-u)"
