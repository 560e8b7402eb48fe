"""`KernelSVC`: an SVM with any installed kernel."""

from typing import Any, Self

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.parameters import require_choice
from kernrec_plugins.declarations import documented
from kernrec_plugins.preprocessing import weighted_rows, weights_of_classes
from kernrec_plugins.svm import SOLVERS
from kernrec_plugins.svm.estimator import TableClassifier
from kernrec_plugins.svm.fitted import fit_svm
from kernrec_plugins.svm.scores import ovr_scores
from kernrec_plugins.svm.single import SingleSVM


@documented
class KernelSVC(TableClassifier, SingleSVM):
    """A C-support vector classifier, one against one like scikit-learn's `SVC`.

    It encodes X itself: numbers are scaled, text becomes indicators, and gaps are filled and flagged.

    Parameters
    ----------
    C : float, default=1
        The penalty on a row inside the margin.
    class_weight : "balanced" or dict, optional
        Multiplies C for the rows of each class.
    balanced : bool, default=False
        The name that `AutoSVC.params_` uses for `class_weight="balanced"`. Unlike that, it does not count
        rows of weight 0.
    solver : {"smo", "libsvm"}, default="smo"
        kernrec's own solver, or scikit-learn's LIBSVM.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    n_support_ : ndarray of shape (classes,)
        The number of support vectors in each class. On large tables, equal rows count once.

    Examples
    --------
    >>> KernelSVC("laplace", C=10).fit([[0], [1], [8], [9]], ["a", "a", "b", "b"]).predict([[7]])
    array(['b'], dtype='<U1')
    """

    def __init__(
        self,
        kernel: Any = "rbf",
        C: float = 1.0,
        *,
        width: float = 1.0,
        scaling: str = "standard",
        class_weight: Any = None,
        balanced: bool = False,
        solver: str = "smo",
        memory_mb: float = 512,
        **kernel_params: Any,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.width = width
        self.scaling = scaling
        self.class_weight = class_weight
        self.balanced = balanced
        self.solver = solver
        self.memory_mb = memory_mb
        self._kernel_params = kernel_params

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train a binary SVM for each pair of classes.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Multiplies C in each row. Rows of weight 0 are left out.
        """
        require_choice("solver", self.solver, SOLVERS)
        require_choice("balanced", self.balanced, (False, True))
        if self.balanced and self.class_weight not in (None, "balanced"):
            raise InputError("balanced and class_weight set the same thing. Give only one of them.")
        candidate = self._candidate(X, balanced=self.balanced)
        self.classes_, data = self._training_data(X, y, sample_weight, regression=False)
        class_weights = weights_of_classes(self.class_weight, self.classes_, data.class_counts)
        data, rows, self._trained = weighted_rows(data)
        order = np.argsort(data.y, kind="stable")
        X = self._learn_scaling(data := data.take(order), candidate.scaling)
        of_trained = None if class_weights is None else class_weights[self._trained]
        weights = candidate.row_weights(data.y, of_trained, data.weights)
        kernel, max_bytes = candidate.fitted_kernel(X), self.memory_mb * 2**20
        svm, capped = fit_svm(kernel, X, data.y, self.C, weights, solver=self.solver, max_bytes=max_bytes)
        self._set_svm(svm, capped, rows[order])
        self.n_support_ = self._for_all_classes(np.diff(self._svm.starts), 0)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, one value per row that is positive for `classes_[1]`; else a score per class."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes. Decision values break ties."""
        scores = self._scores(X)
        return self.classes_[scores.argmax(axis=1)]

    def _scores(self, X: Any) -> np.ndarray:
        scores = np.concatenate([ovr_scores(block, len(self._trained)) for block in self._decision_blocks(X)])
        return self._for_all_classes(scores, scores.min(axis=1, keepdims=True) - 1)
