"""Kernels that are functions of the dot product x.z."""

from typing import Annotated

import numpy as np

from kernrec_core.kernel import DotProductKernel
from kernrec_core.parameters import require_number
from kernrec_plugins.declarations import Count, Positive, check_fields, declared
from kernrec_plugins.kernels.width import Absolute, WidthKernel


@declared()
class Linear(DotProductKernel):
    """k = gamma x.z, with gamma = 2 / s^2 unless given.

    Parameters
    ----------
    gamma : float, optional
        The absolute scale.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Linear(gamma=0.5).fit(X)(X[:1], X[1:]).round(3)
    array([[0.5]])
    """

    gamma: Positive | None = None

    width_parameter = None
    formula_cost = 1.0

    def __post_init__(self) -> None:
        check_fields(self)

    @property
    def gamma_(self) -> float:
        """The gamma in use, once fitted."""
        return self.gamma or 2 / self.scale_**2

    def of_dot_product(self, dots: np.ndarray) -> np.ndarray:
        return dots * self.gamma_

    def expression(self) -> str:
        return f"{self.gamma_:.6g} * A @ B.T"


class _UnlessCoef0IsNegative:
    """A property that can also be read on the class, where it speaks of the default parameters."""

    def __get__(self, kernel: "Polynomial | None", owner: type) -> bool:
        return kernel is None or bool(kernel.coef0 >= 0)


@declared()
class Polynomial(WidthKernel, DotProductKernel):
    """k = (gamma x.z + coef0)^degree, with gamma = 1 / (s^2 w) unless given.

    It is positive definite as long as coef0 is not negative.

    Parameters
    ----------
    degree : int, default=3
        The power.
    coef0 : float, default=0.5
        The constant term.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Polynomial(gamma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[3.375]])
    """

    degree: Count = 3
    coef0: Annotated[float, require_number] = 0.5
    gamma: Absolute = None

    positive_definite = _UnlessCoef0IsNegative()

    @property
    def gamma_(self) -> float:
        """The gamma in use, once fitted."""
        return self.gamma or 1 / (self.scale_**2 * self.width)

    def of_dot_product(self, dots: np.ndarray) -> np.ndarray:
        base = dots * self.gamma_
        base += self.coef0
        # Repeated squaring: np.power is many times slower, above all for a negative base.
        power = base
        for bit in f"{self.degree:b}"[1:]:
            power = power * power
            if bit == "1":
                power *= base
        return power

    def expression(self) -> str:
        return f"({self.gamma_:.6g} * A @ B.T + {self.coef0:g}) ** {self.degree}"


@declared()
class Sigmoid(WidthKernel, DotProductKernel):
    """k = tanh(gamma x.z + coef0), with gamma = 2 / (s w)^2 unless given.

    The paper misprints tanh as tan; `printed` gives that.

    Parameters
    ----------
    coef0 : float, default=0.0
        The constant term.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Sigmoid(gamma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.762]])
    """

    coef0: Annotated[float, require_number] = 0.0
    gamma: Absolute = None
    printed: bool = False

    positive_definite = False
    formula_cost = 6.0

    @property
    def gamma_(self) -> float:
        """The gamma in use, once fitted."""
        return self.gamma or 2 / (self.scale_ * self.width) ** 2

    def of_dot_product(self, dots: np.ndarray) -> np.ndarray:
        argument = dots * self.gamma_
        argument += self.coef0
        return (np.tan if self.printed else np.tanh)(argument, out=argument)

    def expression(self) -> str:
        return f"np.{'tan' if self.printed else 'tanh'}({self.gamma_:.6g} * A @ B.T + {self.coef0:g})"
