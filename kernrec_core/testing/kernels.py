"""The contract of kernels."""

import copy
from collections.abc import Callable

import numpy as np

from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel, squared_distances
from kernrec_core.parameters import parameters_of
from kernrec_core.testing.contract import close, enforce, require, require_array

# A square root makes the rounding of a squared distance near zero as large as this.
_TOLERANCE = 1e-5


def _normal(rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(rows, columns))


_CASES: dict[str, Callable[[], np.ndarray]] = {
    "ordinary rows": lambda: _normal(40, 5),
    "one column": lambda: _normal(60, 1),
    "500 columns": lambda: _normal(20, 500),
    "repeated rows": lambda: np.repeat(_normal(6, 3), 4, axis=0),
    "0/1 columns": lambda: (_normal(30, 6) > 0).astype(float),
    "a constant column": lambda: _normal(20, 3) * [1, 1, 0],
    "two rows": lambda: _normal(2, 3),
    "equal rows": lambda: np.zeros((5, 2)),
}


def check_kernel(kernel: Kernel) -> None:
    """Shapes, finite values, symmetry, determinism, untouched inputs, and what the kernel says of itself."""
    rules = (_gives_blocks, _is_symmetric, _is_repeatable, _leaves_inputs, _can_be_saved, _describes_itself)
    enforce(kernel, Kernel, rules, _CASES)


def _gram(kernel: Kernel, X: np.ndarray) -> np.ndarray:
    require(kernel.fit(X) is kernel, "fit must return self")
    return require_array(kernel(X, X), (len(X), len(X)), "the kernel")


def _gives_blocks(kernel: Kernel, X: np.ndarray) -> None:
    whole = _gram(kernel, X)
    for rows, columns in ((slice(1), slice(None)), (slice(None), slice(1, 4))):
        part = whole[rows, columns]
        block = require_array(kernel(X[rows], X[columns]), part.shape, "the kernel")
        require(
            np.abs(block - part).max() <= _TOLERANCE * np.abs(whole).max(),
            "a value must depend on its own two rows alone; learn any scale in fit",
        )
    require_array(kernel(X * 5 + 3, X), whole.shape, "on rows beyond the training range, the kernel")


def _is_symmetric(kernel: Kernel, X: np.ndarray) -> None:
    gram = _gram(kernel, X)
    require(close(gram, gram.T, _TOLERANCE), "k(a, b) must equal k(b, a)")


def _is_repeatable(kernel: Kernel, X: np.ndarray) -> None:
    first = _gram(copy.deepcopy(kernel), X)
    kernel.fit(3 * X[::-1, :1])
    require(close(first, _gram(kernel, X), 1e-12), "the same rows must give the same values after every fit")


def _leaves_inputs(kernel: Kernel, X: np.ndarray) -> None:
    given = X.copy()
    _gram(kernel, given)
    require(np.array_equal(given, X), "it must not change the rows that it is given")
    if isinstance(kernel, DistanceKernel | DotProductKernel):
        formula: Callable[[np.ndarray], np.ndarray]
        if isinstance(kernel, DistanceKernel):
            shared, formula = squared_distances(X, X), kernel.of_squared_distance
        else:
            shared, formula = X @ X.T, kernel.of_dot_product
        given = shared.copy()
        formula(given)
        require(np.array_equal(given, shared), f"{formula.__name__} must not change its shared argument")


def _can_be_saved(kernel: Kernel, X: np.ndarray) -> None:
    gram = _gram(kernel, X)
    rebuilt = type(kernel)(**parameters_of(kernel))
    for name, value in vars(kernel).items():
        if name.endswith("_"):
            require(np.asarray(value).dtype.kind in "biuf", f"{name} must be a number or an array of numbers")
            setattr(rebuilt, name, value)
    rule = "what fit learns must be in attributes that end in an underscore, as a model file keeps only those"
    try:
        require(close(gram, rebuilt(X, X)), rule)
    except AttributeError as error:
        raise AssertionError(rule) from error


def _describes_itself(kernel: Kernel, X: np.ndarray) -> None:
    require(isinstance(kernel.version, int), "version must be a whole number")
    require(0 < kernel.cost(X.shape[1]) < np.inf, "its cost must be above 0")
    width = kernel.width_parameter
    # The inherited default is harmless on a kernel that has no such parameter: it is simply not widened.
    is_parameter = width in (None, "width", *parameters_of(kernel))
    require(is_parameter, f"width_parameter {width!r} must be a parameter")
    if kernel.positive_definite:
        eigenvalues = np.linalg.eigvalsh(_gram(kernel, X))
        require(
            eigenvalues[0] >= -_TOLERANCE * np.abs(eigenvalues).max(),
            f"its Gram matrix has the eigenvalue {eigenvalues[0]:.3g}, so set positive_definite = False",
        )
