"""The losses that the learned kernel and the linear model minimise. Nothing else in them knows the task."""

from dataclasses import dataclass, replace

import numpy as np

_SIGNS = np.array([-1, 1], np.float32)
_TINY, _LEAST_NOISE = 1e-30, 1e-7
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
            of_second = np.maximum(first, 0) + np.log1p(np.exp(-np.abs(first)))
            losses = (counts[:, 0] + counts[:, 1]) * of_second - counts[:, 0] * first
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

    def in_nats(self, scores: np.ndarray, counts: np.ndarray) -> "LogisticLoss":
        """The same loss as a log likelihood, so that it can be weighed against a prior. This one is."""
        return self

    def mean_shift(self, scores: np.ndarray, counts: np.ndarray) -> float:
        """What to add to the scores for the predictions to be right on average."""
        return 0.0

    def errors_of_constant(self, counts: np.ndarray) -> float:
        """The most that any term has to explain in these rows, in the unit of `residuals`' second part."""
        totals = counts.sum(axis=0)
        return float(totals.sum() - totals.max())

    def rarity(self, counts: np.ndarray) -> np.ndarray:
        """Each row's share of its class. A sample that is drawn by it misses no class."""
        return counts @ (1 / np.maximum(counts.sum(axis=0), 1e-9))

    def rare_classes(self, counts: np.ndarray) -> np.ndarray | None:
        """The classes that are too small to have a say in a learned metric, if others have one."""
        totals = counts.sum(axis=0)
        rare = np.flatnonzero(totals < _RARE * np.sort(totals)[-2])
        return rare if len(rare) else None


@dataclass(frozen=True)
class SquaredLoss:
    """The score is the target, or log(target + `log_offset`), less `centre` and over `scale`.

    A row's `counts` are the sums of its weights w, and of w t and w t^2 for its targets t on that scale.
    Predictions stay from `low` to `high`: one wild extrapolation can outweigh all other errors.
    """

    centre: float
    scale: float
    low: float
    high: float
    log_offset: float | None = None
    noise: float = 1.0  # the variance of the errors

    width = 1

    @classmethod
    def of(cls, y: np.ndarray, low: float, high: float, log_offset: float | None = None) -> "SquaredLoss":
        """It standardises these targets."""
        t = y if log_offset is None else np.log(y + log_offset)
        return cls(float(t.mean()), float(t.std() * (np.ptp(t) > 0)) or 1.0, low, high, log_offset)

    def counts(self, y: np.ndarray, weights: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
        t = ((y if self.log_offset is None else np.log(y + self.log_offset)) - self.centre) / self.scale
        return np.column_stack([np.bincount(places, weights * t**power, size) for power in range(3)])

    def constant(self, counts: np.ndarray) -> np.ndarray:
        return np.array([counts[:, 1].sum() / max(counts[:, 0].sum(), _TINY)], np.float32)

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        """(rows, 1), in the target's units."""
        t = self.centre + self.scale * scores.astype(np.float64)
        y = t if self.log_offset is None else np.exp(t.clip(max=400)) - self.log_offset
        return y.clip(self.low, self.high)

    def value(self, scores: np.ndarray, counts: np.ndarray) -> float:
        f = scores[:, 0].astype(np.float64)
        squares = float(counts[:, 2].sum() + f @ (counts[:, 0] * f - 2 * counts[:, 1]))
        return max(squares, 0) / (2 * self.noise)

    def derivatives(self, scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precision = counts[:, :1] / self.noise
        pull = counts[:, 1:2] / self.noise - precision * scores
        return pull.astype(np.float32), precision.astype(np.float32)

    def hessian_along(self, terms: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return (terms[:, :, 0] * counts[:, 0]) @ terms[:, :, 0].T / self.noise

    def residuals(self, scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = counts[:, :1]
        residuals = (counts[:, 1:2] - weights * scores) / np.maximum(weights, _TINY)
        return residuals / max(residuals.std(), _TINY), weights[:, 0]

    def in_nats(self, scores: np.ndarray, counts: np.ndarray) -> "SquaredLoss":
        mean_square = 2 * self.noise * self.value(scores, counts) / max(counts[:, 0].sum(), _TINY)
        return replace(self, noise=max(mean_square, _LEAST_NOISE))

    def mean_shift(self, scores: np.ndarray, counts: np.ndarray) -> float:
        """The exponential of a mean logarithm is below the mean (Duan 1983)."""
        if self.log_offset is None or not len(counts):
            return 0.0
        weights, highest = counts[:, 0], (np.log(self.high + self.log_offset) - self.centre) / self.scale
        true = weights @ np.exp(self.scale * counts[:, 1] / weights)
        found = weights @ np.exp(self.scale * scores[:, 0].clip(max=highest))
        return float(np.log(true / found) / self.scale)

    def errors_of_constant(self, counts: np.ndarray) -> float:
        return float(counts[:, 0].sum())

    def rarity(self, counts: np.ndarray) -> np.ndarray:
        return counts[:, 0]

    def rare_classes(self, counts: np.ndarray) -> None:
        return None


Loss = LogisticLoss | SquaredLoss


def _row_sums(values: np.ndarray) -> np.ndarray:
    """A product is many times faster than a sum along so short an axis."""
    return values @ np.ones((values.shape[1], 1), values.dtype)
