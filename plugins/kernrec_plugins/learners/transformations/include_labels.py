"""The include-labels classifier."""

from typing import Any

import numpy as np
from scipy import sparse

from kernrec_core.data.columns import MAX_DENSE_CELLS
from kernrec_core.errors import InputError
from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.transformations.base import ProbabilisticTransformation
from kernrec_plugins.learners.transformations.base_models import class_probabilities

_BLOCK_CELLS = 2**22


@estimator
class IncludeLabels(ProbabilisticTransformation):
    """Include-labels classifier: one two-class model of (row, label) pairs.

    Each row is repeated for every label, which is named by added 0/1 columns.
    score_k(x) = P(relevant | x, k) - 1/2. The base must be able to learn interactions: a linear one
    ranks the labels in the same order for every row. A label that never varies in training keeps its value.

    Attributes
    ----------
    estimator_ : object
        The model of (row, label) pairs.

    References
    ----------
    Tsoumakas and Katakis, Multi-label classification: an overview, 2007.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> IncludeLabels("ib1").fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Any, Y: np.ndarray) -> None:
        n_labels, levels = Y.shape[1], self._features.levels
        if not sparse.issparse(X) and (cells := Y.size * (X.shape[1] + n_labels)) > MAX_DENSE_CELLS:
            raise InputError(
                f"Repeating every row for {n_labels} labels makes {cells:,} cells, over the limit of "
                f"{MAX_DENSE_CELLS:,}. Pass fewer columns, or use 'br'."
            )
        if levels is not None:
            levels = np.append(levels, np.full(n_labels, 2))
        self._varies, self._usual = Y.any(axis=0) & ~Y.all(axis=0), Y[0].copy()
        trainer = self._trainer(_with_each_label(X, n_labels), levels)
        self.estimator_ = trainer.fit(np.where(self._varies, Y, -1).ravel())

    def _probabilities(self, X: Any) -> np.ndarray:
        n_labels = len(self.classes_)
        step = max(64, _BLOCK_CELLS // (n_labels * (X.shape[1] + n_labels)))
        blocks = (_with_each_label(X[start : start + step], n_labels) for start in range(0, X.shape[0], step))
        of_pairs = np.vstack([class_probabilities(self.estimator_, block) for block in blocks])
        return np.where(self._varies, of_pairs[:, 1].reshape(-1, n_labels), self._usual)


def _with_each_label(X: Any, n_labels: int) -> Any:
    row, label = np.divmod(np.arange(X.shape[0] * n_labels), n_labels)
    if sparse.issparse(X):
        return sparse.hstack([X[row], sparse.identity(n_labels, format="csr")[label]], format="csr")
    return np.hstack([X[row], np.identity(n_labels)[label]])
