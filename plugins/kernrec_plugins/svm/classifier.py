"""`KernelSVC`: an SVM with any installed kernel."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_choice, require_positive
from kernrec_plugins.preprocessing import (
    Scaling,
    checked_sample_weight,
    encoder_for,
    training_data,
    weighted_rows,
    weights_of_classes,
    with_model_encoder,
)
from kernrec_plugins.svm import SOLVERS
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.estimator import TableClassifier
from kernrec_plugins.svm.fitted import fit_svm
from kernrec_plugins.svm.scores import ovr_scores


class KernelSVC(TableClassifier):
    """A C-support vector classifier, one against one like scikit-learn's `SVC`.

    It encodes X itself: numbers are scaled, text becomes indicators, and gaps are filled and flagged.

    Parameters
    ----------
    kernel : str, dict or Kernel, default="rbf"
        An installed kernel's name, `{name: parameters}`, or a kernel.
    C : float, default=1
        The penalty on a row inside the margin.
    width : float, default=1
        Multiplies the kernel's width, which makes that easy to search.
    scaling : str, default="standard"
        "standard", "rank", "range", "relevance", "whitened", "learned_weights" or "learned_map". With "none"
        the kernel sees numbers as they are, as in `SVC`.
    class_weight : "balanced" or dict, optional
        Multiplies C for the rows of each class.
    balanced : bool, default=False
        The same as `class_weight="balanced"`, under the name that `AutoSVC.params_` uses.
    solver : {"smo", "libsvm"}, default="smo"
        kernrec's own solver, or scikit-learn's LIBSVM.
    memory_mb : float, default=512
        The most to use for kernel values.
    **kernel_params
        The kernel's own parameters, such as `gamma` or `degree`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    kernel_ : Kernel
        The fitted kernel.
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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, the kernel's included."""
        return super().get_params(deep) | self._kernel_params

    def set_params(self, **params: Any) -> Self:
        """Change arguments. A name that is not the classifier's own is the kernel's, which `fit` checks."""
        own = super().get_params(deep=False)
        self._kernel_params = self._kernel_params | {k: v for k, v in params.items() if k not in own}
        return super().set_params(**{name: value for name, value in params.items() if name in own})

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train a binary SVM for each pair of classes.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Multiplies C in each row. Rows of weight 0 are left out.
        """
        require_positive("memory_mb", self.memory_mb)
        require_choice("solver", self.solver, SOLVERS)
        candidate = self._candidate()
        warn_of_other_order(X, y=y, sample_weight=sample_weight)
        columns, classes, data = training_data(X, self._start_fit(y))
        self._set_columns(X, columns, classes)
        for note in columns.notes:
            warnings.warn(note, stacklevel=2)
        class_weights = weights_of_classes(self.class_weight, classes, data.class_counts)
        weights = checked_sample_weight(sample_weight, data.y, classes)
        data, _, self._trained = weighted_rows(replace(data, weights=weights))
        self._encoder = encoder_for(self.scaling, with_model_encoder(data))
        order = np.argsort(data.y, kind="stable")
        X, y = self._encoder.encode(data.values[order]), data.y[order]
        self._scaling, X = Scaling.learn(self.scaling, X, len(self._encoder.numeric), y)
        weights = candidate.row_weights(
            y,
            None if class_weights is None else class_weights[self._trained],
            None if data.weights is None else data.weights[order],
        )
        kernel = candidate.fitted_kernel(X)
        self._svm, capped = fit_svm(
            kernel, X, y, self.C, weights, solver=self.solver, max_bytes=self.memory_mb * 2**20
        )
        self.kernel_, self.n_support_ = kernel, self._for_all_classes(np.diff(self._svm.starts), 0)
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

    def _candidate(self) -> Candidate:
        require_positive("width", self.width)
        require_choice("balanced", self.balanced, (False, True))
        if self.balanced and self.class_weight not in (None, "balanced"):
            raise InputError("balanced and class_weight set the same thing. Give only one of them.")
        candidate = Candidate.of(self.kernel, self.C).with_params(self._kernel_params).widened(self.width)
        if candidate is None:
            raise InputError(f"The kernel {self.kernel!r} has no width. Leave width at 1.")
        return replace(candidate, scaling=self.scaling, balanced=self.balanced)

    def _scores(self, X: Any) -> np.ndarray:
        return np.concatenate([self._scores_of(values) for values in self._value_blocks(X)])

    def _scores_of(self, values: np.ndarray) -> np.ndarray:
        scores = np.empty((len(values), len(self._trained)))
        for rows in self._svm.blocks(len(values)):
            decisions = self._svm.pairwise(self._scaling(self._encoder.encode(values[rows])))
            scores[rows] = ovr_scores(decisions, scores.shape[1])
        return self._for_all_classes(scores, scores.min(axis=1, keepdims=True) - 1)
