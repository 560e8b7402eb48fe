"""Exact nearest neighbours by matrix products, with ties going to the earlier row."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from kernrec_plugins.learners.inputs import require_squarable

_BLOCK_CELLS = 2**19
# Up to here, one pass over the distances for each neighbour beats sorting them.
_MOST_PASSES = 100


class NeighbourIndex:
    """The rows z of a table, searched by |z|^2 / 2 - x.z, which orders them as their distance from x does."""

    def __init__(self, X: Any) -> None:
        # Dot products lose the digits of a column far from 0. Subtracting one of its own values,
        # rather than its mean, keeps whole numbers whole, and so keeps ties exact.
        self.origin = None if sparse.issparse(X) else X[0].copy()
        self.rows = self._shifted(X)
        self.half_norms = row_norms(self.rows, squared=True) / 2

    def of_own_rows(self, k: int) -> np.ndarray:
        """For each row of the table, the positions of the k nearest others."""
        return self._search(self.rows, k, np.arange(self.rows.shape[0]))

    def of(self, X: Any, k: int) -> np.ndarray:
        """For each row of `X`, the positions of the k nearest rows of the table."""
        return self._search(self._shifted(X), k, None)

    def _shifted(self, X: Any) -> Any:
        require_squarable(X)
        return X.copy() if self.origin is None else X - self.origin

    def _search(self, X: Any, k: int, own: np.ndarray | None) -> np.ndarray:
        """Float32 is twice as fast, and settles every row whose next neighbour is clearly farther."""
        reach = np.sqrt(2 * self.half_norms.max())
        lengths = row_norms(X)
        fits_float32 = reach > 1e-12 and max(reach, lengths.max()) < 1e12
        if sparse.issparse(X) or not fits_float32 or not 0 < k < len(self.half_norms) - 1 or len(X) < 64:
            return self._nearest(X, k, own, np.float64)[0]
        found, values = self._nearest(X, k + 1, own, np.float32)
        # Twice the worst rounding error of one value, since two are compared.
        rounding = (X.shape[1] + 4) * np.finfo(np.float32).eps * reach * (lengths + reach)
        unsure = np.flatnonzero(values[:, k] - values[:, k - 1] <= rounding)
        found[unsure, :k] = self._nearest(X[unsure], k, None if own is None else unsure, np.float64)[0]
        return found[:, :k]

    def _nearest(self, X: Any, k: int, own: np.ndarray | None, dtype: type) -> tuple[np.ndarray, np.ndarray]:
        known, half_norms = self.rows.astype(dtype, copy=False), self.half_norms.astype(dtype)
        found, values = np.empty((X.shape[0], k), dtype=np.intp), np.empty((X.shape[0], k))
        step = max(64, _BLOCK_CELLS // len(half_norms))
        for start in range(0, len(found), step):
            block = slice(start, start + step)
            remoteness = safe_sparse_dot(X[block].astype(dtype, copy=False), known.T, dense_output=True)
            np.subtract(half_norms, remoteness, out=remoteness)
            if own is not None:
                remoteness[np.arange(len(remoteness)), own[block]] = np.inf
            _take_smallest(remoteness, found[block], values[block])
        return found, values


def _take_smallest(table: np.ndarray, found: np.ndarray, values: np.ndarray) -> None:
    """Fill in the positions and values of each row's smallest entries. Overwrites `table`."""
    k, rows = found.shape[1], np.arange(len(table))
    if k > _MOST_PASSES:
        found[:] = np.argsort(table, axis=1, kind="stable")[:, :k]
        values[:] = np.take_along_axis(table, found, axis=1)
        return
    for place in range(k):
        found[:, place] = nearest = table.argmin(axis=1)
        values[:, place] = table[rows, nearest]
        table[rows, nearest] = np.inf
