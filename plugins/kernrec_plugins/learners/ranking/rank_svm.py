"""Rank-SVM and Rank-SVMz, whose dual problem is solved by the method of multipliers.

With a variable a_j for each constraint, B their coefficients and c_j = C / sharing_j:

    maximise  sum(a) - sum_f B_f K B_f / 2  over 0 <= a_j <= c_j,  with e_f = sum(B_f) = 0 for each function

The biases are the multipliers of the equalities. Each pass of coordinate descent penalises e^2, and then
moves the biases by the penalty's slope. So no linear programme is needed, as it is with Frank-Wolfe.
"""

import numpy as np
from sklearn.utils import check_random_state

from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.descent import Descent, DualSolution
from kernrec_plugins.learners.ranking.gram import Gram
from kernrec_plugins.learners.ranking.kernel_machine import KernelMachine
from kernrec_plugins.learners.threshold import LearnedThreshold


class SupportVectorMachine(KernelMachine):
    """A ranking machine with free biases, linear slack and a margin of 1."""

    def _solve(self, gram: Gram, constraints: Constraints, Y: np.ndarray) -> DualSolution:
        # A label that never varies meets all its constraints by its bias alone, which has no best value.
        self._side = Y.all(axis=0).astype(int) - (~Y).all(axis=0)
        constraints = constraints.without(np.flatnonzero(self._side))
        random = check_random_state(self.random_state)
        return _solve_dual(gram, constraints, self.C, self.tol, self.max_iter or 2000, random)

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


def _solve_dual(
    gram: Gram, constraints: Constraints, C: float, tol: float, max_passes: int, random: np.random.RandomState
) -> DualSolution:
    """Stop when the relative duality gap is at most `tol`, and no e_f is above `tol` of its terms' size."""
    if not len(constraints.row):
        B = np.zeros((constraints.n_functions, constraints.n_rows))
        return DualSolution(np.zeros(0), B, np.zeros(len(B)), 0.0, 0.0, 0)
    # Where e = 0, centring the kernel changes only the biases.
    means, ones = gram.means(), np.ones(constraints.n_rows)
    shift = means.mean() / 2 - means
    gram.add(np.column_stack([shift, ones]), np.column_stack([ones, shift]))
    cost = C / constraints.sharing
    descent = Descent(gram, constraints, ones, np.zeros(len(cost)), cost)
    descent.penalty[:] = _penalties(gram, constraints, cost)
    for passes in range(1, max_passes + 1):
        _, gaps_met = descent.make_pass(random, sweeps=3)
        descent.bias = descent.level()
        # The exact gap costs as much as a pass, so it waits until the pass itself met little to correct.
        promising = gaps_met <= tol * descent.u.sum()
        if promising and (solution := _solution(descent, constraints, cost, shift, passes)).gap <= tol:
            return solution
    return _solution(descent, constraints, cost, shift, max_passes)


def _penalties(gram: Gram, constraints: Constraints, cost: np.ndarray) -> np.ndarray:
    """Small beside K, to keep steps long, but enough to move the bias of a rare label, whose e is small."""
    up, down = (np.bincount(f, cost, constraints.n_functions) for f in (constraints.above, constraints.below))
    largest_e = np.maximum(np.minimum(up, down), cost.min())
    return 0.05 * gram.diagonal.mean() + 4 / largest_e


def _solution(
    descent: Descent, constraints: Constraints, cost: np.ndarray, shift: np.ndarray, passes: int
) -> DualSolution:
    a, B = descent.u, constraints.coefficients(descent.u)
    values = descent.gram.times(B)
    half_norm = (B * values).sum() / 2
    wanted = 1 - constraints.margins(values + descent.bias[:, None])
    loss = cost @ wanted.clip(0)
    # Where e = 0, this is the primal objective less the dual one. Unlike that, it is never negative.
    gap = (loss - a @ wanted) / max(half_norm + loss, np.finfo(float).eps * cost.sum())
    imbalance = np.abs(B.sum(axis=1)).max() / max(np.abs(B).sum(axis=1).max(), cost.min())
    bias, gap = descent.bias + B @ shift, float(max(gap, imbalance))
    return DualSolution(a, B, bias - bias.mean(), float(a.sum() - half_norm), gap, passes)
