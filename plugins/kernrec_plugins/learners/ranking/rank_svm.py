"""The multi-label support vector machines that Xu compares his core vector machines with."""

import numpy as np
from sklearn.utils import check_random_state

from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.descent import DualSolution
from kernrec_plugins.learners.ranking.gram import Gram
from kernrec_plugins.learners.ranking.kernel_machine import KernelMachine
from kernrec_plugins.learners.ranking.svm_solver import solve
from kernrec_plugins.learners.threshold import LearnedThreshold


class SupportVectorMachine(KernelMachine):
    """A ranking machine with free biases, linear slack and a margin of 1."""

    def _solve(self, gram: Gram, constraints: Constraints, Y: np.ndarray) -> DualSolution:
        # A label that never varies meets all its constraints by its bias alone, which has no best value.
        self._side = Y.all(axis=0).astype(int) - (~Y).all(axis=0)
        constraints = constraints.without(np.flatnonzero(self._side))
        random = check_random_state(self.random_state)
        return solve(gram, constraints, self.C, self.tol, self.max_iter or 2000, random)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        """A label that never varied lies one margin beyond the threshold and every other label."""
        scores = super()._scores(X)
        others = np.column_stack([scores[:, self._side == 0], self._thresholds(scores)])
        scores[:, self._side > 0] = others.max(axis=1, keepdims=True) + 1
        scores[:, self._side < 0] = others.min(axis=1, keepdims=True) - 1
        return scores


@estimator
class RankSVMz(SupportVectorMachine):
    """Rank-SVMz: an SVM that ranks relevant labels above a zero label, and the rest below.

    With f_k(x) = w_k . phi(x) + b_k for the q labels and for the zero label 0, and s_ik = +-1:

        minimise    sum_k |w_k|^2 / 2 + sum_ik c_ik xi_ik
        subject to  s_ik (f_k(x_i) - f_0(x_i)) >= 1 - xi_ik,  xi_ik >= 0

    c_ik is C over the number of labels on k's side of row i. score_k = f_k - f_0. A label that never
    varies in training keeps its value.

    References
    ----------
    A reconstruction from the opening of Xu's paper of 2012. The weights c, and that w_0 is penalised
    like the others, are assumptions.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RankSVMz(C=2).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    _has_zero_label = True


@estimator
class RankSVM(LearnedThreshold, SupportVectorMachine):
    """Rank-SVM: an SVM that ranks each relevant label above each irrelevant one.

    With f_k(x) = w_k . phi(x) + b_k, for every row i, relevant label r and irrelevant label m:

        minimise    sum_k |w_k|^2 / 2 + sum_irm c_i xi_irm
        subject to  f_r(x_i) - f_m(x_i) >= 1 - xi_irm,  xi_irm >= 0

    c_i is C over the number of such pairs in row i. score_k = f_k. The scores only rank: the set holds
    the labels above `thresholds(X)`, a linear function of the scores fitted by ridge regression. A label
    that never varies in training keeps its value.

    References
    ----------
    Elisseeff and Weston, NIPS 2001, as Zhang and Zhou restate it in IEEE TKDE 26(8), 2014.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RankSVM(C=2).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: np.ndarray, Y: np.ndarray) -> None:
        super()._fit(X, Y)
        varies, coefficients = self._side == 0, np.zeros(Y.shape[1])
        self.threshold_intercept_ = 0.0
        if varies.any():
            scores = KernelMachine._scores(self, X)[:, varies]  # noqa: SLF001 (its own base class)
            self._fit_threshold(scores, Y[:, varies], beyond=0.1, highest=False)
            coefficients[varies] = self.threshold_coef_
        self.threshold_coef_ = coefficients
