"""The base classes of kernels. Most kernels need only a formula, in plain NumPy."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np


class Kernel(ABC):
    """A similarity between encoded rows.

    Parameters are the constructor's arguments, stored under their own names (a dataclass does this).
    What `fit` learns goes in attributes that end in an underscore: numbers or arrays, so that a model
    file can hold them. Raise `version` whenever the values change, so that stored results are measured again.

    Attributes
    ----------
    positive_definite : bool
        Whether every Gram matrix is positive semi-definite, in any number of dimensions.
    width_parameter : str or None
        The parameter that a search varies around its default to widen the kernel.
    formula_cost : float
        What the formula costs per value, counted in passes of simple arithmetic over an array.

    Examples
    --------
    >>> class Overlap(Kernel):
    ...     def __call__(self, A, B):
    ...         return (A[:, None] == B).sum(axis=2)
    >>> Overlap()(np.eye(2), np.eye(2)).tolist()
    [[2, 0], [0, 2]]
    """

    version: ClassVar[int] = 1
    positive_definite: ClassVar[bool] = True
    width_parameter: ClassVar[str | None] = "width"
    formula_cost: ClassVar[float] = 4.0

    def fit(self, X: np.ndarray) -> Self:
        """Learn `scale_`, the root mean squared distance between the training rows."""
        self.scale_ = float(np.sqrt(2 * X.var(axis=0).sum())) or 1.0
        return self

    @abstractmethod
    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """The (len(A), len(B)) block of values between two sets of rows."""

    def cost(self, n_columns: int) -> float:
        """The cost of one value, in the unit of `formula_cost`. BLAS makes a column's share small."""
        return self.formula_cost + n_columns / 4


class DistanceKernel(Kernel):
    """A function of the Euclidean distance. Kernels of this kind share one distance matrix.

    Examples
    --------
    >>> class Cauchy(DistanceKernel):
    ...     def of_squared_distance(self, squared):
    ...         return 1 / (1 + squared)
    >>> Cauchy()(np.array([[0.0]]), np.array([[1.0]])).tolist()
    [[0.5]]
    """

    @abstractmethod
    def of_squared_distance(self, squared: np.ndarray) -> np.ndarray:
        """The kernel's values, element by element. `squared` is shared, so leave it unchanged."""

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return self.of_squared_distance(squared_distances(A, B))


class DotProductKernel(Kernel):
    """A function of the dot product. Kernels of this kind share one matrix of dot products.

    Examples
    --------
    >>> class Square(DotProductKernel):
    ...     def of_dot_product(self, dots):
    ...         return dots**2
    >>> Square()(np.array([[2.0]]), np.array([[3.0]])).tolist()
    [[36.0]]
    """

    @abstractmethod
    def of_dot_product(self, dots: np.ndarray) -> np.ndarray:
        """The kernel's values, element by element. `dots` is shared, so leave it unchanged."""

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return self.of_dot_product(A @ B.T)


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """|a - b|^2 for every pair of rows."""
    left, right = distance_factors(A, B)
    squared = left @ right.T
    return np.abs(squared, out=squared)  # rounding can leave equal rows a hair below zero


def distance_factors(A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows whose dot products are |a|^2 + |b|^2 - 2 a.b, so that BLAS does all the work in one pass."""
    a, b = np.einsum("ij,ij->i", A, A)[:, None], np.einsum("ij,ij->i", B, B)[:, None]
    return np.concatenate([-2.0 * A, a, np.ones(a.shape)], 1), np.concatenate([B, np.ones(b.shape), b], 1)
