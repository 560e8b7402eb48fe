"""The dual problem behind Rank-CVM and Rank-CVMz, and two ways to solve it.

Each variable a_j asks that, on training row i_j, function `above_j` exceed function `below_j`.
With K' = K + 1 and u_j = e(above_j) - e(below_j):

    minimise a'Ha / 2  over a >= 0, sum(a) = 1,     H_jl = (u_j . u_l) K'(i_j, i_l) + [j = l] slack_j

H is never stored. The functions' coefficients are B = sum_j a_j u_j e(i_j)', their values on the
training rows are F = B K', and (Ha)_j = F[above_j, i_j] - F[below_j, i_j] + slack_j a_j.
At the optimum min(Ha) = a'Ha = rho, so both solvers stop on the relative gap 1 - min(Ha) / a'Ha.
"""

from collections.abc import Iterator

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.descent import Descent, DualSolution
from kernrec_plugins.learners.ranking.gram import Gram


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
    row, above, below = dual.constraints.row, dual.constraints.above, dual.constraints.below
    diagonal = 2 * (dual.gram.diagonal + dual.t**2)[row] + dual.slack
    a, gradient = np.zeros(len(diagonal)), np.zeros(len(diagonal))
    j, step, value = int(diagonal.argmin()), 1.0, 0.0
    while True:
        value = (1 - step) ** 2 * value + 2 * step * (1 - step) * gradient[j] + step**2 * diagonal[j]
        kernel_row = dual.gram.rows(slice(row[j], row[j] + 1))[0] + dual.t[row[j]] * dual.t
        _move_toward(j, step, kernel_row, row, above, below, dual.slack, a, gradient)
        j = int(gradient.argmin())
        gap = value - gradient[j]
        yield a, value, gap / value
        step = min(1.0, gap / (value - 2 * gradient[j] + diagonal[j]))


@compiled
def _move_toward(
    j: int,
    step: float,
    kernel_row: np.ndarray,
    row: np.ndarray,
    above: np.ndarray,
    below: np.ndarray,
    slack: np.ndarray,
    a: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """a <- (1 - step) a + step e_j, and the same for Ha, with column j of H made on the way."""
    up, down = above[j], below[j]
    for m in range(len(a)):
        overlap = (above[m] == up) + (below[m] == down) - (above[m] == down) - (below[m] == up)
        gradient[m] = (1.0 - step) * gradient[m] + step * overlap * kernel_row[row[m]]
        a[m] *= 1.0 - step
    a[j] += step
    gradient[j] += step * slack[j]
