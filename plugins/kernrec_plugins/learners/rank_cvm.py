"""Xu's multi-label core vector machines, reconstructed from the opening of his 2014 paper.

His formulas were not seen. docs/multilabel.md lists which parts are derived and which are assumed.
"""

import copy
import warnings
from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from kernrec_core.catalog import component
from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_core.parameters import require_choice, require_positive, require_whole
from kernrec_plugins.learners.base import MultiLabelLearner
from kernrec_plugins.learners.cvm_solvers import Dual, Gram, coordinate_descent, frank_wolfe
from kernrec_plugins.learners.inputs import Features, require_squarable
from kernrec_plugins.svm.candidate import Candidate

_DEFAULT_PASSES = {"coordinate": 2000, "frank_wolfe": 50}
_BLOCK_CELLS = 2**20
_THRESHOLD_RIDGE = 1e-6


class CoreVectorMachine(MultiLabelLearner):
    """A kernel machine with a function for each label. A subclass says which must exceed which."""

    def __init__(
        self,
        C: float = 1.0,
        *,
        gamma: float | None = None,
        kernel: Any = "rbf",
        scale: bool = False,
        solver: str = "coordinate",
        tol: float = 1e-3,
        max_iter: int | None = None,
        at_least_one: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.scale = scale
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.at_least_one = at_least_one
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        require_positive("C", self.C)
        require_positive("tol", self.tol)
        require_choice("scale", self.scale, (False, True))
        require_choice("solver", self.solver, tuple(_DEFAULT_PASSES))
        if self.max_iter is not None:
            require_whole("max_iter", self.max_iter, 1)
        if self.gamma is not None:
            require_positive("gamma", self.gamma)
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
    def _dual(self, gram: Gram, Y: np.ndarray) -> Dual: ...

    @abstractmethod
    def _label_coefficients(self, B: np.ndarray) -> np.ndarray: ...

    def _fit(self, X: np.ndarray, Y: np.ndarray) -> None:
        require_squarable(X)
        # Distances lose the digits of columns far from 0, and dot-product kernels expect centred rows.
        self.origin_ = X.mean(axis=0)
        X = X - self.origin_
        self.kernel_ = self._new_kernel().fit(X)
        gram = Gram(self.kernel_, X)
        dual = self._dual(gram, Y)
        limit = self.max_iter or _DEFAULT_PASSES[self.solver]
        if self.solver == "coordinate":
            solution = coordinate_descent(dual, self.tol, limit, check_random_state(self.random_state))
        else:
            solution = frank_wolfe(dual, self.tol, limit)
        if not solution.gap <= self.tol:
            way_out = "lower C" if self.solver == "coordinate" else "use solver='coordinate'"
            warnings.warn(
                f"{type(self).__name__} stopped after {limit} passes at a relative gap of "
                f"{solution.gap:.2g}, above tol={self.tol:g}. Raise max_iter, or {way_out}.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self.alpha_, self.rho_, self.n_iter_ = solution.alpha, solution.rho, solution.iterations
        self.dual_objective_, self.gap_ = solution.rho / 2, solution.gap
        coefficients = self._label_coefficients(dual.coefficients(solution.alpha)).T / solution.rho
        self.support_ = np.flatnonzero(coefficients.any(axis=1))
        self.support_vectors_, self.dual_coef_ = X[self.support_], coefficients[self.support_]

    def _scores(self, X: np.ndarray) -> np.ndarray:
        require_squarable(X)
        scores = np.zeros((len(X), self.dual_coef_.shape[1]))
        if len(self.support_):
            step = max(64, _BLOCK_CELLS // len(self.support_))
            for start in range(0, len(X), step):
                rows = slice(start, start + step)
                scores[rows] = self.kernel_(X[rows] - self.origin_, self.support_vectors_) @ self.dual_coef_
        return scores + self.dual_coef_.sum(axis=0)


class RankCVMz(CoreVectorMachine):
    """Rank-CVMz: a kernel machine that ranks relevant labels above a zero label, and the rest below.

    With f_k(x) = w_k . phi(x) + b_k for the q labels and for the zero label 0, and s_ik = +-1:

        minimise    sum_k (|w_k|^2 + b_k^2) / 2 - rho + sum_ik xi_ik^2 / (2 d_ik)
        subject to  s_ik (f_k(x_i) - f_0(x_i)) >= rho - xi_ik

    d_ik is the number of labels on k's side of row i, over C. score_k = (f_k - f_0) / rho.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack.
    gamma : float, optional
        In exp(-gamma |x - z|^2). None takes 1 / the columns' summed variance.
    kernel : str, dict or Kernel, default="rbf"
        Any positive definite kernel, as a name, `{name: parameters}` or an object.
    scale : bool, default=False
        Map each numeric column to [0, 1] by its training range.
    solver : {"coordinate", "frank_wolfe"}, default="coordinate"
        "coordinate", or the paper's far slower "frank_wolfe". Both approach the same optimum.
    tol : float, default=0.001
        The relative duality gap at which to stop.
    max_iter : int, optional
        The most passes over the variables. None allows 2,000, or 50 with Frank-Wolfe.
    at_least_one : bool, default=False
        Give an empty set its top-scoring label.
    random_state : int, RandomState or None, default=0
        Seeds the order of coordinate descent.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The positions of the training rows that are support vectors.
    dual_coef_ : ndarray of shape (n_support, n_labels)
        Their coefficients in each label's score.
    alpha_ : ndarray
        The dual variables.
    rho_, dual_objective_, gap_ : float
        The margin, a'Ha / 2 and the relative duality gap.
    n_iter_ : int
        The passes made.

    References
    ----------
    A reconstruction of Xu, Pattern Recognition 47, 2014. The weights d are an assumption.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RankCVMz(C=2).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _dual(self, gram: Gram, Y: np.ndarray) -> Dual:
        zero = n_labels = Y.shape[1]
        row, label = np.divmod(np.arange(Y.size), n_labels)
        relevant, set_size = Y.ravel(), Y.sum(axis=1)[row]
        slack = np.where(relevant, set_size, n_labels - set_size) / self.C
        above, below = np.where(relevant, label, zero), np.where(relevant, zero, label)
        return Dual(gram, n_labels + 1, row, above, below, slack)

    def _label_coefficients(self, B: np.ndarray) -> np.ndarray:
        return B[:-1] - B[-1]


class RankCVM(CoreVectorMachine):
    """Rank-CVM: a kernel machine that ranks each relevant label above each irrelevant one.

    With f_k(x) = w_k . phi(x) + b_k, for every row i, relevant label r and irrelevant label m:

        minimise    sum_k (|w_k|^2 + b_k^2) / 2 - rho + sum_irm xi_irm^2 / (2 d_i)
        subject to  f_r(x_i) - f_m(x_i) >= rho - xi_irm

    d_i is the number of such pairs in row i, over C. score_k = f_k / rho. The scores only rank: the set
    holds the labels above `thresholds(X)`, a linear function of the scores fitted by ridge regression.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack.
    gamma : float, optional
        In exp(-gamma |x - z|^2). None takes 1 / the columns' summed variance.
    kernel : str, dict or Kernel, default="rbf"
        Any positive definite kernel, as a name, `{name: parameters}` or an object.
    scale : bool, default=False
        Map each numeric column to [0, 1] by its training range.
    solver : {"coordinate", "frank_wolfe"}, default="coordinate"
        "coordinate", or the paper's far slower "frank_wolfe". Both approach the same optimum.
    tol : float, default=0.001
        The relative duality gap at which to stop.
    max_iter : int, optional
        The most passes over the variables. None allows 2,000, or 50 with Frank-Wolfe.
    at_least_one : bool, default=False
        Give an empty set its top-scoring label.
    random_state : int, RandomState or None, default=0
        Seeds the order of coordinate descent.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The positions of the training rows that are support vectors.
    dual_coef_ : ndarray of shape (n_support, n_labels)
        Their coefficients in each label's score.
    alpha_ : ndarray
        The dual variables.
    rho_, dual_objective_, gap_ : float
        The margin, a'Ha / 2 and the relative duality gap.
    n_iter_ : int
        The passes made.
    threshold_coef_, threshold_intercept_ : ndarray, float
        The threshold's linear model.

    References
    ----------
    A reconstruction from Xu, Pattern Recognition 47, 2014. The weights d are an assumption.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RankCVM(C=2).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def thresholds(self, X: Any) -> np.ndarray:
        """For each row, the score that a label must exceed to be predicted."""
        return self._thresholds(self.decision_function(X))

    def _dual(self, gram: Gram, Y: np.ndarray) -> Dual:
        pairs = Y.sum(axis=1) * (~Y).sum(axis=1)
        if not pairs.any():
            raise InputError(
                "Rank-CVM learns from rows with both a relevant and an irrelevant label, and Y has none. "
                "Use 'rank_cvmz', which also learns from full and empty label sets."
            )
        row, relevant = np.nonzero(Y)
        which, below = np.nonzero(~Y[row])
        row = row[which]
        return Dual(gram, Y.shape[1], row, relevant[which], below.copy(), pairs[row] / self.C)

    def _label_coefficients(self, B: np.ndarray) -> np.ndarray:
        return B

    def _fit(self, X: np.ndarray, Y: np.ndarray) -> None:
        super()._fit(X, Y)
        scores = self._scores(X)
        design = np.column_stack([scores, np.ones(len(scores))])
        # A row's scores sum to zero, so without the ridge the system is singular.
        normal = design.T @ design + _THRESHOLD_RIDGE * np.identity(design.shape[1])
        weights = np.linalg.solve(normal, design.T @ _best_thresholds(scores, Y))
        self.threshold_coef_, self.threshold_intercept_ = weights[:-1], float(weights[-1])

    def _thresholds(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.threshold_coef_ + self.threshold_intercept_


def _best_thresholds(scores: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """For each row, the highest of the cuts through its scores that make the fewest label errors."""
    order = np.argsort(-scores, axis=1)
    ranked, relevant = np.take_along_axis(scores, order, axis=1), np.take_along_axis(Y, order, axis=1)
    cuts = np.hstack([ranked[:, :1] + 0.5, (ranked[:, :-1] + ranked[:, 1:]) / 2, ranked[:, -1:] - 0.5])
    added_errors = np.zeros(cuts.shape)
    added_errors[:, 1:] = np.where(relevant, -1, 1).cumsum(axis=1)
    added_errors[:, 1:-1][ranked[:, :-1] == ranked[:, 1:]] = np.inf  # no cut parts equal scores
    return cuts[np.arange(len(cuts)), added_errors.argmin(axis=1)]
