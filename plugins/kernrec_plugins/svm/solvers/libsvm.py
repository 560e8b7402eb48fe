"""Scikit-learn's LIBSVM behind the interface of our own solver, for checking one against the other."""

import warnings
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from kernrec_plugins.svm.solvers.one_vs_one import BinarySVMs
from kernrec_plugins.svm.solvers.smo import TOLERANCE

_MAX_ITERATIONS = 10_000_000


def train(
    gram: np.ndarray,
    starts: np.ndarray,
    Cs: Sequence[float],
    held_out: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    tolerance: float = TOLERANCE,
) -> BinarySVMs:
    """As `one_vs_one.train`, but every fit starts from zero."""
    n, classes = len(gram), len(starts) - 1
    held_out = np.zeros((1, n), dtype=bool) if held_out is None else held_out
    weights = np.ones(n) if weights is None else weights
    svms = BinarySVMs.blank(len(Cs), held_out, classes)
    y = np.repeat(np.arange(classes), np.diff(starts))
    test_starts = np.concatenate([[0], np.cumsum(held_out.sum(axis=1))])
    for pair, (a, b) in enumerate(combinations(range(classes), 2)):
        for split, held in enumerate(held_out):
            rows = np.flatnonzero(((y == a) | (y == b)) & ~held)
            signs = np.where(y[rows] == a, 1, -1)
            for place, C in enumerate(Cs):
                coef, bias, steps = _fit(gram[np.ix_(rows, rows)], signs, C, weights[rows], tolerance)
                svms.coef[place, split, np.where(signs > 0, b - 1, a), rows] = coef
                svms.bias[place, split, pair] = bias
                tests = slice(test_starts[split], test_starts[split + 1])
                svms.decisions[place, tests, pair] = gram[np.ix_(held, rows)] @ coef + bias
                svms.work[place, split] += steps * len(rows)
                svms.capped[place, split] |= steps >= _MAX_ITERATIONS
    return svms


def _fit(
    gram: np.ndarray, signs: np.ndarray, C: float, weights: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float, int]:
    coef = np.zeros(len(signs))
    if len(set(signs)) < 2:  # a class with no training row loses everywhere
        return coef, float(signs[:1].sum()), 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # reported as a capped fit
        svc = SVC(kernel="precomputed", C=C, tol=tolerance, max_iter=_MAX_ITERATIONS)
        svc.fit(gram, signs, weights)
    coef[svc.support_] = svc.dual_coef_[0]
    return coef, svc.intercept_[0], svc.n_iter_[0]
