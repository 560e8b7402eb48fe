"""Learn from the classes what counts as near: a weight for each column, or a whole linear map.

Targets t are taken as a Gaussian process on the mapped rows, with covariance A = K + noise, and Adam climbs
the log marginal likelihood -(n log(t' A^-1 t) + log det A) / 2, in which the signal's variance is profiled
out. Each step sees one batch of neighbours, so the cost does not grow with the table.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import lapack

from kernrec_core.catalog import component
from kernrec_core.compilation import compiled, compiled_sums

_MOST_POOL_ROWS, _STEPS_PER_POOL = 20_000, 10
_RATE = 0.3
_FIRST_DISTANCE = 1.5  # between two random rows, in units of the kernel's scale
# Priors: log weights are pulled towards their mean, and the mixing of columns towards none.
_PULL_OF_WEIGHTS, _PULL_OF_MIXING = 0.02, 0.3
_INTERCEPT_VARIANCE = 0.1
_MOST_PRECISION = 30


class _Adam:
    """Steps of about unit length. The `pooled` share of the second moment is common to all entries."""

    def __init__(self, pooled: np.ndarray) -> None:
        self._pooled, self._moments, self._steps = pooled, np.zeros((2, len(pooled))), 0

    def __call__(self, gradient: np.ndarray) -> np.ndarray:
        self._steps += 1
        return _adam_step(gradient, self._pooled, self._moments, self._steps)


@compiled
def _adam_step(gradient: np.ndarray, pooled: np.ndarray, moments: np.ndarray, steps: int) -> np.ndarray:
    total, count = 0.0, 0
    for i in range(len(gradient)):
        if pooled[i]:
            total, count = total + gradient[i] ** 2, count + 1
    step, common = np.empty(len(gradient)), total / max(count, 1)
    mean_scale, square_scale = 1 / (1 - 0.7**steps), 1 / (1 - 0.9**steps)
    for i in range(len(gradient)):
        square = gradient[i] ** 2
        moments[0, i] = 0.7 * moments[0, i] + 0.3 * gradient[i]
        moments[1, i] = 0.9 * moments[1, i] + 0.1 * (square + pooled[i] * (common - square))
        step[i] = moments[0, i] * mean_scale / (np.sqrt(moments[1, i] * square_scale) + 1e-9)
    return step


def class_residuals(counts: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the probabilities `expected` leave unexplained of each row's class `counts`, and its surprise.

    Drawing rows in proportion to their surprise leaves these residuals with equal variances
    (local case-control sampling: Fithian and Hastie 2014).
    """
    surprise = (counts * (1 - expected)).sum(axis=1) + 1e-9
    residuals = (counts - counts.sum(axis=1, keepdims=True) * expected) / surprise[:, None]
    return residuals[:, : 1 if counts.shape[1] == 2 else None], surprise * counts.any(axis=1)


def learn_metric(
    X: np.ndarray,
    targets: np.ndarray,
    surprise: np.ndarray,
    *,
    manhattan: bool,
    steps: int,
    batch_rows: int = 192,
    least_noise: float = 2e-3,
    seed: int = 0,
    groups: np.ndarray | None = None,
    after_step: Callable[[int, float], None] = lambda step, noise: None,
) -> np.ndarray:
    """The metric under which a kernel with sigma = 1 best explains the `targets`, (rows, outputs).

    With `manhattan`, that is a weight for each column, for the kernel `manhattan`. Without, it is a matrix
    to multiply the rows by, for `matern32`.

    surprise: rows are drawn in proportion to it, and never if it is 0.
    least_noise: over the signal's variance. It keeps a float32 Cholesky factor in reach.
    after_step: it is told the step's number, and the noise's variance so far over the signal's.
    groups: what rows of one group share is put down to the group, and not to their nearness.
    """
    random, X = np.random.default_rng(seed), X.astype(np.float32, copy=False)
    targets, usable = targets.astype(np.float32), np.flatnonzero(surprise)
    effective_rows = surprise.sum() ** 2 / (surprise @ surprise)
    pool_rows = int(min(np.clip(0.7 * effective_rows, 2 * batch_rows, _MOST_POOL_ROWS), len(usable)))

    differences = X[random.choice(usable, 500)] - X[random.choice(usable, 500)]
    distance = np.linalg.norm(differences, 1 if manhattan else 2, axis=1).mean() or 1.0
    log_weights, log_noise = np.full(X.shape[1], np.log(_FIRST_DISTANCE / distance)), 0.0
    unmixed = np.eye(X.shape[1], dtype=np.float32)
    mixing = None if manhattan else unmixed
    # After the log weights come their common level, and the log noise.
    adam, mixing_adam = _Adam(np.append(np.full(X.shape[1], 0.3), [0, 0])), _Adam(np.ones(unmixed.size))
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
        batch = _neighbours(placed, batch_rows, random)
        rows, noise = pool[batch], (np.exp(log_noise) + least_noise) / precision[batch]
        nuisance = np.full((len(rows), len(rows)), _INTERCEPT_VARIANCE, np.float32)
        nuisance.flat[:: len(rows) + 1] += noise
        if groups is not None:
            nuisance += (groups[rows, None] == groups[rows]) * np.float32(np.exp(log_noise))
        weighted = X[rows] * weights
        weighted -= weighted.sum(axis=0) / len(rows)
        if mixing is None:
            by_row, by_covariance = _manhattan_gradient(kernel, weighted, targets[rows], nuisance)
        else:
            by_mapped, by_covariance = _matern_gradient(weighted @ mixing, targets[rows], nuisance)
            by_row = by_mapped @ mixing.T
        rate, by_weight = _RATE * min(1, 2 * (1 - step / steps)), (by_row * weighted).sum(axis=0)
        pull = _PULL_OF_WEIGHTS * (log_weights - log_weights.sum() / len(log_weights))
        change = rate * adam(np.concatenate([by_weight - pull, [by_weight.sum(), by_covariance @ noise]]))
        log_weights, log_noise = log_weights + change[:-2] + change[-2] / 2, log_noise + change[-1]
        if mixing is not None:
            by_mixing = weighted.T @ by_mapped - _PULL_OF_MIXING * (mixing - unmixed)
            change = mixing_adam(by_mixing.ravel().astype(np.float64)).reshape(mixing.shape)
            mixing = (mixing + rate / np.sqrt(len(mixing)) * change).astype(np.float32)
        after_step(step, np.exp(log_noise))
    weights = np.exp(log_weights)
    return weights if mixing is None else weights[:, None] * mixing


def _neighbours(placed: np.ndarray, batch_rows: int, random: np.random.Generator) -> np.ndarray:
    """A random row's nearest among a random number of rows, so that batches show every scale."""
    if len(placed) <= batch_rows:
        return np.arange(len(placed))
    size = int(batch_rows * (len(placed) / batch_rows) ** np.sqrt(random.random()))
    first = random.integers(len(placed) - size + 1)
    some = placed[first : first + size]
    distances = np.einsum("ij,ij->i", some, some) - 2 * (some @ some[random.integers(size)])
    return first + np.argpartition(distances, batch_rows - 1)[:batch_rows]


def _by_covariance(covariance: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Twice the likelihood's gradient in the covariance. A class counts by its variance in the batch."""
    factor, failed = lapack.spotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:  # rounding outweighs the noise; this gradient only raises the noise
        return np.eye(len(targets), dtype=np.float32)
    inverse_factor = _inverse_of_lower(factor)
    inverse = inverse_factor.T @ inverse_factor
    solved, rows = inverse @ targets, len(targets)
    variance = np.maximum((targets * targets).sum(axis=0) / rows - (targets.sum(axis=0) / rows) ** 2, 0)
    solved *= np.sqrt(variance * rows / ((solved * targets).sum(axis=0) + 1e-9))
    inverse *= -variance.sum()
    inverse += np.dot(solved, solved.T.copy())
    return inverse


def _inverse_of_lower(factor: np.ndarray) -> np.ndarray:
    """By halves, as matrix products are several times faster than OpenBLAS's own routine."""
    if len(factor) <= 64:
        return lapack.strtri(factor, lower=True)[0]
    half = len(factor) // 2
    first, second = _inverse_of_lower(factor[:half, :half]), _inverse_of_lower(factor[half:, half:])
    factor[half:, :half] = second @ (factor[half:, :half] @ -first)
    factor[:half, :half], factor[half:, half:] = first, second
    return factor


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
