"""Kernel ridge regression on one cell, by a Cholesky factor."""

import numpy as np
from scipy.linalg import lapack

from kernrec_core.compilation import compiled
from kernrec_core.kernel import Kernel
from kernrec_plugins.learned_kernel.cell import CellSolver

_LEAST_RIDGE_IN_FLOAT32 = 3e-4  # over the kernel's variance


class RidgeCell(CellSolver):
    """It solves (K + 1 / (C w)) coef = the rows' mean residuals, for rows of weight w."""

    def __init__(self, kernel: Kernel, Z: np.ndarray, offset: np.ndarray, counts: np.ndarray, seed: int):
        super().__init__(kernel, Z)
        self._offset, self._intercept, self._solution = offset, np.zeros(1), np.zeros(len(Z), np.float32)

    @property
    def scores(self) -> np.ndarray:
        return self._offset + (self._gram @ self._solution)[:, None]

    def solve(self, C: float, counts: np.ndarray, offset: np.ndarray | None = None) -> None:
        self.C, self._offset = C, self._offset if offset is None else offset
        self._solution, rows = np.zeros(len(counts), np.float32), np.flatnonzero(counts[:, 0])
        if not len(rows):
            return
        residuals, ridge = (
            counts[rows, 1] / counts[rows, 0] - self._offset[rows, 0],
            1 / (C * counts[rows, 0]),
        )
        while True:
            is_rough = np.median(ridge) > _LEAST_RIDGE_IN_FLOAT32 * self.variance
            matrix = np.empty((len(rows), len(rows)), np.float32 if is_rough else np.float64)
            _upper_part(self._gram, rows, matrix)
            matrix.flat[:: len(rows) + 1] += ridge
            solver = lapack.sposv if is_rough else lapack.dposv
            _, solution, failed = solver(matrix.T, residuals, lower=True, overwrite_a=True)
            if not failed:
                break
            ridge = ridge + 3 * np.median(ridge)  # the kernel is indefinite, or rounding made it so
        self._solution[rows] = solution

    def state(self) -> tuple[float, np.ndarray]:
        return self.C, self._solution

    def restore(self, state: tuple[float, np.ndarray]) -> None:
        self.C, self._solution = state

    def _coef(self) -> np.ndarray:
        return self._solution[:, None].astype(np.float64)


@compiled
def _upper_part(gram: np.ndarray, rows: np.ndarray, matrix: np.ndarray) -> None:
    """gram[rows][:, rows], from the diagonal on, which is all that the factor reads."""
    for i in range(len(rows)):
        source, target = gram[rows[i]], matrix[i]
        for j in range(i, len(rows)):
            target[j] = source[np.uint32(rows[j])]
