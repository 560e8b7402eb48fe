"""SimpleMKL: learn a convex combination of kernels together with the SVM.

With weights d on the simplex and K(d) = sum_m d[m] K[m], it minimises

    J(d) = sum over pairs of classes of  max over coef of  y' coef - coef' K(d) coef / 2

where coef is constrained as in `svm/solvers/smo.py`. J is convex, with gradient -q, where q[m] sums
coef' K[m] coef / 2 over the pairs. The duality gap is max(q) - d.q.
Source: Rakotomamonjy, Bach, Canu and Grandvalet, JMLR 9 (2008).
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from kernrec_plugins.svm import solve_binary

_MOST_DESCENTS = 200
_MOST_TRIALS = 8
_SUFFICIENT_DECREASE = 1e-4


class MKLSolution(NamedTuple):
    """The one-against-one SVM on one combination of the kernels."""

    weights: np.ndarray  # (kernels,)
    coef: np.ndarray  # (pairs, rows)
    bias: np.ndarray  # (pairs,)
    objective: float
    gradient: np.ndarray

    @property
    def gap(self) -> float:
        """How far the objective can be above its minimum, at most."""
        return float(self.weights @ self.gradient - self.gradient.min())


class SimpleMKL:
    """One problem: `grams` is (kernels, rows, rows), and `box` is each row's C, or 0 to hold it out.

    `work` adds up the solver's work, and `evaluations` counts the combinations that were tried.
    """

    def __init__(self, grams: np.ndarray, y: np.ndarray, box: np.ndarray) -> None:
        self.grams = grams
        self.work = self.evaluations = 0
        self._pairs = []
        for first, second in combinations(range(y.max() + 1), 2):
            rows = np.flatnonzero(((y == first) | (y == second)) & (box > 0))
            self._pairs.append((rows, np.where(y[rows] == first, 1.0, -1.0), box[rows]))

    def solve(self, tolerance: float) -> MKLSolution:
        """Descend from equal weights until the gap is at most `tolerance` times the objective."""
        at = self._evaluate(np.full(len(self.grams), 1 / len(self.grams)), None)
        for _ in range(_MOST_DESCENTS):
            if at.gap <= tolerance * at.objective:
                break
            before, at = at, self._descend(at)
            if at is before:  # the SVM's own tolerance hides whatever descent is left
                break
        return at

    def decision_values(self, solution: MKLSolution, rows: np.ndarray) -> np.ndarray:
        """(rows, pairs), positive for the first class of each pair."""
        return np.tensordot(solution.weights, self.grams[:, rows], 1) @ solution.coef.T + solution.bias

    def _descend(self, at: MKLSolution) -> MKLSolution:
        """Follow one reduced gradient, past the weights that it brings to zero for as long as J falls."""
        pivot = int(at.weights.argmax())
        direction = at.gradient[pivot] - at.gradient
        while True:
            direction[(at.weights == 0) & (direction < 0)] = 0.0
            direction[pivot] -= direction.sum()
            if at.gradient @ direction >= 0 or (at.weights[pivot] == 0 and direction[pivot] < 0):
                return at
            longest = np.min(at.weights[direction < 0] / -direction[direction < 0])
            edge = self._step(at, direction, longest)
            if edge.objective >= at.objective or edge.gradient @ direction > 0:
                return self._line_search(at, direction, longest, edge)
            at = edge

    def _line_search(
        self, at: MKLSolution, direction: np.ndarray, step: float, trial: MKLSolution
    ) -> MKLSolution:
        """Back off, each time to where the slope would be zero if J were a parabola, until J has fallen."""
        slope, best = at.gradient @ direction, min(at, trial, key=lambda s: s.objective)
        for _ in range(_MOST_TRIALS):
            rise = trial.gradient @ direction - slope
            step *= np.clip(-slope / rise, 0.05, 0.9) if rise > 0 else 0.5
            trial = self._step(at, direction, step)
            if trial.objective <= at.objective + _SUFFICIENT_DECREASE * step * slope:
                return min(best, trial, key=lambda s: s.objective)
        return best

    def _step(self, at: MKLSolution, direction: np.ndarray, step: float) -> MKLSolution:
        weights = at.weights + step * direction
        weights[weights < 1e-12] = 0.0
        return self._evaluate(weights / weights.sum(), at.coef)

    def _evaluate(self, weights: np.ndarray, start: np.ndarray | None) -> MKLSolution:
        combined = np.tensordot(weights, self.grams, 1).astype(np.float32)
        coef, bias = np.zeros((len(self._pairs), len(combined))), np.zeros(len(self._pairs))
        for pair, (rows, signs, box) in enumerate(self._pairs):
            block = combined.take(rows, axis=0).take(rows, axis=1)
            warm = None if start is None else start[pair, rows]
            coef[pair, rows], bias[pair], work = solve_binary(block, signs, box, warm)
            self.work += work
        self.evaluations += 1
        gradient = np.tensordot(self.grams, coef.T @ coef, 2) / -2
        return MKLSolution(weights, coef, bias, float(np.abs(coef).sum() + weights @ gradient), gradient)
