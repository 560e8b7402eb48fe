"""`KernelSVC`: an SVM with any installed kernel."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kernrec_core.errors import InputError
from kernrec_core.parameters import require_choice, require_positive
from kernrec_plugins.svm import SOLVERS
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.estimator import TableClassifier
from kernrec_plugins.svm.fitted import fit_svm
from kernrec_plugins.svm.scores import ovr_scores


class KernelSVC(TableClassifier):
    """A C-support vector classifier, one against one like scikit-learn's `SVC`.

    It encodes X itself: numbers are standardised, text becomes indicators, and missing values are filled.

    Parameters
    ----------
    kernel : str, dict or Kernel, default="rbf"
        An installed kernel's name, `{name: parameters}`, or a kernel.
    C : float, default=1
        The penalty on a row inside the margin.
    width : float, default=1
        Multiplies the kernel's width, which makes that easy to search.
    class_weight : "balanced" or dict, optional
        Multiplies C for the rows of each class.
    solver : {"smo", "libsvm"}, default="smo"
        kernrec's own solver, or scikit-learn's LIBSVM.
    memory_mb : float, default=512
        For kernel values. If the Gram matrix is larger, this much of it is cached.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    kernel_ : Kernel
        The fitted kernel.
    n_support_ : ndarray of shape (classes,)
        The number of support vectors in each class.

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
        class_weight: Any = None,
        solver: str = "smo",
        memory_mb: float = 512,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.width = width
        self.class_weight = class_weight
        self.solver = solver
        self.memory_mb = memory_mb

    def fit(self, X: Any, y: Any) -> Self:
        """Train a binary SVM for each pair of classes."""
        require_positive("width", self.width)
        require_positive("memory_mb", self.memory_mb)
        require_choice("solver", self.solver, SOLVERS)
        candidate = Candidate.of(self.kernel, self.C).widened(self.width)
        if candidate is None:
            raise InputError(f"The kernel {self.kernel!r} has no width. Leave width at 1.")
        data = self._training_data(X, y)
        for note in self._columns.notes:
            warnings.warn(note, stacklevel=2)
        order = np.argsort(data.y, kind="stable")
        X, y = data.encoded[order], data.y[order]
        weights = self._class_weights(self.class_weight, data.class_counts)[y]
        kernel = candidate.fitted_kernel(X)
        self._svm, capped = fit_svm(
            kernel, X, y, self.C, weights, solver=self.solver, max_bytes=self.memory_mb * 2**20
        )
        self._encoder, self.kernel_, self.n_support_ = data.encoder, kernel, np.diff(self._svm.starts)
        if capped:
            message = (
                f"The solver stopped short of the optimum. Try a C below {self.C:g}, or a milder kernel."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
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
        return np.concatenate([self._scores_of(values) for values in self._value_blocks(X)])

    def _scores_of(self, values: np.ndarray) -> np.ndarray:
        scores = np.empty((len(values), len(self.classes_)))
        for rows in self._svm.blocks(len(values)):
            scores[rows] = ovr_scores(self._svm.pairwise(self._encoder.encode(values[rows])), scores.shape[1])
        return scores
