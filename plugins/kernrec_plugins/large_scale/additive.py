"""The additive term: logistic regression with a sum of kernels, each of one binned column.

A numeric column's effect is a random walk over its bins (the kernel min(x, z)) plus white noise, which
picks out single values. A category has the white noise alone, which shrinks each level's class shares by
its size. A Kalman filter solves one column in linear time, and gives the marginal likelihood that sets both
variances. Columns take turns, each with a damped Newton step.
"""

import numpy as np

from kernrec_core.compilation import compiled
from kernrec_plugins.large_scale.bins import MISSING, Bins
from kernrec_plugins.large_scale.scores import probabilities, score_count, scores_for

# This share of a walk's variance moves to where the effect has changed most, so that steps stay sharp.
_ADAPTED = 0.7
_LEAST_VARIANCE, _MOST_WALK, _MOST_NOISE = 1e-4, 300.0, 10.0
_COLUMNS_PER_GRADIENT = 4  # in between, the gradient is updated to first order


class AdditiveFit:
    """Fits `intercept` and `effects`, (bins, scores) for each column. `scores` are those of the rows."""

    def __init__(self, bins: Bins, codes: np.ndarray, counts: np.ndarray, seed: int) -> None:
        self.intercept = scores_for(counts.sum(axis=0) + 0.5)
        self.scores = np.tile(self.intercept, (len(counts), 1))
        self.effects = [np.zeros((size, score_count(counts.shape[1])), np.float32) for size in bins.sizes]
        #: The share of rows in each bin.
        self.shares = [np.bincount(c, minlength=n) / len(c) for c, n in zip(codes, bins.sizes, strict=True)]
        self.numeric = [edges is not None for edges in bins.edges]
        self._even = [_even_steps(shares) for shares in self.shares]
        #: How a numeric column's walk is spread over the steps from each bin to the next. They sum to 1.
        self.steps = list(self._even)
        #: Of each column's walk and white noise.
        self.variances = np.where(np.array(self.numeric)[:, None], [0.3, 1e-3], [0.0, 0.1])
        self._codes, self._random, self._sweeps = codes, np.random.default_rng(seed), 0
        self._varying = np.flatnonzero([shares.max() < 1 for shares in self.shares])

    def sweep(self, counts: np.ndarray) -> None:
        """Update each column once."""
        rate, width = min(0.7, 0.25 + 0.15 * self._sweeps), self.scores.shape[1]
        every = 1 if self._sweeps < 2 and width > 1 else _COLUMNS_PER_GRADIENT
        totals = counts.sum(axis=1, keepdims=True)
        for turn, column in enumerate(self._random.permutation(self._varying)):
            if turn % every == 0:
                p = probabilities(self.scores)[:, :width]
                gradient, hessian = counts[:, :width] - totals * p, totals * p * (1 - p)
            self._update(column, gradient, hessian, rate)
        self._sweeps += 1

    def spread(self, column: int) -> np.ndarray:
        """A column's effect about its mean, (bins, scores), with each bin weighed by its rows."""
        effect, shares = self.effects[column], self.shares[column]
        return (effect - shares @ effect) * np.sqrt(shares)[:, None]

    def _update(self, column: int, gradient: np.ndarray, hessian: np.ndarray, rate: float) -> None:
        codes, effect = self._codes[column], self.effects[column]
        G, H, fitted, walk = np.zeros((4, *effect.shape))
        _sum_by_bin(codes, gradient, hessian, G, H)
        np.maximum(H, np.abs(G) / 2, out=H)  # bounds the step of a bin whose rows are all badly wrong
        _fit_column(G + H * effect, H, self.steps[column], self.variances[column], fitted, walk)
        if self.numeric[column]:
            moves = np.linalg.norm(walk[1:] - walk[:-1], axis=1)
            even = self._even[column]
            self.steps[column] = even + _ADAPTED * (moves / moves.sum() - even) if moves.any() else even
        change = (rate * (fitted - effect)).clip(-2, 2).astype(np.float32)
        _add_by_bin(codes, change, self.scores, gradient, hessian)
        effect += change
        mean = (np.einsum("ij,ij->j", H, effect) / (H.sum(axis=0) + 1e-9)).astype(np.float32)
        effect -= mean
        self.intercept = self.intercept + mean


def _even_steps(shares: np.ndarray) -> np.ndarray:
    """Half by rank, and half the same for every step. No step leads out of the bin of missing values."""
    by_rank = shares[1:-1] + shares[2:]
    return np.append(0, by_rank / max(2 * by_rank.sum(), 1e-12) + 0.5 / max(len(by_rank), 1))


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
                price = 0.3 * np.log(factor) if which and variances[0] else 0.0
                if evidence - price <= best + 0.02:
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
