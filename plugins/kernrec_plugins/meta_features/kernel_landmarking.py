"""Kernel landmarking: how well ridge regression does with each kernel."""

from dataclasses import dataclass

import numpy as np

from kernrec_core import registry
from kernrec_core.catalog import component
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.folds import held_out_rows, stratified_folds, usable_folds
from kernrec_plugins.meta_features.sampling import SampledFamily

_REPEATS, _FOLDS = 5, 10
_MAX_WIDTH = 2000
# A proportional sample would leave a rare class too few rows for an AUC.
_LEAST_PER_CLASS = 30
_RIDGE = 2.0


@dataclass(frozen=True)
class KernelLandmarking(SampledFamily):
    """Landmarkers that use the paper's eleven kernels. This family is not in the paper.

    With each kernel, ridge regression on the class indicators is scored by AUC over 5 x 10 folds.
    One matrix inverse gives all folds in closed form, so no SVM is solved. `<kernel>_rank` is how far
    the kernel's mean rank over the folds trails the best one, `<kernel>_loss` how far its mean AUC does,
    and `best_auc` is that AUC. The ridge is 2 sqrt(sampled rows / rows), as more rows need less smoothing.

    Parameters
    ----------
    max_rows : int, default=500
        The size of the stratified sample, which keeps 30 rows of each class if it can.
    random_state : int, default=0
        The seed of the sample and of the folds.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> KernelLandmarking().extract(data)["best_auc"]
    1.0
    """

    max_rows: int = 500

    def extract(self, data: Dataset) -> dict[str, float]:
        sample = self.sample(data, _MAX_WIDTH, least_per_class=_LEAST_PER_CLASS)
        kernels = registry.preset("kernels", "paper")
        auc = np.full((len(kernels), 1), 0.5)
        if usable_folds(sample.y, _FOLDS) >= 2:
            X, ridge = sample.encoded, _RIDGE * np.sqrt(len(sample.y) / len(data.y))
            folds = RidgeFolds(sample.y, stratified_folds(sample.y, _REPEATS, _FOLDS, self.random_state))
            auc = np.array([folds.auc(component("kernels", name).fit(X)(X, X), ridge) for name in kernels])
        ranks, means = np.sign(auc - auc[:, None]).sum(axis=1).mean(axis=1) / 2, auc.mean(axis=1)
        measures = {"rank": ranks - ranks.min(), "loss": means.max() - means}
        return {
            f"{kernel}_{measure}": round(float(value), 12)
            for measure, values in measures.items()
            for kernel, value in zip(kernels, values, strict=True)
        } | {"best_auc": float(means.max())}


class RidgeFolds:
    """Cross-validates kernel ridge regression, with an unpenalised intercept, without refitting.

    If R maps targets Y to the residuals of a fit on all rows, then a fit without fold F leaves the
    residuals inv(R[F, F]) (R Y)[F] on that fold. Short folds are padded with spare rows that touch
    no other, so that all folds go through one batched solve.
    """

    def __init__(self, y: np.ndarray, fold_of: np.ndarray) -> None:
        held_out = held_out_rows(fold_of)
        size = held_out.sum(axis=1).max()
        padded = np.hstack([held_out, np.ones((len(held_out), size), dtype=bool)])
        self._rows = np.argsort(~padded, axis=1, kind="stable")[:, :size]
        self._targets = np.vstack([np.eye(y.max() + 1)[y], np.zeros((size, y.max() + 1))])
        real = self._rows < len(y)
        self._labels = self._targets.argmax(axis=1)[self._rows]
        # One-against-rest AUC weighted by class size is the mean, over rows, of the share of rivals beaten.
        rivals = (self._labels[:, :, None] != self._labels[:, None]) & real[:, :, None] & real[:, None]
        self._weights = rivals / rivals.sum(axis=2, keepdims=True).clip(1) / real.sum(axis=1)[:, None, None]

    def auc(self, gram: np.ndarray, ridge: float) -> np.ndarray:
        """Each fold's AUC."""
        n, rows = len(gram), self._rows
        centred = gram - gram.mean(axis=0)
        centred -= centred.mean(axis=1, keepdims=True)
        centred[np.diag_indices(n)] += ridge
        to_residuals = np.eye(len(self._targets))
        to_residuals[:n, :n] = ridge * np.linalg.inv(centred) - 1 / n
        blocks = to_residuals[rows[:, :, None], rows[:, None]]
        residuals = np.linalg.solve(blocks, (to_residuals @ self._targets)[rows])

        # scores[fold, i, j] is row j's score for the class of row i. Rounding lets equal rows tie.
        by_class = (self._targets[rows] - residuals).round(9).transpose(0, 2, 1)
        scores = by_class[np.arange(len(rows))[:, None], self._labels]
        wins = np.sign(np.einsum("fii->fi", scores)[:, :, None] - scores)
        return (0.5 + np.einsum("fij,fij->f", wins, self._weights) / 2).round(12)
