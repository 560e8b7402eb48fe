"""Kernels in a graph. Their own formulas are traced; only compiled loops are written again."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel
from kernrec_plugins.export.tracing import by_row


def kernel_values(kernel: Kernel, X: Any, vectors: Any) -> Any:
    """(rows, vectors), between traced rows and stored ones."""
    is_dense = isinstance(vectors, np.ndarray)
    if not isinstance(kernel, DistanceKernel | DotProductKernel):
        columns = (vectors if is_dense else vectors.toarray()).T
        return by_row(lambda x: values_of_row(kernel, x.astype(columns.dtype), columns), X).astype(float)
    vectors, dots = vectors.astype(float), _dense_dots if is_dense else _sparse_dots
    if isinstance(kernel, DotProductKernel):
        return _traced(kernel, kernel.of_dot_product, dots(X, vectors.T))
    norms = (X * X).sum(axis=1, keepdims=True), (vectors * vectors).sum(axis=1)
    return _traced(kernel, kernel.of_squared_distance, abs(dots(X, -2 * vectors.T) + norms[0] + norms[1]))


def values_of_row(kernel: Any, x: Any, columns: Any) -> Any:
    """(1, vectors). `columns` is (columns, vectors): onnxruntime is quick only along a long last axis."""
    ones = np.ones((1, len(columns)), x.dtype)
    if isinstance(kernel, DistanceKernel):
        return _traced(kernel, kernel.of_squared_distance, (ones @ np.square(columns - x.T)).astype(float))
    if (name := _name(kernel)) == "Manhattan":
        distances = ones @ abs(columns - x.T)
        return np.exp(distances.astype(float) * (-1 / (kernel.sigma or kernel.scale_ * kernel.width)))
    x, columns = x.astype(float), columns.astype(float)
    if name == "Chi2":  # onnxruntime would drop the addition of so small a number
        sizes = np.maximum(abs(columns) + abs(x.T), 1e-300)
        return np.exp(ones @ (np.square(columns - x.T) / sizes) * -kernel.gamma_)
    if name == "Spline":
        return _spline(kernel, x.T, columns)
    return _traced(kernel, kernel, x, columns.T)


def _name(kernel: Kernel) -> str:
    """That of the built-in class whose values it has, if there is one."""
    call = type(kernel).__call__
    return call.__qualname__.partition(".")[0] * call.__module__.startswith("kernrec_plugins.")


def _spline(kernel: Any, *given: Any) -> Any:
    x, z = (((A - kernel.lowest_[:, None]) / kernel.span_[:, None]).clip(0, 1) / kernel.width for A in given)
    least, product = np.minimum(x, z), x * z
    factors = 1 + product + least * (product / 2 - least * least / 6)
    x_norm, z_norm = (np.sqrt(1 + A * A * (1 + A / 3)) for A in (x, z))
    return (factors / x_norm / z_norm).prod(axis=0, keepdims=True)


def _dense_dots(X: Any, columns: np.ndarray) -> Any:
    """Of many indicators, a few rows need only the few that they set."""
    if np.count_nonzero(columns) > columns.size / 4:
        return X @ columns
    used = X.graph.node("NonZero", [(abs(X).sum(axis=0) > 0) | (np.arange(len(columns)) == 0)], [[0]])[0]
    return X[:, used] @ X.graph.constant(columns)[used]


def _sparse_dots(X: Any, columns: Any) -> Any:
    """ONNX has no sparse product. Each vector's is the difference of two running sums."""
    vectors = columns.T.tocsr()

    def of_row(x: Any) -> Any:
        terms = x[0][np.append(0, vectors.indices)] * np.append(0.0, vectors.data)
        sums = x.graph.node("CumSum", [terms, 0], terms.example)
        return (sums[vectors.indptr[1:]] - sums[vectors.indptr[:-1]])[None]

    return by_row(of_row, X)


def _traced(kernel: Kernel, formula: Callable[..., Any], *given: Any) -> Any:
    try:
        return formula(*given).astype(float)
    except InputError:
        raise
    except Exception as error:  # a plugin's code may do anything with what it takes for an array
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"The kernel {type(kernel).__name__} cannot be exported ({reason}). Write it with NumPy's "
            "arithmetic on whole arrays, or fit the model with other kernels."
        ) from error
