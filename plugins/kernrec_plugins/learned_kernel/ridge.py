"""Kernel ridge regression on one cell, by a Cholesky factor."""

import numpy as np
from scipy.linalg import lapack

from kernrec_core.compilation import compiled
from kernrec_core.kernel import Kernel
from kernrec_plugins.learned_kernel.cell import CellSolver

_LEAST_RIDGE_IN_FLOAT32 = 3e-4  # over the kernel's variance


class RidgeCell(CellSolver):
    """It solves (K + 1 / (C w)) coef = the rows' mean residuals, for rows of weight w.

    If a call only adds rows, they border the last factor, which takes a small part of a new one's time.
    """

    def __init__(self, kernel: Kernel, Z: np.ndarray, offset: np.ndarray, counts: np.ndarray, seed: int):
        super().__init__(kernel, Z)
        self._offset, self._intercept, self._solution = offset, np.zeros(1), np.zeros(len(Z), np.float32)
        self._rows, self._ridge, self._factor = np.arange(0), np.empty(0), np.empty((0, 0))

    @property
    def scores(self) -> np.ndarray:
        return self._offset + (self._gram @ self._solution)[:, None]

    def solve(self, C: float, counts: np.ndarray, offset: np.ndarray | None = None) -> None:
        self.C, self._offset = C, self._offset if offset is None else offset
        self._solution, weights = np.zeros(len(counts), np.float32), counts[:, 0]
        if not len(rows := np.flatnonzero(weights)):
            return None
        with np.errstate(divide="ignore", invalid="ignore"):  # in rows of no weight, which are not read
            residuals, ridge = counts[:, 1] / weights - self._offset[:, 0], 1 / (C * weights)
        if not len(self._rows) or (ridge[self._rows] != self._ridge).any():
            self._factorise(rows, ridge[rows])
        old, factor = self._rows, self._factor
        new = np.setdiff1d(rows, old, assume_unique=True)
        right = np.column_stack([residuals[old], self._gram[new][:, old].T]).astype(factor.dtype)
        solve = lapack.strtrs if factor.dtype == np.float32 else lapack.dtrtrs
        solved = solve(factor, right, lower=True)[0].astype(np.float64)
        own, border = solved[:, 0], solved[:, 1:]
        complement = self._gram[new][:, new] + np.diag(ridge[new]) - border.T @ border
        # Rounding, or an indefinite kernel, may leave the complement short of its ridge.
        if len(new) and np.linalg.eigvalsh(complement)[0] < ridge[new].min() / 2:
            self._rows = np.arange(0)
            return self.solve(C, counts)
        self._solution[new] = added = np.linalg.solve(complement, residuals[new] - own @ border)
        rest = (own - border @ added).astype(factor.dtype)
        self._solution[old] = solve(factor, rest, lower=True, trans=1)[0]
        return None

    def state(self) -> tuple[float, np.ndarray]:
        return self.C, self._solution

    def restore(self, state: tuple[float, np.ndarray]) -> None:
        self.C, self._solution = state

    def _coef(self) -> np.ndarray:
        return self._solution[:, None].astype(np.float64)

    def _factorise(self, rows: np.ndarray, ridge: np.ndarray) -> None:
        while True:
            is_rough = np.median(ridge) > _LEAST_RIDGE_IN_FLOAT32 * self.variance
            matrix = np.empty((len(rows), len(rows)), np.float32 if is_rough else np.float64)
            _upper_part(self._gram, rows, matrix)
            matrix.flat[:: len(rows) + 1] += ridge
            factorise = lapack.spotrf if is_rough else lapack.dpotrf
            factor, failed = factorise(matrix.T, lower=True, clean=False, overwrite_a=True)
            if not failed:
                break
            ridge = ridge + 3 * np.median(ridge)  # the kernel is indefinite, or rounding made it so
        self._rows, self._ridge, self._factor = rows, ridge, factor


@compiled
def _upper_part(gram: np.ndarray, rows: np.ndarray, matrix: np.ndarray) -> None:
    """gram[rows][:, rows], from the diagonal on, which is all that the factor reads."""
    for i in range(len(rows)):
        source, target = gram[rows[i]], matrix[i]
        for j in range(i, len(rows)):
            target[j] = source[np.uint32(rows[j])]
