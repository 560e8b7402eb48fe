"""Weigh the terms' scores on held-out rows."""

import numpy as np

from kernrec_plugins.large_scale.scores import log_loss, probabilities

_PRIOR_PRECISION = 8.0  # a weight is taken to be within about 0.35 of the usual one


def stack(base: np.ndarray, terms: np.ndarray, counts: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The weights w >= 0 that minimise the log loss of base + w . terms, with a prior around `usual`.

    terms: (terms, rows, scores). It is Newton's method, on the weights that are not held at 0.
    """
    totals, width = counts.sum(axis=1, keepdims=True), terms.shape[2]

    def objective(weights: np.ndarray) -> float:
        loss = log_loss(base + np.tensordot(weights, terms, 1), counts)
        return loss + _PRIOR_PRECISION / 2 * np.square(weights - usual).sum()

    weights, least = usual, objective(usual)
    for _ in range(20):
        p = probabilities(base + np.tensordot(weights, terms, 1))[:, :width]
        gradient = np.tensordot(terms, totals * p - counts[:, :width]) + _PRIOR_PRECISION * (weights - usual)
        means, flat = np.einsum("tik,ik->ti", terms, p), terms.reshape(len(terms), -1)
        hessian = (flat * (totals * p).ravel()) @ flat.T - (means * totals.T) @ means.T
        hessian += _PRIOR_PRECISION * np.eye(len(terms))
        free, step = (weights > 0) | (gradient < 0), np.zeros(len(terms))
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        while (value := objective(moved := np.maximum(weights - step, 0))) > least and abs(step).max() > 1e-3:
            step /= 2
        if value > least - 1e-3:
            break
        weights, least = moved, value
    return weights
