"""What the four ranking machines share: the kernel, its parameters, and scores from support vectors."""

import copy
import warnings
from abc import abstractmethod
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kernrec_core.catalog import component
from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_plugins.declarations import Count, Positive, estimator
from kernrec_plugins.learners.base import MultiLabelLearner
from kernrec_plugins.learners.inputs import Features, require_squarable
from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.descent import DualSolution
from kernrec_plugins.learners.ranking.gram import Gram
from kernrec_plugins.svm import Candidate

_BLOCK_CELLS = 2**20


@estimator
class KernelMachine(MultiLabelLearner):
    """A kernel function for each label. A subclass says which must exceed which, and finds them.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack.
    gamma : float, optional
        In exp(-gamma |x - z|^2). None takes 1 / the columns' summed variance.
    kernel : str, dict or Kernel, default="rbf"
        Any positive definite kernel, as a name, `{name: parameters}` or an object.
    tol : float, default=0.001
        The relative duality gap at which to stop.
    max_iter : int, optional
        The most passes over the variables. None allows 2,000.
    random_state : int, RandomState or None, default=0
        Seeds the order of coordinate descent.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The positions of the training rows that are support vectors.
    dual_coef_ : ndarray of shape (n_support, n_labels)
        Their coefficients in each label's score.
    intercept_ : ndarray of shape (n_labels,)
        The constant in each label's score.
    alpha_ : ndarray
        The dual variables.
    n_iter_ : int
        The passes made.
    dual_objective_, gap_ : float
        The value of the dual problem, and the relative duality gap.
    """

    C: Positive = 1.0
    _: KW_ONLY
    gamma: Positive | None = None
    kernel: Any = "rbf"
    scale: bool = False
    tol: Positive = 1e-3
    max_iter: Count | None = None
    at_least_one: bool = False
    random_state: Any = 0

    #: Whether the labels are ranked around a zero label, and not in pairs.
    _has_zero_label = False

    def check_parameters(self) -> None:
        super().check_parameters()
        if not self._new_kernel().positive_definite:
            raise InputError(
                f"The kernel {self.kernel!r} is not positive definite, so the problem would not be convex. "
                "Choose one that is, such as 'rbf', 'laplace' or 'linear'."
            )

    def _new_kernel(self) -> Kernel:
        if isinstance(self.kernel, str):
            return component("kernels", self.kernel, **({} if self.gamma is None else {"gamma": self.gamma}))
        if self.gamma is not None:
            raise InputError("gamma applies to a kernel given by name. Put it among the kernel's parameters.")
        return copy.deepcopy(Candidate.of(self.kernel).kernel)

    def _learn_features(self, X: Any) -> tuple[Features, Any]:
        return Features.learn(X, keep_missing=False, keep_sparse=False, scale=self.scale)

    @abstractmethod
    def _solve(self, gram: Gram, constraints: Constraints, Y: np.ndarray) -> DualSolution: ...

    def _fit(self, X: np.ndarray, Y: np.ndarray) -> None:
        require_squarable(X)
        constraints = Constraints.around_zero(Y) if self._has_zero_label else Constraints.between_pairs(Y)
        # Distances lose the digits of columns far from 0, and dot-product kernels expect centred rows.
        self.origin_ = X.mean(axis=0)
        X = X - self.origin_
        self.kernel_ = self._new_kernel().fit(X)
        solution = self._solve(Gram(self.kernel_, X), constraints, Y)
        self.alpha_, B, bias, self.dual_objective_, self.gap_, self.n_iter_ = solution
        if not self.gap_ <= self.tol:
            warnings.warn(
                f"{type(self).__name__} stopped after {self.n_iter_} passes at a relative gap of "
                f"{self.gap_:.2g}, above tol={self.tol:g}. Raise max_iter, or {self._quicker_way()}.",
                ConvergenceWarning,
                stacklevel=3,
            )
        if self._has_zero_label:
            B, bias = B[:-1] - B[-1], bias[:-1] - bias[-1]
        self.support_, self.intercept_ = np.flatnonzero(B.any(axis=0)), bias
        self.support_vectors_, self.dual_coef_ = X[self.support_], B.T[self.support_]

    def _quicker_way(self) -> str:
        return "lower C"

    def _scores(self, X: np.ndarray) -> np.ndarray:
        require_squarable(X)
        scores = np.zeros((len(X), self.dual_coef_.shape[1]))
        if len(self.support_):
            step = max(64, _BLOCK_CELLS // len(self.support_))
            for start in range(0, len(X), step):
                rows = slice(start, start + step)
                scores[rows] = self.kernel_(X[rows] - self.origin_, self.support_vectors_) @ self.dual_coef_
        return scores + self.intercept_
