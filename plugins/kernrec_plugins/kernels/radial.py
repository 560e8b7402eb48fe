"""Kernels that fall steadily with the Euclidean distance d."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.kernel import DistanceKernel
from kernrec_core.parameters import require_choice
from kernrec_plugins.kernels.checks import check_width


@dataclass
class RBF(DistanceKernel):
    """k = exp(-gamma d^2), with gamma = 2 / (s w)^2 unless given: one over the total variance at w = 1.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    gamma : float, optional
        The absolute scale, in place of `width`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> RBF(gamma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.779]])
    """

    width: float = 1.0
    gamma: float | None = None

    formula_cost = 6.0

    def __post_init__(self) -> None:
        check_width(self.width, "gamma", self.gamma)

    @property
    def gamma_(self) -> float:
        """The gamma in use, once fitted."""
        return self.gamma or 2 / (self.scale_ * self.width) ** 2

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        exponent = squared * -self.gamma_
        return np.exp(exponent, out=exponent)

    def expression(self) -> str:
        return f"np.exp(-{self.gamma_:.6g} * d**2)"


@dataclass
class Laplace(DistanceKernel):
    """k = exp(-d / sigma), with sigma = s w unless given.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    sigma : float, optional
        The absolute scale, in place of `width`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Laplace(sigma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.607]])
    """

    width: float = 1.0
    sigma: float | None = None

    formula_cost = 11.0

    def __post_init__(self) -> None:
        check_width(self.width, "sigma", self.sigma)

    @property
    def _sigma(self) -> float:
        return self.sigma or self.scale_ * self.width

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        exponent = np.sqrt(squared)
        exponent *= -1 / self._sigma
        return np.exp(exponent, out=exponent)

    def expression(self) -> str:
        return f"np.exp(-d / {self._sigma:.6g})"


@dataclass
class RationalQuadratic(DistanceKernel):
    """k = 1 - d^2 / (d^2 + c), with c = (s w)^2 / 2 unless given.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    c : float, optional
        The absolute scale, in place of `width`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> RationalQuadratic(c=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.8]])
    """

    width: float = 1.0
    c: float | None = None

    formula_cost = 4.0

    def __post_init__(self) -> None:
        check_width(self.width, "c", self.c)

    @property
    def _c(self) -> float:
        return self.c or (self.scale_ * self.width) ** 2 / 2

    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        denominator = squared + self._c
        return np.divide(self._c, denominator, out=denominator)

    def expression(self) -> str:
        return f"1 / (1 + d**2 / {self._c:.6g})"


@dataclass
class Multiquadric(DistanceKernel):
    """k = -sqrt(d^2 + c^2). Unless c is given, c = s w / 2 and k is divided by s.

    With the minus it is conditionally positive definite, which is all that an SVM with a bias needs.
    The paper prints it without, which turns the SVM's problem upside down; `printed` gives that.

    Parameters
    ----------
    width : float, default=1.0
        w, relative to s.
    c : float, optional
        The absolute scale, in place of `width`.
    printed : bool, default=False
        Use the formula as the paper prints it.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Multiquadric(c=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[-1.118]])
    """

    width: float = 1.0
    c: float | None = None
    printed: bool = False

    positive_definite = False
    formula_cost = 10.0

    def __post_init__(self) -> None:
        check_width(self.width, "c", self.c)
        require_choice("printed", self.printed, (False, True))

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
