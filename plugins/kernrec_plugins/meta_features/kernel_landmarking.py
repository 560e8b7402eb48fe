"""Kernel landmarking: how well ridge regression does with each kernel."""

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.kernel import Kernel
from kernrec_plugins.declarations import declared
from kernrec_plugins.grouping import held_out_rows, stratified_folds, usable_folds
from kernrec_plugins.meta_features.ridge import FOLDS, RIDGE, RidgeFamily, RidgeFolds

_REPEATS = 5


@declared(frozen=True)
class KernelLandmarking(RidgeFamily):
    """Landmarkers that use the paper's eleven kernels. This family is not in the paper.

    With each kernel, ridge regression on the class indicators is scored by AUC over 5 x 10 folds.
    One matrix inverse gives all folds in closed form, so no SVM is solved. `<kernel>_rank` is how far
    the kernel's mean rank over the folds trails the best one, `<kernel>_loss` how far its mean AUC does,
    and `best_auc` is that AUC. The ridge is 2 sqrt(sampled rows / rows), as more rows need less smoothing.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> KernelLandmarking().extract(data)["best_auc"]
    1.0
    """

    max_rows: int = 500

    def _measures(self, data: Dataset, sample: Dataset, kernels: dict[str, Kernel]) -> dict[str, float]:
        auc = np.full((len(kernels), 1), 0.5)
        if usable_folds(sample.y, FOLDS) >= 2:
            X, ridge = sample.encoded, RIDGE * np.sqrt(len(sample.y) / len(data.y))
            fold_of = stratified_folds(sample.y, _REPEATS, FOLDS, self.random_state)
            folds = RidgeFolds(sample.y, held_out_rows(fold_of))
            auc = np.array([folds.auc(folds.fit(k(X, X), ridge).held_out) for k in kernels.values()])
        ranks, means = np.sign(auc - auc[:, None]).sum(axis=1).mean(axis=1) / 2, auc.mean(axis=1)
        measures = {"rank": ranks - ranks.min(), "loss": means.max() - means}
        return {
            f"{kernel}_{measure}": round(float(value), 12)
            for measure, values in measures.items()
            for kernel, value in zip(kernels, values, strict=True)
        } | {"best_auc": float(means.max())}
