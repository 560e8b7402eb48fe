"""Learn from the classes what counts as near: a weight for each column, or a whole linear map.

Targets t are taken as a Gaussian process on the mapped rows, with covariance A = K + noise, and Adam climbs
the log marginal likelihood -(n log(t' A^-1 t) + log det A) / 2, in which the signal's variance is profiled
out. Each step sees one batch of neighbours, so the cost does not grow with the table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from kernrec_core.catalog import component
from kernrec_core.compilation import compiled_sums

_BATCH_ROWS, _MOST_POOL_ROWS, _STEPS_PER_POOL = 192, 20_000, 10
_RATE = 0.3
_FIRST_DISTANCE = 1.5  # between two random rows, in units of the kernel's scale
# Priors: log weights are pulled towards their mean, and the mixing of columns towards none.
_PULL_OF_WEIGHTS, _PULL_OF_MIXING = 0.02, 0.3
_LEAST_NOISE = 2e-3  # keeps a float32 Cholesky factor in reach
_INTERCEPT_VARIANCE = 0.1
_MOST_PRECISION = 30


@dataclass
class _Adam:
    """Steps of about unit length. The `pooled` share of the second moment is common to all entries."""

    pooled: float = 0.0
    _mean: Any = 0.0
    _square: Any = 0.0
    _steps: int = 0

    def __call__(self, gradient: Any) -> Any:
        self._steps += 1
        square = np.square(gradient, dtype=np.float64)
        self._mean = 0.7 * self._mean + 0.3 * gradient
        self._square = 0.9 * self._square + 0.1 * (square + self.pooled * (square.mean() - square))
        deviation = np.sqrt(self._square / (1 - 0.9**self._steps))
        return self._mean / (1 - 0.7**self._steps) / (deviation + 1e-9)


def learn_metric(
    X: np.ndarray,
    counts: np.ndarray,
    expected: np.ndarray,
    *,
    manhattan: bool,
    steps: int,
    seed: int = 0,
    groups: np.ndarray | None = None,
    after_step: Callable[[], None] = lambda: None,
) -> np.ndarray:
    """The metric under which a kernel with sigma = 1 best explains what `expected` leaves unexplained.

    With `manhattan`, that is a weight for each column, for the kernel `manhattan`. Without, it is a matrix
    to multiply the rows by, for `matern32`.

    counts: (rows, classes), the weight of each class in each row.
    expected: (rows, classes) or (classes,), the probabilities that are known already.
    groups: what rows of one group share is put down to the group, and not to their nearness.
    """
    random, X = np.random.default_rng(seed), X.astype(np.float32, copy=False)
    # Rows are drawn in proportion to their surprise, which leaves the residuals with equal variances
    # (local case-control sampling: Fithian and Hastie 2014).
    surprise = (counts * (1 - expected)).sum(axis=1) + 1e-9
    targets = (counts - counts.sum(axis=1, keepdims=True) * expected) / surprise[:, None]
    targets = targets[:, : 1 if counts.shape[1] == 2 else None].astype(np.float32)
    usable = np.flatnonzero(counts.any(axis=1))
    effective_rows = surprise.sum() ** 2 / (surprise @ surprise)
    pool_rows = int(min(np.clip(0.7 * effective_rows, 2 * _BATCH_ROWS, _MOST_POOL_ROWS), len(usable)))

    differences = X[random.choice(usable, 500)] - X[random.choice(usable, 500)]
    distance = np.linalg.norm(differences, 1 if manhattan else 2, axis=1).mean() or 1.0
    log_weights, log_noise = np.full(X.shape[1], np.log(_FIRST_DISTANCE / distance)), 0.0
    mixing = None if manhattan else np.eye(X.shape[1], dtype=np.float32)
    weights_step, scale_step, noise_step, mixing_step = _Adam(0.3), _Adam(), _Adam(), _Adam(1.0)
    kernel = component("kernels", "manhattan", sigma=1.0) if manhattan else None
    for step in range(steps):
        weights = np.exp(log_weights).astype(np.float32)
        if step % _STEPS_PER_POOL == 0:
            turns = random.exponential(size=len(usable)) / surprise[usable]
            pool = usable[np.argpartition(turns, pool_rows - 1)[:pool_rows]]
            pool = random.permutation(pool)
            placed = X[pool] * weights if mixing is None else X[pool] @ (weights[:, None] * mixing)
            # A row that stands for many equal ones has less noise.
            precision = np.clip(surprise[pool] / max(np.median(surprise[pool]), 1), 1, _MOST_PRECISION)
        batch = _neighbours(placed, random)
        rows, noise = pool[batch], (np.exp(log_noise) + _LEAST_NOISE) / precision[batch]
        nuisance = np.diag(noise.astype(np.float32)) + np.float32(_INTERCEPT_VARIANCE)
        if groups is not None:
            nuisance += (groups[rows, None] == groups[rows]) * np.float32(np.exp(log_noise))
        weighted = X[rows] * weights
        weighted -= weighted.mean(axis=0)
        if mixing is None:
            by_row, by_covariance = _manhattan_gradient(kernel, weighted, targets[rows], nuisance)
        else:
            by_mapped, by_covariance = _matern_gradient(weighted @ mixing, targets[rows], nuisance)
            by_row = by_mapped @ mixing.T
        rate, by_weight = _RATE * min(1, 2 * (1 - step / steps)), (by_row * weighted).sum(axis=0)
        pull = _PULL_OF_WEIGHTS * (log_weights - log_weights.mean())
        log_weights += rate * (weights_step(by_weight - pull) + scale_step(by_weight.sum()) / 2)
        log_noise += rate * noise_step(by_covariance @ noise)
        if mixing is not None:
            change = mixing_step(
                weighted.T @ by_mapped - _PULL_OF_MIXING * (mixing - np.eye(len(mixing), dtype=np.float32))
            )
            mixing = (mixing + rate / np.sqrt(len(mixing)) * change).astype(np.float32)
        after_step()
    weights = np.exp(log_weights)
    return weights if mixing is None else weights[:, None] * mixing


def _neighbours(placed: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random row's nearest among a random number of rows, so that batches show every scale."""
    if len(placed) <= _BATCH_ROWS:
        return np.arange(len(placed))
    size = int(_BATCH_ROWS * (len(placed) / _BATCH_ROWS) ** np.sqrt(random.random()))
    first = random.integers(len(placed) - size + 1)
    some = placed[first : first + size]
    distances = np.einsum("ij,ij->i", some, some) - 2 * (some @ some[random.integers(size)])
    return first + np.argpartition(distances, _BATCH_ROWS - 1)[:_BATCH_ROWS]


def _by_covariance(covariance: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Twice the likelihood's gradient in the covariance. A class counts by its variance in the batch."""
    factor, failed = lapack.spotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:  # rounding outweighs the noise; this gradient only raises the noise
        return np.eye(len(targets), dtype=np.float32)
    inverse_factor = lapack.strtri(factor, lower=True, overwrite_c=True)[0]
    inverse = inverse_factor.T @ inverse_factor
    importance, solved = targets.var(axis=0), inverse @ targets
    solved *= np.sqrt(importance * len(targets) / ((solved * targets).sum(axis=0) + 1e-9))
    inverse *= -importance.sum()
    inverse += np.dot(solved, solved.T.copy())
    return inverse


def _manhattan_gradient(
    kernel: Any, Z: np.ndarray, targets: np.ndarray, nuisance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient in the rows, and twice that in the covariance's diagonal."""
    gram = kernel(Z, Z)
    by_covariance = _by_covariance(gram + nuisance, targets)
    by_row = np.empty_like(Z)
    _sum_by_sign(np.ascontiguousarray(Z.T), by_covariance * gram, by_row)
    return by_row, by_covariance.diagonal()


def _matern_gradient(
    Z: np.ndarray, targets: np.ndarray, nuisance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same for k = (1 + d) exp(-d), whose gradient in x is exp(-d) (z - x)."""
    distances = Z @ (-2 * Z.T)
    norms = distances.diagonal() / -2
    distances += norms
    distances += norms[:, None]
    np.sqrt(np.clip(distances, 0, 900, out=distances), out=distances)
    decay = np.exp(-distances)
    by_covariance = _by_covariance(decay * distances + decay + nuisance, targets)
    decay *= by_covariance
    np.fill_diagonal(decay, 0)
    return decay @ Z - decay.sum(axis=1)[:, None] * Z, by_covariance.diagonal()


@compiled_sums
def _sum_by_sign(columns: np.ndarray, pairs: np.ndarray, sums: np.ndarray) -> None:
    """sums[i, c] = the sum over j of pairs[i, j] sign(columns[c, j] - columns[c, i])."""
    zero = np.float32(0)
    for i in range(len(pairs)):
        row = pairs[i]
        for c in range(len(columns)):
            column, own, total = columns[c], columns[c, i], zero
            for j in range(len(row)):
                total += (row[j] if column[j] > own else zero) - (row[j] if column[j] < own else zero)
            sums[i, c] = total
