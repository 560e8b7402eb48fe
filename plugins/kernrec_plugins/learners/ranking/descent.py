"""Coordinate descent on the dual of any ranking machine.

With a variable u_j for each constraint, B their coefficients and e = B t for a given vector t, it minimises

    sum_f (B_f K' B_f + penalty_f e_f^2) / 2 + bias . e + sum_j (slack_j u_j^2 / 2 - u_j)

over 0 <= u_j <= upper_j. Core vector machines have slack, and support vector machines upper bounds.

With a wide kernel, nearly all of K is one term t t' that the rows share, and it keeps every step short.
So both solvers take it out of K', keep a little of it as `penalty`, and make up the rest through `bias`.
"""

from typing import NamedTuple

import numpy as np

from kernrec_core.compilation import compiled_sums
from kernrec_plugins.learners.ranking.constraints import Constraints
from kernrec_plugins.learners.ranking.gram import Gram

# The functions' values on this many rows come from one matrix product, and are then kept up to date.
_RUN = 24


class DualSolution(NamedTuple):
    """The variables, the functions that they give, and how near they came to the optimum."""

    alpha: np.ndarray
    coefficients: np.ndarray  # (functions, rows), for K
    bias: np.ndarray
    objective: float
    gap: float
    passes: int


class Descent:
    """The state of a descent from u = 0."""

    def __init__(
        self, gram: Gram, constraints: Constraints, t: np.ndarray, slack: np.ndarray, upper: np.ndarray
    ) -> None:
        self.gram, self.t = gram, t
        self.u = np.zeros(len(constraints.row))
        self.B = np.zeros((constraints.n_functions, constraints.n_rows))
        self.bias, self.penalty = np.zeros(len(self.B)), np.zeros(len(self.B))
        starts = np.searchsorted(constraints.row, np.arange(constraints.n_rows + 1))
        self.rows = np.flatnonzero(np.diff(starts))
        self._problem = starts, constraints.above, constraints.below, slack, upper

    def level(self) -> np.ndarray:
        """The slope of the objective in e. Function f on the training rows is B_f K' + level_f t."""
        return self.bias + self.penalty * (self.B @ self.t)

    def make_pass(self, random: np.random.RandomState, sweeps: int = 1) -> tuple[float, float]:
        """Visit every variable, row by row in a random order, at a cost of O(rows^2 functions).

        Each visit goes over the row's variables `sweeps` times, which adds little to that cost.
        Returns the largest shortfall of a margin that it met, and the duality gaps of all variables.
        """
        order, level, met = random.permutation(self.rows), self.level(), np.zeros(2)
        for start in range(0, len(order), _RUN):
            block = self.gram.rows(run := order[start : start + _RUN])
            state = self.u, self.B, self.t, level, self.penalty, met
            _visit(run, block, block @ self.B.T, *self._problem, *state, sweeps)
        return float(met[0]), float(met[1])


@compiled_sums
def _visit(
    run: np.ndarray,
    block: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    above: np.ndarray,
    below: np.ndarray,
    slack: np.ndarray,
    upper: np.ndarray,
    u: np.ndarray,
    B: np.ndarray,
    t: np.ndarray,
    level: np.ndarray,
    penalty: np.ndarray,
    met: np.ndarray,
    sweeps: int,
) -> None:
    """Minimise along each variable of the rows `run` in turn. `block` holds their rows of K'."""
    change, here, own = np.empty(len(B)), np.empty(len(B)), np.empty(len(B))
    for place, i in enumerate(run):
        moved = False
        for f in range(len(B)):
            change[f], here[f] = 0.0, values[place, f] + level[f] * t[i]
            own[f] = block[place, i] + penalty[f] * t[i] ** 2
        for sweep in range(sweeps):
            for j in range(starts[i], starts[i + 1]):
                up, down = np.uint64(above[j]), np.uint64(below[j])
                wanted = 1.0 - (here[up] - here[down] + slack[j] * u[j])
                if (wanted <= 0 and u[j] == 0) or (wanted >= 0 and u[j] == upper[j]):
                    continue
                if sweep == 0:
                    met[0] = max(met[0], wanted)
                    met[1] += wanted * (upper[j] - u[j] if wanted > 0 else -u[j])
                new = min(max(u[j] + wanted / (own[up] + own[down] + slack[j]), 0.0), upper[j])
                step, u[j], moved = new - u[j], new, True
                change[up] += step
                change[down] -= step
                here[up] += step * own[up]
                here[down] -= step * own[down]
            if not moved:
                break
        if moved:
            for f in range(len(B)):
                B[f, i] += change[f]
                level[f] += penalty[f] * t[i] * change[f]
            for later in range(place + 1, len(run)):
                similarity = block[place, run[later]]
                for f in range(len(B)):
                    values[later, f] += similarity * change[f]
