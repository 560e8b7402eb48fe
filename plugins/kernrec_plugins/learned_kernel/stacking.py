"""Weigh a model's terms on held-out rows. That calibrates it too, as the weights need not sum to 1."""

from dataclasses import dataclass, replace

import numpy as np

from kernrec_plugins.learned_kernel.loss import LogisticLoss, Loss

_PRIOR_PRECISION = 16.0  # a weight is taken to be within about 0.25 of the usual one
_NOISE_ESTIMATES = 3
_LEAST_WEIGHT = 0.05  # for a term to be worth its time in every prediction


@dataclass(frozen=True)
class Stacking:
    """Scores = the constant + shift + weights . terms. A row's first term is the constant."""

    loss: Loss
    weights: np.ndarray
    shift: np.ndarray | float = 0.0

    @classmethod
    def learn(cls, loss: Loss, terms: np.ndarray, counts: np.ndarray, usual: np.ndarray) -> "Stacking":
        """From the held-out `terms`, (rows, terms, scores), with a prior around the `usual` weights."""
        base, others = terms[:, 0], np.ascontiguousarray(terms[:, 1:].swapaxes(0, 1))
        if not len(counts):
            return cls(loss, usual)
        weights = usual
        # A number's noise is estimated with the weights. From poor ones, the prior would count for too much.
        for _ in range(1 if isinstance(loss, LogisticLoss) else _NOISE_ESTIMATES):
            likelihood = loss.in_nats(np.append(1, weights) @ terms, counts)
            weights = _newton(likelihood, base, others, counts, usual)
        kept = weights >= min(_LEAST_WEIGHT, weights.max())
        if weights[~kept].any():
            weights = np.zeros(len(usual))
            weights[kept] = _newton(likelihood, base, others[kept], counts, usual[kept])
        return cls(loss, weights, loss.mean_shift(np.append(1, weights) @ terms, counts))

    def shifted(self, class_weights: np.ndarray) -> "Stacking":
        """The same, as if each class were that many times as common."""
        assert isinstance(self.loss, LogisticLoss)
        return replace(self, shift=self.shift + self.loss.scores_for(class_weights))

    def __call__(self, terms: np.ndarray) -> np.ndarray:
        """The predictions."""
        return self.loss.predictions(np.append(1, self.weights) @ terms + self.shift)


def _newton(
    loss: Loss, base: np.ndarray, terms: np.ndarray, counts: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """The weights w >= 0 that minimise the loss of base + w . terms, and the prior."""
    flat = terms.reshape(len(terms), -1)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = base + (weights.astype(flat.dtype) @ flat).reshape(base.shape)
        return loss.value(scores, counts) + _PRIOR_PRECISION / 2 * np.square(weights - usual).sum(), scores

    weights, (least, scores) = usual, objective(usual)
    for _ in range(20):
        gradient = _PRIOR_PRECISION * (weights - usual) - flat @ loss.derivatives(scores, counts)[0].ravel()
        hessian = loss.hessian_along(terms, scores, counts) + _PRIOR_PRECISION * np.eye(len(terms))
        free, step = (weights > 0) | (gradient < 0), np.zeros(len(terms))
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        if step @ gradient < 0.02:
            break
        while (found := objective(moved := np.maximum(weights - step, 0)))[0] > least:
            if abs(step := step / 2).max() < 1e-3:
                return weights
        weights, (least, scores) = moved, found
    return weights
