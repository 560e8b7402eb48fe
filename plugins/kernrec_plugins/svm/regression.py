"""Epsilon-SVR, as a problem of two classes that each hold a copy of every row, as in LIBSVM.

A row's first copy can only raise the function, towards y - epsilon. Its second can only lower it, towards
y + epsilon. The target is standardised for the solver, whose tolerances suit a margin of 1.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_plugins.svm.fitted import FittedSVM
from kernrec_plugins.svm.gram import GramBuilder
from kernrec_plugins.svm.solvers.decomposition import Decomposition
from kernrec_plugins.svm.solvers.one_vs_one import BinarySVMs, train

_TOLERANCE, _LOOSE_TOLERANCE = 2e-4, 0.01  # in deviations of the target
_MOST_ROWS_WHOLE = 1000


def train_svr(
    gram: np.ndarray,
    y: np.ndarray,
    epsilon: float,
    Cs: Sequence[float],
    held_out: np.ndarray,
    weights: np.ndarray | None = None,
    tolerance: float = _TOLERANCE,
    max_work: int | None = None,
) -> BinarySVMs:
    """As `one_vs_one.train`. The decision values are the predictions."""
    doubled = _Doubled(y, epsilon, weights)
    gram, twice = np.tile(gram, (2, 2)), np.tile(held_out, 2)
    Cs = [C / doubled.scale for C in Cs]
    svms = train(gram, doubled.starts, Cs, twice, doubled.weights, tolerance, max_work, doubled.targets)
    is_first_copy = np.nonzero(twice)[1] < len(y)
    return doubled.folded(replace(svms, decisions=svms.decisions[:, is_first_copy]))


def fit_svr(
    kernel: Kernel,
    X: Any,
    y: np.ndarray,
    C: float,
    epsilon: float,
    weights: np.ndarray | None = None,
    *,
    low_precision: bool = False,
    max_bytes: float = math.inf,
    deadline: float = math.inf,
    n_jobs: int = 1,
) -> tuple[FittedSVM, bool]:
    """As `fit_svm`, for rows in any order."""
    rows, tolerance = len(y), _LOOSE_TOLERANCE if low_precision else _TOLERANCE
    if rows <= _MOST_ROWS_WHOLE and 20 * rows**2 <= max_bytes:
        gram = GramBuilder(X, share=False, low_precision=low_precision).build(kernel)
        svms = train_svr(gram, y, epsilon, [C], np.zeros((1, rows), dtype=bool), weights, tolerance)
    else:
        solver = Decomposition(kernel, tolerance, low_precision, max_bytes, deadline, n_jobs)
        doubled, twice = _Doubled(y, epsilon, weights), X[np.tile(np.arange(rows), 2)]
        svms = solver.train(twice, doubled.starts, C / doubled.scale, doubled.weights, doubled.targets)
        svms = doubled.folded(svms)
    svm = FittedSVM.of(kernel, X, np.array([0, rows, rows]), svms.coef[0, 0], svms.bias[0, 0])
    return svm, bool(svms.capped.any())


class _Doubled:
    def __init__(self, y: np.ndarray, epsilon: float, weights: np.ndarray | None) -> None:
        self.centre = float(np.median(y))
        self.scale = float(np.abs(y - self.centre).mean()) or 1.0
        self.targets = (np.concatenate([y - epsilon, y + epsilon]) - self.centre) / self.scale
        self.weights = np.ones(2 * len(y)) if weights is None else np.tile(weights, 2)
        self.starts = np.arange(3) * len(y)

    def folded(self, svms: BinarySVMs) -> BinarySVMs:
        """With one coefficient for each row, in the target's own units."""
        raising, lowering = np.split(svms.coef, 2, axis=-1)
        return replace(
            svms,
            coef=(raising + lowering) * self.scale,
            bias=svms.bias * self.scale + self.centre,
            decisions=svms.decisions * self.scale + self.centre,
        )
