"""One binary SVM per pair of classes, for many folds and values of C in one compiled call.

Rows are sorted by class, so a pair of classes is two slices. Pairs run (0, 1), (0, 2), ... (1, 2), ...,
and a positive decision value favours the pair's first class.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module

import numpy as np

from kernrec_core.compilation import compiled, compiled_sums
from kernrec_plugins.svm.solvers.interrupts import check_signals
from kernrec_plugins.svm.solvers.smo import TOLERANCE, DualState, bias_of, blank_state, optimise, work_limit

# A value of C that only gives a warm start to a larger one needs no exact solution.
_WARM_START_TOLERANCE = 0.03
_WORK_BETWEEN_SIGNAL_CHECKS = 100_000_000


@dataclass(frozen=True)
class BinarySVMs:
    """The binary SVMs of every (C, split). `coef` has LIBSVM's layout: see `FittedSVM`."""

    coef: np.ndarray  # (Cs, splits, classes - 1, rows)
    bias: np.ndarray  # (Cs, splits, pairs)
    decisions: np.ndarray  # (Cs, held-out rows of each split in turn, pairs)
    work: np.ndarray  # (Cs, splits), with that of the smaller values of C that led up to it
    capped: np.ndarray  # (Cs, splits): whether a binary SVM stopped short of its optimum

    @property
    def support_vectors(self) -> np.ndarray:
        """(Cs, splits): the rows that some binary SVM uses."""
        return self.coef.any(axis=2).sum(axis=2)

    @classmethod
    def blank(cls, n_Cs: int, held_out: np.ndarray, classes: int) -> "BinarySVMs":
        """Arrays for a solver to fill."""
        shape, pairs = (n_Cs, len(held_out)), classes * (classes - 1) // 2
        return cls(
            coef=np.zeros((*shape, classes - 1, held_out.shape[1])),
            bias=np.empty((*shape, pairs)),
            decisions=np.zeros((n_Cs, np.count_nonzero(held_out), pairs)),
            work=np.zeros(shape, dtype=np.int64),
            capped=np.zeros(shape, dtype=bool),
        )


def trainer(solver: str) -> Callable[..., BinarySVMs]:
    """The `train` function of "smo", our solver, or of "libsvm"."""
    return train if solver == "smo" else import_module("kernrec_plugins.svm.solvers.libsvm").train


def class_starts(y: np.ndarray) -> np.ndarray:
    """Where each class begins once rows are sorted by class, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.bincount(y))])


def pair_bytes(class_counts: np.ndarray) -> int:
    """The memory of the largest pair's own Gram matrix, which `train` copies if there are several pairs."""
    return 4 * int(np.sort(class_counts)[-2:].sum()) ** 2 if len(class_counts) > 2 else 0


def train(
    gram: np.ndarray,
    starts: np.ndarray,
    Cs: Sequence[float],
    held_out: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    tolerance: float = TOLERANCE,
    max_work: int | None = None,
    targets: np.ndarray | None = None,
) -> BinarySVMs:
    """Train on the rows that each split of `held_out` (splits, rows) keeps, and decide on the others.

    `Cs` ascend. Each starts from the solution before it, and a large one is reached in tenfold
    steps: from zero, the steps needed grow in proportion to C. `weights` (rows,) multiply C.
    `targets` (rows,) take the place of the signs in the objective's linear term; see `regression.py`.
    """
    n, classes = len(gram), len(starts) - 1
    held_out = np.zeros((1, n), dtype=bool) if held_out is None else held_out
    svms = BinarySVMs.blank(len(Cs), held_out, classes)
    weights = np.ones(n) if weights is None else weights
    limit = max_work or work_limit(n)
    path, places = regularisation_path(tuple(Cs))
    targets = np.empty(0) if targets is None else targets
    _train(gram, starts, held_out, weights, targets, path, places, tolerance, limit, *vars(svms).values())
    return svms


@lru_cache(maxsize=64)
def regularisation_path(Cs: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Every C to solve for, at most tenfold apart from about 1 upwards, and its place in `Cs` or -1."""
    path: list[tuple[float, int]] = []
    for place, C in enumerate(Cs):
        below = max(path[-1][0], 0.3) if path else 0.3
        between = int(np.ceil(np.log10(C / below) - 1e-9)) - 1
        path += [(C / 10.0**power, -1) for power in range(between, 0, -1)] + [(C, place)]
    return np.array([C for C, _ in path], dtype=np.float64), np.array([place for _, place in path])


@compiled
def _train(
    gram: np.ndarray,
    starts: np.ndarray,
    held_out: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    path: np.ndarray,
    places: np.ndarray,
    tolerance: float,
    max_work: int,
    all_coef: np.ndarray,
    all_bias: np.ndarray,
    decisions: np.ndarray,
    all_work: np.ndarray,
    capped: np.ndarray,
) -> None:
    test_rows, test_starts = list_held_out(held_out)
    pair = unchecked_work = 0
    for a in range(len(starts) - 2):
        for b in range(a + 1, len(starts) - 1):
            block, rows = _pair_problem(gram, starts, a, b)
            size, in_a = len(rows), starts[a + 1] - starts[a]
            state, linear = blank_state(size), np.empty(size)
            signs, box, coef, residual = state
            for split in range(len(held_out)):
                for t in range(size):
                    signs[t] = 0.0 if held_out[split, rows[t]] else 1.0 if t < in_a else -1.0
                    linear[t] = abs(signs[t]) * targets[rows[t]] if len(targets) else signs[t]
                    coef[t], residual[t] = 0.0, linear[t]
                work = 0
                for stage in range(len(path)):
                    place = places[stage]
                    for t in range(size):
                        box[t] = abs(signs[t]) * path[stage] * weights[rows[t]]
                    if stage:
                        rescale(state, linear, path[stage] / path[stage - 1])
                    gap = tolerance if place >= 0 else max(tolerance, _WARM_START_TOLERANCE)
                    spent, converged = optimise(block, state, gap, max_work, np.bool_(True))
                    work += spent
                    if place < 0:
                        continue
                    bias = all_bias[place, split, pair] = bias_of(state)
                    all_work[place, split] += work
                    capped[place, split] |= not converged
                    for t in range(size):
                        all_coef[place, split, b - 1 if t < in_a else a, rows[t]] = coef[t]
                    for test in range(test_starts[split], test_starts[split + 1]):
                        row = test_rows[test]
                        # All rows take the same route, so that equal ones tie exactly, whatever their class.
                        if size == len(gram):
                            value = -residual[row]  # the solver kept it up to date for free
                        else:
                            value = _dot(gram, row, starts[a], coef, 0, in_a)
                            value += _dot(gram, row, starts[b], coef, in_a, size)
                        decisions[place, test, pair] = value + bias
                unchecked_work += work
                if unchecked_work > _WORK_BETWEEN_SIGNAL_CHECKS:
                    check_signals()
                    unchecked_work = 0
            pair += 1


@compiled
def list_held_out(held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The held-out rows of each split in turn, and where each split's rows begin in that list."""
    rows, starts = np.empty(held_out.size + 1, np.int64), np.empty(len(held_out) + 1, np.int64)
    count = starts[0] = 0
    for split in range(len(held_out)):
        for row in range(held_out.shape[1]):
            rows[count] = row
            count += held_out[split, row]
        starts[split + 1] = count
    return rows[:count], starts


@compiled
def _pair_problem(gram: np.ndarray, starts: np.ndarray, a: int, b: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gram matrix of two classes, and their rows. All folds share it."""
    in_a = starts[a + 1] - starts[a]
    size = in_a + starts[b + 1] - starts[b]
    rows = np.empty(size, np.int64)
    for t in range(size):
        rows[t] = starts[a] + t if t < in_a else starts[b] + t - in_a
    if size == len(gram):
        return gram, rows
    block = np.empty((size, size), np.float32)
    for t in range(size):
        left, right, second_half = gram[rows[t], starts[a] :], gram[rows[t], starts[b] :], block[t, in_a:]
        for u in range(in_a):
            block[t, u] = left[u]
        for u in range(size - in_a):
            second_half[u] = right[u]
    return block, rows


@compiled
def rescale(state: DualState, targets: np.ndarray, growth: float) -> None:
    """A start for a box that has grown `growth`-fold: coef grows with it, if that lowers the objective."""
    signs, box, coef, residual = state
    linear = quadratic = 0.0
    for t in range(len(signs)):
        linear += targets[t] * coef[t]
        quadratic += coef[t] * (targets[t] - residual[t])
    if (growth + 1) * quadratic < 2 * linear:
        for t in range(len(signs)):
            coef[t] = growth * coef[t] if growth * abs(coef[t]) < box[t] * (1 - 1e-12) else signs[t] * box[t]
            residual[t] = targets[t] - growth * (targets[t] - residual[t])


@compiled_sums
def _dot(gram: np.ndarray, row: int, first_column: int, coef: np.ndarray, start: int, stop: int) -> float:
    total = 0.0
    for t in range(stop - start):
        # Unsigned indices spare the test for negative ones, which would keep the loop from vectorising.
        total += gram[row, np.uint64(first_column + t)] * coef[np.uint64(start + t)]
    return total
