"""A trained SVM as plain arrays, and how to get one from encoded rows."""

import math
from dataclasses import dataclass

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_core.threads import thread_map
from kernrec_plugins.svm.decomposition import train_by_decomposition
from kernrec_plugins.svm.gram import GramBuilder, kernel_block
from kernrec_plugins.svm.one_vs_one import class_starts, gram_bytes, pairwise_decisions, trainer
from kernrec_plugins.svm.row_cache import RowCache
from kernrec_plugins.svm.smo import TOLERANCE

# Prediction works on blocks of about this many kernel values, which stay in the processor's cache.
_BLOCK_VALUES = 2**17
_BLOCK_CELLS = 2**21
# A fit on a whole Gram matrix never looks at the clock, so under a deadline it is kept to a quick size.
_MOST_ROWS_UNTIMED = 4096
_LOOSE_TOLERANCE = 0.01
# The gap is that of the worst row. Among this many rows, the typical error is a tenth of it.
_MANY_ROWS, _LOOSE_TOLERANCE_ON_MANY = 10_000, 0.1


@dataclass(frozen=True)
class FittedSVM:
    """One binary SVM per pair of classes, over support vectors that are sorted by class."""

    kernel: Kernel
    support_vectors: np.ndarray
    starts: np.ndarray
    coef: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(
        cls, kernel: Kernel, X: np.ndarray, starts: np.ndarray, coef: np.ndarray, bias: np.ndarray
    ) -> "FittedSVM":
        """Keep only the rows of `X` that some binary SVM uses."""
        used = np.flatnonzero(coef.any(axis=0))
        return cls(kernel, X[used], np.searchsorted(used, starts), coef.take(used, axis=1), bias)

    def blocks(self, n_rows: int) -> list[slice]:
        """Ranges of rows that are small enough to encode and decide on at once."""
        height = max(1, _BLOCK_CELLS // max(len(self.bias), self.support_vectors.shape[1]))
        return [slice(top, top + height) for top in range(0, n_rows, height)]

    def pairwise(self, X: np.ndarray) -> np.ndarray:
        """The decision values of encoded rows, (rows, pairs)."""
        if not len(self.support_vectors):
            return np.tile(self.bias, (len(X), 1))
        decisions = np.empty((len(X), len(self.bias)))
        height = max(32, _BLOCK_VALUES // len(self.support_vectors))
        for top in range(0, len(X), height):
            block = kernel_block(self.kernel, X[top : top + height], self.support_vectors)
            decisions[top : top + height] = pairwise_decisions(block, self.starts, self.coef, self.bias)
        return decisions


def fit_svm(
    kernel: Kernel,
    X: np.ndarray,
    y: np.ndarray,
    C: float,
    weights: np.ndarray | None = None,
    *,
    solver: str = "smo",
    low_precision: bool = False,
    max_bytes: float = math.inf,
    deadline: float = math.inf,
    n_jobs: int = 1,
) -> tuple[FittedSVM, bool]:
    """Train a fitted kernel on rows sorted by class. Also returns whether the solver was capped.

    The Gram matrix is held whole if it fits in `max_bytes`. If not, as many rows of it are cached,
    and `n_jobs` threads compute them.
    A large fit raises `OutOfTime` once `deadline` has passed.
    A `low_precision` fit gets decision values to about two places, which is enough for probabilities.
    """
    starts, tolerance = class_starts(y), TOLERANCE
    if low_precision:
        tolerance = _LOOSE_TOLERANCE if len(y) < _MANY_ROWS else _LOOSE_TOLERANCE_ON_MANY
    can_stop_in_time = deadline == math.inf or len(y) <= _MOST_ROWS_UNTIMED
    if gram_bytes(np.diff(starts)) <= max_bytes and can_stop_in_time:
        gram = GramBuilder(X, share=False, low_precision=low_precision).build(kernel)
        svms = trainer(solver)(gram, starts, [C], weights=weights, tolerance=tolerance)
    elif solver == "smo":
        weights = np.ones(len(y)) if weights is None else weights
        with thread_map(n_jobs) as run:

            def cache_for(rows: np.ndarray) -> RowCache:
                builder = GramBuilder(X[rows], share=False, low_precision=low_precision)
                return RowCache(kernel, builder, max_bytes, run)

            svms = train_by_decomposition(cache_for, starts, C, weights, tolerance, deadline)
    else:
        raise InputError(
            f"LIBSVM needs the whole Gram matrix, and that of {len(y):,} rows is over the memory limit. "
            "Raise memory_mb or use solver='smo'."
        )
    svm = FittedSVM.of(kernel, X, starts, svms.coef[0, 0], svms.bias[0, 0])
    return svm, bool(svms.capped.any())
