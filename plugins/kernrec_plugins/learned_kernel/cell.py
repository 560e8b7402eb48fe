"""What the solvers of one cell share: its Gram matrix, centred so that its diagonal is small."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from kernrec_core.compilation import compiled_sums
from kernrec_core.kernel import Kernel
from kernrec_plugins.learned_kernel.model import STRIP_ROWS, strips
from kernrec_plugins.svm import unusable_values

_ANCHORS = 16  # centring on the mean of all rows would make every row a support vector
_INTERCEPT_SHARE = 0.1  # the variance of the cell's own intercept, over the kernel's


class CellSolver(ABC):
    """It fits scores f = offset + intercept + K coef, with the penalty coef' K coef / (2 C)."""

    C = 0.0
    _intercept: np.ndarray

    def __init__(self, kernel: Kernel, Z: np.ndarray) -> None:
        self._gram = gram = np.empty((len(Z), len(Z)), dtype=np.float32)
        total = 0.0
        with np.errstate(all="ignore"):  # reported below
            for top, strip in strips(kernel, Z, Z, upper=True):
                if top == 0:
                    self._to_anchors = strip[:_ANCHORS].mean(axis=0, dtype=np.float64)
                    self._among_anchors = self._to_anchors[:_ANCHORS].mean()
                    variance = abs(strip.diagonal().mean() - self._among_anchors)
                    self._constant = self._among_anchors + _INTERCEPT_SHARE * variance
                    halves = (self._to_anchors - self._constant / 2).astype(strip.dtype)
                total += _store_centred(strip, halves, gram, top)
        if not np.isfinite(total):
            raise unusable_values(kernel)
        #: The kernel's variance within the cell, by which C is measured.
        self.variance = float(np.abs(gram.diagonal()).mean())

    @property
    @abstractmethod
    def scores(self) -> np.ndarray:
        """(rows, scores), with the offset. Rows that count for nothing get their held-out scores."""

    @abstractmethod
    def solve(self, C: float, counts: np.ndarray, offset: np.ndarray | None = None) -> None:
        """Neither C nor any count may be less than in the call before."""

    @abstractmethod
    def state(self) -> Any:
        """The solution, for `restore`."""

    @abstractmethod
    def restore(self, state: Any) -> None: ...

    @abstractmethod
    def _coef(self) -> np.ndarray:
        """Of the centred kernel, (rows, scores), as a new array."""

    def expansion(self) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients of the uncentred kernel, (rows, scores), and a bias. They leave out the offset."""
        coef = self._coef()
        total = coef.sum(axis=0)
        bias = self._intercept + self._constant * total - self._to_anchors @ coef
        coef[:_ANCHORS] -= total / len(coef[:_ANCHORS])
        return coef.astype(np.float32), bias


@compiled_sums
def _store_centred(strip: np.ndarray, halves: np.ndarray, gram: np.ndarray, top: int) -> float:
    """Write strip[i, j] - halves[i] - halves[j], and its mirror image. Returns the sum, to check."""
    (height, width), total = strip.shape, np.float32(0)
    for i in range(height):
        row, own, others = gram[top + i, top:], halves[top + i], halves[top:]
        for j in range(width):
            row[j] = strip[i, j] - own - others[j]
            total += row[j]
    for j in range(STRIP_ROWS, width):
        row, own, others = gram[top + j, top:], halves[top + j], halves[top:]
        for i in range(height):
            row[i] = strip[i, j] - own - others[i]
    return float(total)
