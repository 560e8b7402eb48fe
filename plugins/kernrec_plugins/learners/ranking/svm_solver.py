"""The dual problem behind Rank-SVM and Rank-SVMz, solved by the method of multipliers.

With a variable a_j for each constraint, B their coefficients and c_j = C / sharing_j:

    maximise  sum(a) - sum_f B_f K B_f / 2  over 0 <= a_j <= c_j,  with e_f = sum(B_f) = 0 for each function

The biases are the multipliers of the equalities. Each pass of coordinate descent penalises e^2, and then
moves the biases by the penalty's slope. So no linear programme is needed, as it is with Frank-Wolfe.
"""

import numpy as np

from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.descent import Descent, DualSolution
from kernrec_plugins.learners.ranking.gram import Gram


def solve(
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
