"""The additive term: a sum of kernels, each of one binned column.

A numeric column's effect is a random walk over its bins (the kernel min(x, z)) plus white noise, which
picks out single values. A category has the white noise alone, which shrinks each level's class shares by
its size. A Kalman filter solves one column in linear time, and gives the marginal likelihood that sets both
variances. Columns take turns, each with a damped Newton step.
"""

from itertools import pairwise

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.learned_kernel.bins import MISSING
from kernrec_plugins.learned_kernel.rows import SplitTable

# This share of a walk's variance moves to where the effect has changed most, so that steps stay sharp.
_ADAPTED = 0.7
_LEAST_VARIANCE, _MOST_WALK, _MOST_NOISE = 1e-4, 300.0, 10.0
_COLUMNS_PER_GRADIENT, _MOST_GRADIENTS = 4, 32  # in between, the gradient is updated to first order


class AdditiveFit:
    """Fits `intercept` and `effects`, (bins, scores) for each column, to what `offset` leaves.

    `scores` are those of the rows, with the offset.
    """

    def __init__(self, rows: SplitTable, offset: np.ndarray, seed: int) -> None:
        self._table, self._loss, self._random = rows.table, rows.loss, np.random.default_rng(seed)
        self.shares, self.numeric, starts = rows.table.shares, rows.table.is_numeric, rows.table.starts
        self.intercept, self.scores = np.zeros(rows.loss.width, np.float32), offset.copy()
        self._effects = np.zeros((starts[-1], rows.loss.width), np.float32)
        # How a numeric column's walk is spread over the steps from each bin to the next. They sum to 1.
        self._even = _even_steps(np.concatenate(self.shares), starts)
        self._steps = self._even.copy()
        self.effects = [self._effects[a:b] for a, b in pairwise(starts)]
        #: Of each column's walk and white noise.
        self.variances = np.where(self.numeric[:, None], [0.3, 1e-3], [0.0, 0.1])
        self._varying, self._sweeps = np.flatnonzero(np.ptp(rows.table.codes, axis=1)), 0

    def sweep(self, counts: np.ndarray) -> None:
        """Update each column once."""
        rate, order = min(0.7, 0.25 + 0.15 * self._sweeps), self._random.permutation(self._varying)
        every = 1 if self._sweeps < 2 and self._loss.width > 1 else _COLUMNS_PER_GRADIENT
        every = max(every, len(order) // _MOST_GRADIENTS)
        bins = self._table.codes, self._table.starts, self._even
        state = self._effects, self._steps, self.variances, self.intercept, self.scores
        loss = self._loss.in_nats(self.scores, counts)
        for first in range(0, len(order), every):
            gradient, hessian = loss.derivatives(self.scores, counts)
            _update(order[first : first + every], rate, gradient, hessian, *bins, *state)
        self._sweeps += 1

    def ranked_columns(self, first: np.ndarray) -> list[int]:
        """The columns `first`, and then the others by their importance."""
        return list(dict.fromkeys([*first, *np.argsort(-self.importance, kind="stable")]))

    def ranks(self, column: int, adapted: bool = True) -> np.ndarray:
        """Where the walk places a numeric column's bins, from 0 to 1. Missing values lie at the median.

        `adapted` ranks are stretched where the column's effect changes.
        """
        first, last = self._table.starts[column : column + 2]
        steps = (self._steps if adapted else self._even)[first : last - 1]
        ranks, shares = np.append(0, np.cumsum(steps)), self.shares[column][1:]
        ranks[MISSING] = ranks[1 + np.searchsorted(np.cumsum(shares), shares.sum() / 2)]
        return ranks

    def spread(self, column: int) -> np.ndarray:
        """A column's effect about its mean, (bins, scores), with each bin weighed by its rows."""
        effect, shares = self.effects[column], self.shares[column]
        return (effect - shares @ effect) * np.sqrt(shares)[:, None]

    @property
    def importance(self) -> np.ndarray:
        """The length of each column's `spread`."""
        weighted, starts = np.concatenate(self.shares)[:, None] * self._effects, self._table.starts[:-1]
        variance = np.add.reduceat(weighted * self._effects, starts) - np.add.reduceat(weighted, starts) ** 2
        return np.sqrt(np.maximum(variance.sum(axis=1), 0))


def _even_steps(shares: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Out of each bin: half by rank, and half the same for every step. None leaves the missing values."""
    by_rank, sizes = shares + np.append(shares[1:], 0), np.diff(starts)
    by_rank[starts[:-1]] = by_rank[starts[1:] - 1] = 0
    steps = by_rank / np.repeat(np.maximum(2 * np.add.reduceat(by_rank, starts[:-1]), 1e-12), sizes)
    steps += np.repeat(0.5 / np.maximum(sizes - 2, 1), sizes)
    steps[starts[:-1]] = steps[starts[1:] - 1] = 0
    return steps


@compiled
def _update(
    columns: np.ndarray,
    rate: float,
    gradient: np.ndarray,
    hessian: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    even: np.ndarray,
    effects: np.ndarray,
    steps: np.ndarray,
    variances: np.ndarray,
    intercept: np.ndarray,
    scores: np.ndarray,
) -> None:
    """A damped Newton step for each column in turn."""
    for column in columns:
        first, last = starts[column], starts[column + 1]
        effect = effects[first:last]
        bins, width = effect.shape
        G, H, change = np.zeros((bins, width)), np.zeros((bins, width)), np.empty((bins, width), np.float32)
        fitted, walk = np.empty((bins, width)), np.empty((bins, width))
        _sum_by_bin(codes[column], gradient, hessian, G, H)
        for b in range(bins):
            for k in range(width):
                H[b, k] = max(H[b, k], abs(G[b, k]) / 2)  # bounds the step of a bin that is badly wrong
                G[b, k] += H[b, k] * effect[b, k]
        _fit_column(G, H, steps[first:last], variances[column], fitted, walk)
        if variances[column, 0]:
            _adapt_steps(walk, even[first:last], steps[first:last])
        for k in range(width):
            total = weight = 0.0
            for b in range(bins):
                change[b, k] = min(max(rate * (fitted[b, k] - effect[b, k]), -2.0), 2.0)
                effect[b, k] += change[b, k]
                total, weight = total + H[b, k] * effect[b, k], weight + H[b, k]
            for b in range(bins):
                effect[b, k] -= total / (weight + 1e-9)
            intercept[k] += total / (weight + 1e-9)
        _add_by_bin(codes[column], change, scores, gradient, hessian)


@compiled
def _adapt_steps(walk: np.ndarray, even: np.ndarray, steps: np.ndarray) -> None:
    total = 0.0
    for b in range(len(walk) - 1):
        squared = 0.0
        for k in range(walk.shape[1]):
            squared += (walk[b + 1, k] - walk[b, k]) ** 2
        steps[b] = np.sqrt(squared)
        total += steps[b]
    for b in range(len(walk) - 1):
        steps[b] = even[b] + _ADAPTED * (steps[b] / total - even[b]) if total else even[b]


@compiled
def _sum_by_bin(
    codes: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, G: np.ndarray, H: np.ndarray
) -> None:
    if gradient.shape[1] == 1:  # several times faster without the inner loop
        for i in range(len(codes)):
            G[codes[i], 0] += gradient[i, 0]
            H[codes[i], 0] += hessian[i, 0]
        return
    for i in range(len(codes)):
        code = np.uint32(codes[i])
        for k in range(gradient.shape[1]):
            G[code, k] += gradient[i, k]
            H[code, k] += hessian[i, k]


@compiled
def _add_by_bin(
    codes: np.ndarray, change: np.ndarray, scores: np.ndarray, gradient: np.ndarray, hessian: np.ndarray
) -> None:
    if scores.shape[1] == 1:
        for i in range(len(codes)):
            scores[i, 0] += change[codes[i], 0]
            gradient[i, 0] -= hessian[i, 0] * change[codes[i], 0]
        return
    for i in range(len(codes)):
        code = np.uint32(codes[i])
        for k in range(scores.shape[1]):
            scores[i, k] += change[code, k]
            gradient[i, k] -= hessian[i, k] * change[code, k]


@compiled
def _fit_column(
    G: np.ndarray,
    H: np.ndarray,
    steps: np.ndarray,
    variances: np.ndarray,
    fitted: np.ndarray,
    walk: np.ndarray,
) -> None:
    """Move each variance by factors of 3 while the evidence rises, then solve. One that is 0 stays 0."""
    best = smooth(G, H, steps, variances[0], variances[1], fitted, walk)
    for which in range(2):
        most, start = _MOST_NOISE if which else _MOST_WALK, variances[which]
        for factor in (3.0, 1 / 3):
            while _LEAST_VARIANCE < variances[which] * factor < most:
                before = variances[which]
                variances[which] *= factor
                evidence = smooth(G, H, steps, variances[0], variances[1], fitted, walk)
                # Noise in a numeric column must earn its place.
                penalty = 0.3 * np.log(factor) if which and variances[0] else 0.0
                if evidence - penalty <= best + 0.02:
                    variances[which] = before
                    break
                best = evidence
            if variances[which] != start:
                break
    smooth(G, H, steps, variances[0], variances[1], fitted, walk)


@compiled
def smooth(
    G: np.ndarray,
    H: np.ndarray,
    steps: np.ndarray,
    walk_variance: float,
    noise_variance: float,
    fitted: np.ndarray,
    walk: np.ndarray,
) -> float:
    """Maximise the sum of G f - H f^2 / 2 and the log prior, for f = walk + noise, in each score.

    The walk starts with variance 20. Writes f and the walk, and returns the log marginal likelihood.
    """
    bins, evidence = len(G), 0.0
    precisions, pulls = np.empty(bins), np.empty(bins)
    for k in range(G.shape[1]):
        precision, pull, determinant = 0.05, 0.0, 0.05
        for b in range(bins):
            step = walk_variance * steps[b - 1] if b else 0.0
            noise = 1.0 if b == MISSING else noise_variance
            kept, seen = 1 / (1 + step * precision), 1 / (1 + noise * H[b, k])
            evidence += pull * pull * step * kept + G[b, k] ** 2 * noise * seen
            precision, pull = precision * kept + H[b, k] * seen, pull * kept + G[b, k] * seen
            precisions[b], pulls[b] = precision, pull
            determinant *= kept * seen
            if determinant < 1e-100:
                evidence, determinant = evidence + np.log(determinant), 1.0
        evidence += pull * pull / precision + np.log(determinant / precision)
        level = pull / precision
        for b in range(bins - 1, -1, -1):
            step = walk_variance * steps[b] if b < bins - 1 else 0.0
            noise = 1.0 if b == MISSING else noise_variance
            level = (level + step * pulls[b]) / (1 + step * precisions[b])
            walk[b, k] = level
            fitted[b, k] = level + noise * (G[b, k] - H[b, k] * level) / (1 + noise * H[b, k])
    return evidence / 2
