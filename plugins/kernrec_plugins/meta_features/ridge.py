"""Cross-validate kernel ridge regression on class indicators or on numbers, without refitting.

The intercept is not penalised. If R maps targets Y to the residuals of a fit on all rows, then a fit
without fold F leaves the residuals inv(R[F, F]) (R Y)[F] on that fold.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from kernrec_core import registry
from kernrec_core.catalog import component
from kernrec_core.data.dataset import Dataset
from kernrec_core.kernel import Kernel
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.meta_features.sampling import SampledFamily

FOLDS, RIDGE = 10, 2.0

_MAX_WIDTH = 2000
# A proportional sample would leave a rare class too few rows for an AUC.
_LEAST_PER_CLASS = 30


class RidgeFamily(SampledFamily):
    """A family that tries ridge regression with each of the paper's kernels on one sample.

    Parameters
    ----------
    max_rows : int
        The size of the stratified sample, which keeps 30 rows of each class if it can.
    """

    def extract(self, data: Dataset) -> dict[str, float]:
        sample = self.sample(data, _MAX_WIDTH, least_per_class=_LEAST_PER_CLASS)
        names = registry.preset("kernels", "paper")
        kernels = {name: component("kernels", name).fit(sample.encoded) for name in names}
        # As stored values were measured. More threads round otherwise, and stall on a busy machine.
        with one_blas_thread():
            return self._measures(data, sample, kernels)

    @abstractmethod
    def _measures(self, data: Dataset, sample: Dataset, kernels: dict[str, Kernel]) -> dict[str, float]: ...


class RidgeFit(NamedTuple):
    """Predicted class indicators. A number takes the place of one class."""

    fitted: np.ndarray  # (rows, classes), by the fit on all rows
    left_out: np.ndarray  # (rows, classes), by the fit without that row
    held_out: np.ndarray  # (folds, rows of a fold, classes), by the fit without that fold
    leverage: float  # the mean weight of a row's own target in its fitted value


class RidgeFolds:
    """Short folds are padded with spare rows that touch no other, so that all share one batched solve."""

    def __init__(self, y: np.ndarray, held_out: np.ndarray, numbers: np.ndarray | None = None) -> None:
        size = held_out.sum(axis=1).max()
        padded = np.hstack([held_out, np.ones((len(held_out), size), dtype=bool)])
        rows = np.argsort(~padded, axis=1, kind="stable")[:, :size]
        self._real, self._rows = rows < len(y), np.minimum(rows, len(y) - 1)
        self._pairs = self._real[:, :, None] & self._real[:, None]
        # Each fold's block of a symmetric matrix, as positions in its upper triangle.
        first, second = self._rows[:, :, None], self._rows[:, None]
        self._places = np.minimum(first, second) * len(y) + np.maximum(first, second)
        self._targets = np.eye(y.max() + 1)[y] if numbers is None else numbers[:, None]
        self._labels = y[self._rows]
        # One-against-rest AUC weighted by class size is the mean, over rows, of the share of rivals beaten.
        self._rivals = (self._labels[:, :, None] != self._labels[:, None]) & self._pairs
        self._weights = 1 / self._rivals.sum(axis=2).clip(1) / self._real.sum(axis=1, keepdims=True)

    def fit(self, gram: np.ndarray, ridge: float) -> RidgeFit:
        """Overwrites `gram`, and works in its precision."""
        n, Y = len(gram), self._targets
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        gram[np.diag_indices(n)] += ridge
        R = _inverse(gram)
        R *= ridge
        R -= 1 / n
        residuals = get_blas_funcs("symm", [R])(1, R.T, Y, lower=1).astype(np.float64)
        blocks = np.where(self._pairs, R.take(self._places), np.eye(self._rows.shape[1]))
        held_out = Y[self._rows] - np.linalg.solve(blocks, residuals[self._rows])
        own = R.diagonal().astype(np.float64)
        # Rounding lets equal rows tie.
        digits = 9 if R.dtype == np.float64 else 4
        return RidgeFit(Y - residuals, Y - residuals / own[:, None], held_out.round(digits), 1 - own.mean())

    def auc(self, held_out: np.ndarray) -> np.ndarray:
        """Each fold's AUC."""
        # scores[fold, i, j] is row j's score for the class of row i.
        scores = held_out.transpose(0, 2, 1)[np.arange(len(held_out))[:, None], self._labels]
        own = np.einsum("fii->fi", scores)[:, :, None]
        wins = np.count_nonzero((own > scores) & self._rivals, axis=2)
        losses = np.count_nonzero((own < scores) & self._rivals, axis=2)
        return (0.5 + ((wins - losses) * self._weights).sum(axis=1) / 2).round(12)

    def rmse(self, held_out: np.ndarray) -> np.ndarray:
        """Each fold's root mean squared error."""
        return np.sqrt(np.mean((held_out - self._targets[self._rows])[..., 0] ** 2, axis=1, where=self._real))


def _inverse(symmetric: np.ndarray) -> np.ndarray:
    """The upper triangle of the inverse. NumPy's `inv` does three times the work, and always in doubles."""
    potrf, potri, getrf, getri = get_lapack_funcs(("potrf", "potri", "getrf", "getri"), [symmetric])
    factor, indefinite = potrf(symmetric.T, lower=True)
    if not indefinite:
        return potri(factor, lower=True, overwrite_c=True)[0].T
    factors, pivots, _ = getrf(symmetric.T, overwrite_a=True)
    return getri(factors, pivots, lwork=64 * len(factors), overwrite_lu=True)[0].T
