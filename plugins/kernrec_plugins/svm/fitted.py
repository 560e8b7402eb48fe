"""A trained SVM as plain arrays, and how to get one from encoded rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel
from kernrec_plugins.svm.tiles import SupportVectors

_BLOCK_CELLS = 2**21
# Up to this size it is quickest to compute the whole Gram matrix, and to solve in one compiled call.
_MOST_ROWS_WHOLE = 2000
# A fit on a whole Gram matrix never looks at the clock, so under a deadline it is kept to a quick size.
_MOST_ROWS_UNTIMED = 4096
_MOST_ROWS_SHARED, _SMALL_CLASS = 10_000, 300
_LOOSE_TOLERANCE = 0.01
# The gap is that of the worst row. Among this many rows, the typical error is a tenth of it.
_MANY_ROWS, _LOOSE_TOLERANCE_ON_MANY = 10_000, 0.1


@dataclass(frozen=True)
class FittedSVM:
    """One binary SVM per pair of classes, over support vectors that are sorted by class.

    As in LIBSVM, a row of class a keeps its coef against class b in coef[b - 1] if a < b, else in coef[b].
    """

    kernel: Kernel
    support_vectors: np.ndarray
    starts: np.ndarray
    coef: np.ndarray
    bias: np.ndarray
    positions: np.ndarray | None = None  # of the vectors among the training rows; a file omits them

    @classmethod
    def of(
        cls, kernel: Kernel, X: np.ndarray, starts: np.ndarray, coef: np.ndarray, bias: np.ndarray
    ) -> "FittedSVM":
        """Keep only the rows of `X` that some binary SVM uses."""
        used = np.flatnonzero(coef.any(axis=0))
        return cls(kernel, X[used], np.searchsorted(used, starts), coef.take(used, axis=1), bias, used)

    def blocks(self, n_rows: int) -> list[slice]:
        """Ranges of rows that are small enough to encode and decide on at once."""
        vectors = self.support_vectors
        cells = vectors.shape[1] if isinstance(vectors, np.ndarray) else 256
        height = max(1, _BLOCK_CELLS // max(len(self.bias), cells))
        return [slice(top, top + height) for top in range(0, n_rows, height)]

    def pairwise(self, X: np.ndarray) -> np.ndarray:
        """The decision values of encoded rows, (rows, pairs)."""
        return self.decisions(self._vectors.sums(X))

    def decisions(self, sums: Callable[[slice, np.ndarray], np.ndarray]) -> np.ndarray:
        """The same, from a function that sums the rows' kernel values with some vectors, times weights."""
        return (sums(slice(None), self.coef.T) if len(self.bias) == 1 else self._of_pairs(sums)) + self.bias

    @cached_property
    def _vectors(self) -> SupportVectors:
        return SupportVectors(self.kernel, self.support_vectors)

    def normals(self) -> np.ndarray:
        """(pairs, encoded columns): the sum of each pair's support vectors, times their coefs."""
        return self._of_pairs(lambda vectors, coef: self.support_vectors[vectors].T @ coef).T

    def _of_pairs(self, weighted_sum: Callable[[slice, np.ndarray], np.ndarray]) -> np.ndarray:
        """(any, pairs), from a sum over each class's vectors with their coefs against every other class."""
        classes = [slice(a, b) for a, b in pairwise(self.starts.tolist())]
        by_class = np.concatenate([weighted_sum(c, self.coef[:, c].T) for c in classes], axis=1)
        first, second = pair_places(len(classes))
        return by_class[:, first] + by_class[:, second]


@cache
def pair_places(classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each pair's two parts are, in a row that has each class's sums against all the others."""
    first, second = np.triu_indices(classes, 1)
    return first * (classes - 1) + second - 1, second * (classes - 1) + first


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

    At most `max_bytes` of kernel values are held. A large fit computes them on `n_jobs` threads, and raises
    `OutOfTime` once `deadline` has passed.
    A `low_precision` fit gets decision values to about two places, which is enough for probabilities.
    """
    # Imported here, so that predicting does not wait for numba.
    from kernrec_plugins.svm.gram import GramBuilder
    from kernrec_plugins.svm.solvers.decomposition import Decomposition, merge_equal_rows
    from kernrec_plugins.svm.solvers.one_vs_one import class_starts, pair_bytes, trainer
    from kernrec_plugins.svm.solvers.smo import TOLERANCE

    tolerance = TOLERANCE
    if low_precision:
        tolerance = _LOOSE_TOLERANCE if len(y) < _MANY_ROWS else _LOOSE_TOLERANCE_ON_MANY
    is_large = solver == "smo" and len(y) > _MOST_ROWS_WHOLE
    rows = np.arange(len(y))
    if is_large:
        rows, weights = merge_equal_rows(X, y, weights)
        X, y = X[rows], y[rows]
    starts = class_starts(y)
    is_in_time = deadline == math.inf or len(y) <= _MOST_ROWS_UNTIMED
    is_whole = not is_large or (is_in_time and _pairs_should_share(kernel, np.diff(starts)))
    if is_whole and 4 * len(y) ** 2 + pair_bytes(np.diff(starts)) <= max_bytes:
        gram = GramBuilder(X, share=False, low_precision=low_precision).build(kernel)
        svms = trainer(solver)(gram, starts, [C], weights=weights, tolerance=tolerance)
    elif solver == "smo":
        method = Decomposition(kernel, tolerance, low_precision, max_bytes, deadline, n_jobs)
        svms = method.train(X, starts, C, np.ones(len(y)) if weights is None else weights)
    else:
        raise InputError(
            f"LIBSVM needs the whole Gram matrix, and that of {len(y):,} rows is over the memory limit. "
            "Raise memory_mb or use solver='smo'."
        )
    svm = FittedSVM.of(kernel, X, starts, svms.coef[0, 0], svms.bias[0, 0])
    return replace(svm, positions=rows[svm.positions]), bool(svms.capped.any())


def _pairs_should_share(kernel: Kernel, counts: np.ndarray) -> bool:
    """Whether one Gram matrix beats solving each pair apart: if they are many and small, or values costly."""
    is_costly = not isinstance(kernel, DistanceKernel | DotProductKernel)
    is_small = np.mean(counts**2) < _SMALL_CLASS**2
    return len(counts) > 2 and counts.sum() <= _MOST_ROWS_SHARED and bool(is_costly or is_small)
