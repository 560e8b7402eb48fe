"""Kernel values in tiles that fit the processor's cache. They need no compiled code."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel, distance_factors

#: Leaves room to add and square differences of values in float32.
LARGEST_VALUE = 1e30
#: SciPy's overhead for each product makes larger tiles pay.
SPARSE_TILE = 512, 1024

_TILE_BYTES, _TILE_COLUMNS = 2**17, 256
# BLAS multiplies a column quicker than sparse code does once this share of it is filled.
_FULL_ENOUGH_FOR_BLAS = 0.04


class KernelFailure(InputError):
    """A kernel has no usable values on this table. Other kernels may still work."""


@dataclass(frozen=True)
class _SplitRows:
    """Sparse rows, with their fullest columns held densely."""

    full: np.ndarray
    rest: Any

    def __len__(self) -> int:
        return len(self.full)

    def __getitem__(self, rows: Any) -> "_SplitRows":
        return _SplitRows(self.full[rows], self.rest[rows])


def factors(A: Any, B: Any, distances: bool, dtype: type) -> tuple[Any, Any]:
    """Rows for `products` that give the squared distances, or the dot products, between A's and B's."""
    if isinstance(A, np.ndarray):
        left, right = distance_factors(A, B) if distances else (A, B)
        with np.errstate(over="ignore"):  # it shows in the values
            return left.astype(dtype, copy=False), right.astype(dtype, copy=False)
    full = np.bincount(B.indices, minlength=B.shape[1]) > _FULL_ENOUGH_FOR_BLAS * len(B)
    left, right = factors(A[:, full].toarray(), B[:, full].toarray(), distances, dtype)
    A, B = A[:, ~full], B[:, ~full]
    if distances:
        left[:, -2] += A.power(2).sum(axis=1)
        right[:, -1] += B.power(2).sum(axis=1)
    return _SplitRows(left, (-2 * A if distances else A).astype(dtype)), _SplitRows(right, B.astype(dtype))


def products(left: Any, right: Any, distances: bool) -> np.ndarray:
    """Squared distances or dot products, from rows of `factors`."""
    if isinstance(left, np.ndarray):
        tile = left @ right.T
    else:
        tile = left.full @ right.full.T
        tile += (left.rest @ right.rest.T).toarray()
    return np.abs(tile, out=tile) if distances else tile  # rounding can leave equal rows a hair below zero


def formula_values(kernel: DistanceKernel | DotProductKernel, base: np.ndarray, dtype: type) -> np.ndarray:
    """A kernel's values, from the `products` that it is a function of."""
    formula = kernel.of_squared_distance if isinstance(kernel, DistanceKernel) else kernel.of_dot_product
    return _as_tile(kernel, formula(base), base.shape, dtype)


def own_values(kernel: Kernel, A: Any, B: Any, dtype: type) -> np.ndarray:
    """The values of a kernel that needs the rows themselves, which it always gets dense."""
    values = (
        kernel(A, np.ascontiguousarray(B)) if isinstance(A, np.ndarray) else kernel(A.toarray(), B.toarray())
    )
    return _as_tile(kernel, values, (len(A), len(B)), dtype)


def kernel_block(kernel: Kernel, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A kernel's values between two sets of rows, checked."""
    with np.errstate(all="ignore"):
        values = own_values(kernel, A, B, np.float64)
    if not np.isfinite(values.sum()):
        raise unusable_values(kernel)
    return values


def _as_tile(kernel: Kernel, values: Any, shape: tuple[int, ...], dtype: type) -> np.ndarray:
    values = np.ascontiguousarray(values, dtype=dtype)
    if values.shape != shape:
        raise KernelFailure(
            f"{type(kernel).__name__} gave a block of shape {values.shape} for {shape[0]} and {shape[1]} "
            "rows. It must give one value for each pair of rows."
        )
    return values if values.flags.writeable else values.copy()


def unusable_values(kernel: Kernel) -> KernelFailure:
    """The error for a kernel whose values are NaN or too large."""
    return KernelFailure(
        f"{type(kernel).__name__} gives NaN, or values above {LARGEST_VALUE:g}, on this table. "
        "Choose milder parameters or another kernel."
    )


@dataclass(frozen=True)
class KernelMatrix:
    """A kernel's values between two sets of rows. They are computed when needed, and never held whole."""

    kernel: Kernel
    dtype: type
    left: Any  # the rows, or their `factors` if the kernel is a function of those
    right: Any

    @classmethod
    def of(cls, kernel: Kernel, A: Any, B: Any, dtype: type = np.float64) -> "KernelMatrix":
        """The matrix between the rows of A and those of B."""
        if isinstance(kernel, DistanceKernel | DotProductKernel):
            A, B = factors(A, B, isinstance(kernel, DistanceKernel), dtype)
        return cls(kernel, dtype, A, B)

    def times(self, weights: np.ndarray, rows: Any = slice(None), columns: Any = slice(None)) -> np.ndarray:
        """matrix[rows, columns] @ weights. The tiles' sums are added in float64."""
        left, right, weights = self.left[rows], self.right[columns], weights.astype(self.dtype)
        total, (height, width) = np.zeros((len(left), *weights.shape[1:])), SPARSE_TILE
        if is_dense := isinstance(left, np.ndarray):
            values = _TILE_BYTES // weights.itemsize
            width = max(1, min(len(right), max(_TILE_COLUMNS, values // max(len(left), 1))))
            height = values // width
        with np.errstate(all="ignore"):  # an overflow is reported once, below
            for b in range(0, len(right), width):
                # BLAS has a quicker routine for small matrices in this order.
                strip = np.asfortranarray(right[b : b + width]) if is_dense else right[b : b + width]
                for a in range(0, len(left), height):
                    total[a : a + height] += self.tile(left[a : a + height], strip) @ weights[b : b + width]
        if not np.isfinite(total.sum()):
            raise unusable_values(self.kernel)
        return total

    def among(self, rows: np.ndarray) -> "KernelMatrix":
        """matrix[rows][:, rows]"""
        return replace(self, left=self.left[rows], right=self.right[rows])

    def whole_rows(self, rows: np.ndarray) -> np.ndarray:
        """matrix[rows], unchecked, of a matrix between a set of rows and itself."""
        with np.errstate(all="ignore"):
            return self.tile(self.left[rows], self._by_columns, (np.arange(len(rows)), rows))

    @cached_property
    def _by_columns(self) -> Any:
        return np.asfortranarray(self.right) if isinstance(self.right, np.ndarray) else self.right

    def tile(self, left: Any, right: Any, diagonal: Any = None) -> np.ndarray:
        """The values between some rows of `left` and some of `right`."""
        if isinstance(self.kernel, DistanceKernel | DotProductKernel):
            base = products(left, right, isinstance(self.kernel, DistanceKernel))
            if diagonal and isinstance(self.kernel, DistanceKernel):
                base[diagonal] = 0
            return formula_values(self.kernel, base, self.dtype)
        return own_values(self.kernel, left, right, self.dtype)


@dataclass(frozen=True)
class SupportVectors:
    """Rows that a kernel meets in every prediction, so that their `factors` are worth keeping."""

    kernel: Kernel
    rows: Any

    def sums(self, X: Any) -> Callable[[slice, np.ndarray], np.ndarray]:
        """A function of some of the vectors and their weights, which sums their kernel values with X."""
        if not isinstance(X, np.ndarray) or len(X) * len(self.rows) * 8 > _TILE_BYTES or not len(self.rows):
            matrix = KernelMatrix.of(self.kernel, X, self.rows)
            return lambda vectors, weights: matrix.times(weights, columns=vectors)
        if isinstance(self.kernel, DistanceKernel):
            X = distance_factors(X, X[:0])[0]
        right = self._matrix.right
        if self._is_mostly_zero:  # of many indicators, a few rows need only the few that they set
            X, right = X[:, used := X.any(axis=0)], right.T[used].T
        with np.errstate(all="ignore"):
            values = self._matrix.tile(X, right)
            if not math.isfinite(values.sum()):
                raise unusable_values(self.kernel)
        return lambda vectors, weights: values[:, vectors] @ weights

    @cached_property
    def _matrix(self) -> KernelMatrix:
        matrix = KernelMatrix.of(self.kernel, self.rows[:0], self.rows)
        return replace(matrix, right=np.asfortranarray(matrix.right)) if self._is_mostly_zero else matrix

    @cached_property
    def _is_mostly_zero(self) -> bool:
        has_factors = isinstance(self.kernel, DistanceKernel | DotProductKernel)
        return has_factors and bool(np.count_nonzero(self.rows) < self.rows.size / 4)
