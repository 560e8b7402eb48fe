"""Xu's multi-label core vector machines, reconstructed from the opening of his 2014 paper.

His formulas were not seen. docs/multilabel.md lists which parts are derived and which are assumed.
"""

from dataclasses import KW_ONLY
from typing import Literal

import numpy as np
from sklearn.utils import check_random_state

from kernrec_plugins.declarations import estimator
from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.cvm_solvers import Dual, coordinate_descent, frank_wolfe
from kernrec_plugins.learners.ranking.descent import DualSolution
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
