"""Xu's multi-label core vector machines, reconstructed from the opening of his 2014 paper.

His formulas were not seen. docs/multilabel.md lists which parts are derived and which are assumed.

In the dual, each variable a_j asks that, on training row i_j, function `above_j` exceed function `below_j`.
With K' = K + 1 and u_j = e(above_j) - e(below_j):

    minimise a'Ha / 2  over a >= 0, sum(a) = 1,     H_jl = (u_j . u_l) K'(i_j, i_l) + [j = l] slack_j

H is never stored. The functions' coefficients are B = sum_j a_j u_j e(i_j)', their values on the
training rows are F = B K', and (Ha)_j = F[above_j, i_j] - F[below_j, i_j] + slack_j a_j.
At the optimum min(Ha) = a'Ha = rho, so both solvers stop on the relative gap 1 - min(Ha) / a'Ha.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Literal

import numpy as np
from sklearn.utils import check_random_state

from kernrec_core.compilation import compiled
from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.descent import Descent, DualSolution
from kernrec_plugins.learners.ranking.gram import Gram
from kernrec_plugins.learners.ranking.kernel_machine import KernelMachine
from kernrec_plugins.learners.threshold import LearnedThreshold


@estimator
class CoreVectorMachine(KernelMachine):
    """A ranking machine with penalised biases, squared slack and a free margin.

    Parameters
    ----------
    solver : {"coordinate", "frank_wolfe"}, default="coordinate"
        "coordinate", or the paper's far slower "frank_wolfe". Both approach the same optimum.
    max_iter : int, optional
        The most passes over the variables. None allows 2,000, or 50 with Frank-Wolfe.

    Attributes
    ----------
    rho_ : float
        The margin, which is twice `dual_objective_`.
    """

    _: KW_ONLY
    solver: Literal["coordinate", "frank_wolfe"] = "coordinate"

    def _solve(self, gram: Gram, constraints: Constraints, Y: np.ndarray) -> DualSolution:
        dual, random = Dual(gram, constraints, self.C), check_random_state(self.random_state)
        if self.solver == "coordinate":
            solution = coordinate_descent(dual, self.tol, self.max_iter or 2000, random)
        else:
            solution = frank_wolfe(dual, self.tol, self.max_iter or 50)
        self.rho_ = 2 * solution.objective
        return solution

    def _quicker_way(self) -> str:
        return super()._quicker_way() if self.solver == "coordinate" else "use solver='coordinate'"


@estimator
class RankCVMz(CoreVectorMachine):
    """Rank-CVMz: a kernel machine that ranks relevant labels above a zero label, and the rest below.

    With f_k(x) = w_k . phi(x) + b_k for the q labels and for the zero label 0, and s_ik = +-1:

        minimise    sum_k (|w_k|^2 + b_k^2) / 2 - rho + sum_ik xi_ik^2 / (2 d_ik)
        subject to  s_ik (f_k(x_i) - f_0(x_i)) >= rho - xi_ik

    d_ik is the number of labels on k's side of row i, over C. score_k = (f_k - f_0) / rho.

    References
    ----------
    A reconstruction of Xu, Pattern Recognition 47, 2014. The weights d are an assumption.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RankCVMz(C=2).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    _has_zero_label = True


@estimator
class RankCVM(LearnedThreshold, CoreVectorMachine):
    """Rank-CVM: a kernel machine that ranks each relevant label above each irrelevant one.

    With f_k(x) = w_k . phi(x) + b_k, for every row i, relevant label r and irrelevant label m:

        minimise    sum_k (|w_k|^2 + b_k^2) / 2 - rho + sum_irm xi_irm^2 / (2 d_i)
        subject to  f_r(x_i) - f_m(x_i) >= rho - xi_irm

    d_i is the number of such pairs in row i, over C. score_k = f_k / rho. The scores only rank: the set
    holds the labels above `thresholds(X)`, a linear function of the scores fitted by ridge regression.

    References
    ----------
    A reconstruction from Xu, Pattern Recognition 47, 2014. The weights d are an assumption.

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]] * 5, [[1, 0], [1, 0], [0, 1], [0, 1]] * 5
    >>> RankCVM(C=2).fit(X, Y).predict([[0], [9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: np.ndarray, Y: np.ndarray) -> None:
        super()._fit(X, Y)
        self._fit_threshold(self._scores(X), Y, beyond=0.5, highest=True)


class Dual:
    """The problem. K' is held as t t' plus the rest, where t is each row's image along the mean image."""

    def __init__(self, gram: Gram, constraints: Constraints, C: float) -> None:
        self.gram, self.constraints, self.slack = gram, constraints, constraints.sharing / C
        means = gram.means() + 1
        self.t, ones = means / np.sqrt(means.mean()), np.ones(len(means))
        gram.add(np.column_stack([ones, self.t]), np.column_stack([ones, -self.t]))

    def solution(self, a: np.ndarray, passes: int) -> DualSolution:
        """`a` with its functions, scaled to a margin of 1. Computed afresh, as the recursions drift."""
        B = self.constraints.coefficients(a)
        values = self.gram.times(B) + np.outer(B @ self.t, self.t)
        gradient = self.constraints.margins(values) + self.slack * a
        rho = float(a @ gradient)
        B /= rho
        return DualSolution(a, B, B.sum(axis=1), rho / 2, 1 - float(gradient.min()) / rho, passes)


def coordinate_descent(
    dual: Dual, tol: float, max_passes: int, random: np.random.RandomState
) -> DualSolution:
    """Minimise u'Hu / 2 - sum(u) over u >= 0, which has no coupling constraint; then a = u / sum(u)."""
    descent = Descent(dual.gram, dual.constraints, dual.t, dual.slack, np.full(len(dual.slack), np.inf))
    u = descent.u
    descent.penalty[:] = min(1.0, 0.1 * (dual.gram.diagonal.mean() + dual.slack.min()) / np.mean(dual.t**2))
    for passes in range(1, max_passes + 1):
        shortfall, _ = descent.make_pass(random)
        descent.bias = (1 - descent.penalty) * descent.level()  # a proximal step toward level = e
        # The exact gap costs as much as a pass, so it waits until the pass itself met little to correct.
        if shortfall <= 2 * tol and (solution := dual.solution(u / u.sum(), passes)).gap <= tol:
            return solution
    return dual.solution(u / u.sum(), max_passes)


def frank_wolfe(dual: Dual, tol: float, max_passes: int) -> DualSolution:
    """The paper's method. A pass is as many steps as there are variables."""
    size = len(dual.slack)
    for steps, (a, _, gap) in enumerate(frank_wolfe_steps(dual), start=1):
        if gap <= tol or steps >= max_passes * size:
            return dual.solution(a, -(-steps // size))
    raise AssertionError("the steps never end")


def frank_wolfe_steps(dual: Dual) -> Iterator[tuple[np.ndarray, float, float]]:
    """Endless steps toward the vertex of least gradient. Yields a (updated in place), a'Ha and the gap."""
    row = dual.constraints.row
    diagonal = 2 * (dual.gram.diagonal + dual.t**2)[row] + dual.slack
    a, gradient = np.zeros(len(diagonal)), np.zeros(len(diagonal))
    j, step, value = int(diagonal.argmin()), 1.0, 0.0
    while True:
        value = (1 - step) ** 2 * value + 2 * step * (1 - step) * gradient[j] + step**2 * diagonal[j]
        kernel_row = dual.gram.rows(slice(row[j], row[j] + 1))[0] + dual.t[row[j]] * dual.t
        _move_toward(j, step, kernel_row, dual.constraints, a, gradient)
        gradient[j] += step * dual.slack[j]
        j = int(gradient.argmin())
        gap = value - gradient[j]
        yield a, value, gap / value
        step = min(1.0, gap / (value - 2 * gradient[j] + diagonal[j]))


@compiled
def _move_toward(
    j: int, step: float, kernel_row: np.ndarray, constraints: Constraints, a: np.ndarray, gradient: np.ndarray
) -> None:
    """a <- (1 - step) a + step e_j, and the same for Ha without the slack. Column j of H is made here."""
    row, above, below = constraints.row, constraints.above, constraints.below
    up, down = above[j], below[j]
    for m in range(len(a)):
        overlap = (above[m] == up) + (below[m] == down) - (above[m] == down) - (below[m] == up)
        gradient[m] = (1.0 - step) * gradient[m] + step * overlap * kernel_row[row[m]]
        a[m] *= 1.0 - step
    a[j] += step
