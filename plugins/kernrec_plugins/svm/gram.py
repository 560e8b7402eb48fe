"""Gram matrices in float32, built in tiles that fit the processor's cache."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel
from kernrec_plugins.svm.tiles import (
    LARGEST_VALUE,
    SPARSE_TILE,
    factors,
    formula_values,
    own_values,
    products,
    unusable_values,
)

# With a power of two as its width, a tile's columns would evict each other from the cache.
_TILE_ROWS, _TILE_COLUMNS = 64, 456
# Distances and dot products are kept for the next kernel if they fit in 64 MB each, unless there are so
# few columns that computing them again is quicker than touching fresh memory.
_MOST_SHARED_ROWS, _FEWEST_SHARED_COLUMNS = 4000, 48


class GramBuilder:
    """Builds the Gram matrices of one set of rows, sharing distances and dot products among kernels.

    With `low_precision`, those and the kernel's formula are computed in float32 too. That takes half the
    time, and is close enough for a solver with a loose tolerance.
    """

    def __init__(self, X: np.ndarray, *, share: bool = True, low_precision: bool = False) -> None:
        self.X, self._dtype, n = X, np.float32 if low_precision else np.float64, len(X)
        dense_tile = 2 * _TILE_ROWS if low_precision else _TILE_ROWS, _TILE_COLUMNS
        self._height, self._width = dense_tile if isinstance(X, np.ndarray) else SPARSE_TILE
        self._corners = [(a, b) for a in range(0, n, self._height) for b in range(a, n, self._width)]
        self._factors: dict[bool, tuple[Any, Any]] = {}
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

    def _tile(self, kernel: Kernel, a: int, b: int) -> np.ndarray:
        with np.errstate(all="ignore"):  # an overflow is reported once, as a KernelFailure
            if isinstance(kernel, DistanceKernel | DotProductKernel):
                return formula_values(
                    kernel, self._base(a, b, isinstance(kernel, DistanceKernel)), self._dtype
                )
            return own_values(kernel, self.X[a : a + self._height], self.X[b : b + self._width], self._dtype)

    def _base(self, a: int, b: int, distances: bool) -> np.ndarray:
        tile = self._shared.get((distances, a, b))
        if tile is None:
            if distances not in self._factors:
                self._factors[distances] = factors(self.X, self.X, distances, self._dtype)
            left, right = self._factors[distances]
            tile = products(left[a : a + self._height], right[b : b + self._width], distances)
            if distances and a == b:
                np.fill_diagonal(tile, 0)
            if self._share:
                tile.flags.writeable = False
                self._shared[distances, a, b] = tile
        return tile


def shared_part(values: np.ndarray) -> float:
    """The constant that all these values have in common: none, if they have both signs."""
    return min(max(0.0, float(values.min())), float(values.max()))


@compiled
def _store(tile: np.ndarray, offset: float, gram: np.ndarray, a: int, b: int) -> bool:
    """Write a tile and its mirror image. Returns whether all values are usable."""
    height, width = tile.shape
    unusable = 0
    for i in range(height):
        row = gram[a + i, b:]
        for j in range(width):
            row[j] = tile[i, j] - offset
            unusable += not abs(tile[i, j]) < LARGEST_VALUE
    for j in range(width):
        for i in range(min(height, b + j - a)):
            gram[np.uint64(b + j), np.uint64(a + i)] = tile[i, j] - offset
    return unusable == 0
