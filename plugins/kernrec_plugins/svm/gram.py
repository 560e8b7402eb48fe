"""Gram matrices in float32, built in tiles that fit the processor's cache."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_core.errors import InputError
from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel, distance_factors

# With a power of two as its width, a tile's columns would evict each other from the cache.
_TILE_ROWS, TILE_COLUMNS = 64, 456
# Distances and dot products are kept for the next kernel if they fit in 64 MB each, unless there are so
# few columns that computing them again is quicker than touching fresh memory.
_MOST_SHARED_ROWS, _FEWEST_SHARED_COLUMNS = 4000, 48
# Leaves room to add and square differences of values in float32.
_LARGEST_VALUE = 1e30


class KernelFailure(InputError):
    """A kernel has no usable values on this table. Other kernels may still work."""


class GramBuilder:
    """Builds the Gram matrices of one set of rows, sharing distances and dot products among kernels.

    With `low_precision`, those and the kernel's formula are computed in float32 too. That takes half the
    time, and is close enough for a solver with a loose tolerance.
    """

    def __init__(self, X: np.ndarray, *, share: bool = True, low_precision: bool = False) -> None:
        self.X, self.low_precision = X, low_precision
        self._dtype = np.float32 if low_precision else np.float64
        n = len(X)
        self._height = 2 * _TILE_ROWS if low_precision else _TILE_ROWS
        self._corners = [(a, b) for a in range(0, n, self._height) for b in range(a, n, TILE_COLUMNS)]
        self._shared: dict[tuple[bool, int, int], np.ndarray] = {}
        self._share = share and n <= _MOST_SHARED_ROWS and X.shape[1] >= _FEWEST_SHARED_COLUMNS

    def build(
        self, kernel: Kernel, out: np.ndarray | None = None, run: Callable[..., Iterable[Any]] = map
    ) -> np.ndarray:
        """The Gram matrix of a fitted kernel, less a constant. `run` may be a thread pool's `map`.

        No constant changes an SVM, because its coefs sum to zero. Taking it off in float64 keeps the
        digits of a nearly constant matrix, which float32 would lose.
        """
        gram = np.empty((len(self.X), len(self.X)), dtype=np.float32) if out is None else out
        first = self._tile(kernel, 0, 0)
        offset = first.dtype.type(shared_part(first))

        def fill(corner: tuple[int, int]) -> bool:
            tile = first if corner == (0, 0) else self._tile(kernel, *corner)
            return _store(tile, offset, gram, *corner)

        if not all(list(run(fill, self._corners))):
            raise unusable_values(kernel)
        return gram

    def strip(self, kernel: Kernel, rows: np.ndarray, b: int) -> np.ndarray:
        """The kernel's values between any `rows` and the tile of columns that starts at `b`, unchecked."""

        def base(distances: bool) -> np.ndarray:
            tile = self._products(distances, rows, b)
            if distances:
                own = np.flatnonzero((rows >= b) & (rows < b + TILE_COLUMNS))
                tile[own, rows[own] - b] = 0
            return tile

        return self._values(kernel, self.X[rows], b, base)

    def _tile(self, kernel: Kernel, a: int, b: int) -> np.ndarray:
        return self._values(kernel, self.X[a : a + self._height], b, partial(self._base, a, b))

    def _values(
        self, kernel: Kernel, A: np.ndarray, b: int, base: Callable[[bool], np.ndarray]
    ) -> np.ndarray:
        B = self.X[b : b + TILE_COLUMNS]
        with np.errstate(all="ignore"):  # an overflow is reported once, as a KernelFailure
            if isinstance(kernel, DistanceKernel):
                values = kernel.of_squared_distance(base(True))
            elif isinstance(kernel, DotProductKernel):
                values = kernel.of_dot_product(base(False))
            else:
                values = kernel(A, B)
        return _as_block(kernel, values, A, B, self._dtype)

    @cached_property
    def _distance_factors(self) -> tuple[np.ndarray, np.ndarray]:
        left, right = distance_factors(self.X, self.X)
        return left.astype(self._dtype, copy=False), right.astype(self._dtype, copy=False)

    @cached_property
    def _dot_factors(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.X.astype(self._dtype, copy=False),) * 2

    def _products(self, distances: bool, rows: slice | np.ndarray, b: int) -> np.ndarray:
        """Squared distances, or dot products."""
        left, right = self._distance_factors if distances else self._dot_factors
        tile = left[rows] @ right[b : b + TILE_COLUMNS].T
        return np.abs(tile, out=tile) if distances else tile

    def _base(self, a: int, b: int, distances: bool) -> np.ndarray:
        tile = self._shared.get((distances, a, b))
        if tile is None:
            tile = self._products(distances, slice(a, a + self._height), b)
            if distances and a == b:
                np.fill_diagonal(tile, 0)
            if self._share:
                tile.flags.writeable = False
                self._shared[distances, a, b] = tile
        return tile


def kernel_block(kernel: Kernel, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A kernel's values between two sets of rows, checked."""
    with np.errstate(all="ignore"):
        values = _as_block(kernel, kernel(A, B), A, B)
    if not np.isfinite(values.sum()):
        raise unusable_values(kernel)
    return values


def shared_part(values: np.ndarray) -> float:
    """The constant that all these values have in common: none, if they have both signs."""
    return min(max(0.0, float(values.min())), float(values.max()))


def unusable_values(kernel: Kernel) -> KernelFailure:
    """The error for a kernel whose values are NaN or too large."""
    return KernelFailure(
        f"{type(kernel).__name__} gives NaN, or values above {_LARGEST_VALUE:g}, on this table. "
        "Choose milder parameters or another kernel."
    )


def _as_block(
    kernel: Kernel, values: Any, A: np.ndarray, B: np.ndarray, dtype: type = np.float64
) -> np.ndarray:
    values = np.ascontiguousarray(values, dtype=dtype)
    if values.shape != (len(A), len(B)):
        raise KernelFailure(
            f"{type(kernel).__name__} gave a block of shape {values.shape} for {len(A)} and {len(B)} rows. "
            "It must give one value for each pair of rows."
        )
    return values if values.flags.writeable else values.copy()


@compiled
def _store(tile: np.ndarray, offset: float, gram: np.ndarray, a: int, b: int) -> bool:
    """Write a tile and its mirror image. Returns whether all values are usable."""
    height, width = tile.shape
    unusable = 0
    for i in range(height):
        row = gram[a + i, b:]
        for j in range(width):
            row[j] = tile[i, j] - offset
            unusable += not abs(tile[i, j]) < _LARGEST_VALUE
    for j in range(width):
        for i in range(min(height, b + j - a)):
            gram[np.uint64(b + j), np.uint64(a + i)] = tile[i, j] - offset
    return unusable == 0


@compiled
def store_rows(strip: np.ndarray, offset: float, values: np.ndarray, slots: np.ndarray, b: int) -> bool:
    """Write each row of a strip into its slot. Returns whether all values are usable."""
    unusable = 0
    for i in range(len(slots)):
        row = values[slots[i], b:]
        for j in range(strip.shape[1]):
            row[j] = strip[i, j] - offset
            unusable += not abs(strip[i, j]) < _LARGEST_VALUE
    return unusable == 0
