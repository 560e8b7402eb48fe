"""The kernel matrix of the ranking machines: stored if it fits, and otherwise recomputed on each pass."""

from collections.abc import Iterator

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel

_BLOCK_CELLS = 2**20


class Gram:
    """Rows of K', the kernel matrix of the training rows plus the terms that a solver has added.

    It is stored if it takes at most `max_bytes`.
    """

    def __init__(self, kernel: Kernel, X: np.ndarray, max_bytes: int = 2**30) -> None:
        self.kernel, self.X = kernel, X
        self._left = self._right = np.empty((len(X), 0))
        self.stored: np.ndarray | None = None
        stored = np.empty((len(X), len(X))) if 8 * len(X) ** 2 <= max_bytes else None
        self.diagonal = np.empty(len(X))
        for run, block in self._blocks():
            self.diagonal[run] = block[:, run].diagonal()
            if stored is not None:
                stored[run] = block
        self.stored = stored

    def add(self, left: np.ndarray, right: np.ndarray) -> None:
        """Add `left @ right.T`, for two (rows, terms) arrays."""
        self._left, self._right = np.hstack([self._left, left]), np.hstack([self._right, right])
        self.diagonal += (left * right).sum(axis=1)
        if self.stored is not None:
            for run, block in self._blocks():
                block += left[run] @ right.T

    def means(self) -> np.ndarray:
        """The mean of each row of K'."""
        return self.times(np.full((1, len(self.X)), 1 / len(self.X)))[0]

    def rows(self, which: np.ndarray | slice) -> np.ndarray:
        """Some rows of K'."""
        if self.stored is not None:
            return self.stored[which]
        block = np.ascontiguousarray(self.kernel(self.X[which], self.X), dtype=np.float64)
        if not np.isfinite(block).all():
            raise InputError(
                f"The kernel {self.kernel!r} gives NaN or infinity on these rows. "
                "Pass scale=True, or choose other parameters for it."
            )
        return block + self._left[which] @ self._right.T if self._left.size else block

    def times(self, B: np.ndarray) -> np.ndarray:
        """B K'."""
        return np.hstack([B @ block.T for _, block in self._blocks()])

    def _blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        step = max(64, _BLOCK_CELLS // len(self.X))
        for start in range(0, len(self.X), step):
            yield (run := slice(start, start + step)), self.rows(run)
