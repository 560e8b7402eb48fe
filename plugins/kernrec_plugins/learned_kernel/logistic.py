"""Kernel logistic regression on one cell, by dual coordinate ascent (Shalev-Shwartz and Zhang 2013).

With scores f = offset + C K alpha, it minimises the log loss + C alpha' K alpha / 2. At the optimum,
alpha[i] = counts[i] - total[i] softmax(f[i]). The epochs that this takes depend on C K[i, i], and not on the
rows. So the kernel is centred on the cell, which makes its diagonal small.
"""

import numpy as np

from kernrec_core.compilation import compiled_sums
from kernrec_core.kernel import Kernel
from kernrec_plugins.learned_kernel.cell import CellSolver
from kernrec_plugins.learned_kernel.loss import LogisticLoss

_MOST_EPOCHS = 20
_GAP = 0.03  # the duality gap to reach, over the expected number of errors
# A row moves the scores only if its own moves by this much, so well-classified rows get no coefficient.
_LEAST_CHANGE = 0.003


class LogisticCell(CellSolver):
    """Each call of `solve` starts from the last solution."""

    def __init__(self, kernel: Kernel, Z: np.ndarray, offset: np.ndarray, counts: np.ndarray, seed: int):
        super().__init__(kernel, Z)
        self._intercept = _intercept(offset, counts)
        self._offset, self._random, self.C = offset, np.random.default_rng(seed), 0.0
        self._scores = np.ascontiguousarray((offset + self._intercept).T, dtype=np.float32)
        # `_applied` is the alpha that the scores hold; it trails `_alpha` by changes too small to matter.
        self._alpha, self._applied = np.zeros(counts.shape), np.zeros(self._scores.shape)

    @property
    def scores(self) -> np.ndarray:
        return self._scores.T

    def state(self) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        return self.C, self._scores.copy(), self._alpha.copy(), self._applied.copy()

    def restore(self, state: tuple[float, np.ndarray, np.ndarray, np.ndarray]) -> None:
        self.C, self._scores, self._alpha, self._applied = state

    def solve(self, C: float, counts: np.ndarray, offset: np.ndarray | None = None) -> None:
        if offset is not None:
            self._scores += (offset - self._offset).T
            self._offset = offset
        self._alpha *= self.C / C
        self._applied *= self.C / C
        self.C, counts = C, counts.astype(np.float64)
        rows = np.flatnonzero(counts.any(axis=1))
        for epoch in range(_MOST_EPOCHS):
            order = self._random.permutation(rows)
            gap = _epoch(self._gram, C, counts, order, self._scores, self._alpha, self._applied)
            if epoch and gap <= _GAP * np.abs(self._alpha).sum() / 2:
                break

    def _coef(self) -> np.ndarray:
        return self.C * self._applied.T


def _intercept(offset: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Roughly what matches the cell's class shares. Classes that it lacks then cost the solver nothing."""
    loss = LogisticLoss(counts.shape[1])
    observed, expected = counts.sum(axis=0), counts.sum(axis=1) @ loss.predictions(offset)
    # A difference within two standard errors is left to the kernel, which shrinks it.
    noise = 2 * np.sqrt(np.minimum(observed, expected))
    return loss.scores_for((observed + np.clip(expected - observed, -noise, noise) + 0.5) / (expected + 0.5))


@compiled_sums
def _epoch(
    gram: np.ndarray,
    C: float,
    counts: np.ndarray,
    order: np.ndarray,
    scores: np.ndarray,
    alpha: np.ndarray,
    applied: np.ndarray,
) -> float:
    """Move each row's dual probabilities q towards its predicted ones p. Returns the duality gap met."""
    classes, width = counts.shape[1], len(scores)
    p, gap = np.empty(classes), 0.0
    for i in order:
        row, own = gram[i], C * abs(gram[i, i])
        total, highest = 0.0, -np.inf
        for k in range(classes):
            total += counts[i, k]
            p[k] = scores[k, i] + own * (alpha[i, k] - applied[k, i]) if k < width else 0.0
            highest = max(highest, p[k])
        divergence, norm = 0.0, 0.0
        for k in range(classes):
            log_odds, q = p[k] - highest, (counts[i, k] - alpha[i, k]) / total
            if q > 1e-7:
                divergence += q * (np.log(q) - log_odds)
            p[k] = np.exp(log_odds) if log_odds > -14 else 0.0
            norm += p[k]
        row_gap, squared = total * (divergence + np.log(norm)), 0.0
        if row_gap <= 0:
            continue
        gap += row_gap
        for k in range(classes):
            p[k] = counts[i, k] - p[k] * (total / norm) - alpha[i, k]  # now the whole step in alpha
            squared += p[k] * p[k] if k < width else 0.0
        # The best share of that step, if the entropy were the parabola that gives this row's gap.
        share = 2 * row_gap / (2 * row_gap + own * squared)
        for k in range(classes):
            alpha[i, k] += share * p[k]
            if k < width and own * abs(alpha[i, k] - applied[k, i]) > _LEAST_CHANGE:
                change, moved = np.float32(C * (alpha[i, k] - applied[k, i])), scores[k]
                applied[k, i] = alpha[i, k]
                for j in range(len(row)):
                    moved[j] += change * row[j]
    return gap
