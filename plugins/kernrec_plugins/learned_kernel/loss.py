"""The loss that the learned kernel and the linear model minimise. Nothing else in them knows of classes."""

from dataclasses import dataclass

import numpy as np

_SIGNS = np.array([-1, 1], np.float32)
_RARE = 0.05  # of the size of the second largest class


@dataclass(frozen=True)
class LogisticLoss:
    """Two classes have one score, the first's log odds; more have one each.

    A row's target is its `counts`, the weight of each class in it, so that equal rows can be merged.
    """

    classes: int

    @property
    def width(self) -> int:
        """The number of scores in a row."""
        return 1 if self.classes == 2 else self.classes

    def counts(self, y: np.ndarray, weights: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
        """The targets of `size` rows, into which the rows of `y` are merged at their `places`."""
        counts = np.bincount(places * self.classes + y, weights, size * self.classes)
        return counts.reshape(size, self.classes).astype(np.float32)

    def constant(self, counts: np.ndarray) -> np.ndarray:
        """The scores that suit these rows best if no column is known."""
        return self.scores_for(counts.sum(axis=0) + 0.5)

    def scores_for(self, odds: np.ndarray) -> np.ndarray:
        """The scores that make each class as probable as its entry in `odds`."""
        logs = np.log(odds)
        return (logs[:1] - logs[1] if self.classes == 2 else logs).astype(np.float32)

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        """The probabilities, (rows, classes). None is 0."""
        if self.classes == 2:
            return 1 / (1 + np.exp(np.minimum(scores * _SIGNS, 36)))
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -36))
        return odds / _row_sums(odds)

    def value(self, scores: np.ndarray, counts: np.ndarray) -> float:
        """The loss, summed over the rows."""
        if self.classes == 2:
            first = scores[:, 0]
            wrong = np.maximum(first, 0)
            losses = (counts[:, 0] + counts[:, 1]) * (wrong + np.log1p(np.exp(-np.abs(first)))) - counts[
                :, 0
            ] * first
        else:
            shifted = np.maximum(scores - scores.max(axis=1, keepdims=True), -60)
            losses = counts * (np.log(_row_sums(np.exp(shifted))) - shifted)
        return float(losses.sum(dtype=np.float64))

    def derivatives(self, scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Minus the gradient in the scores, and the Hessian's diagonal."""
        p = 1 / (1 + np.exp(np.minimum(-scores, 36))) if self.classes == 2 else self.predictions(scores)
        expected = _row_sums(counts) * p
        return counts[:, : self.width] - expected, expected * (1 - p)

    def hessian_along(self, terms: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The Hessian in the weights of `terms`, (terms, rows, scores), that are added to the scores."""
        p, totals = self.predictions(scores)[:, : self.width], counts.sum(axis=1, keepdims=True)
        means, flat = np.einsum("tik,ik->ti", terms, p), terms.reshape(len(terms), -1)
        return (flat * (totals * p).ravel()) @ flat.T - (means * totals.T) @ means.T

    def residuals(self, scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the scores leave unexplained, and how much each row has to teach."""
        from kernrec_plugins.preprocessing import class_residuals

        return class_residuals(counts, self.predictions(scores))

    def rarity(self, counts: np.ndarray) -> np.ndarray:
        """Each row's share of its class. A sample that is drawn by it misses no class."""
        return counts @ (1 / np.maximum(counts.sum(axis=0), 1e-9))

    def rare_classes(self, counts: np.ndarray) -> np.ndarray | None:
        """The classes that are too small to have a say in a learned metric, if others have one."""
        totals = counts.sum(axis=0)
        rare = np.flatnonzero(totals < _RARE * np.sort(totals)[-2])
        return rare if len(rare) else None


def _row_sums(values: np.ndarray) -> np.ndarray:
    """A product is many times faster than a sum along so short an axis."""
    return values @ np.ones((values.shape[1], 1), values.dtype)
