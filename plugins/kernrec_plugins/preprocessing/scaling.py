"""Other scalings of the encoded columns. What counts as near can matter more than the kernel's formula."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.data.encoding import Encoder
from kernrec_core.data.frames import is_sparse
from kernrec_core.errors import InputError

#: Scalings that learn from the classes, and so must be learned again in every fold: the label-free
#: scaling that each starts from.
LEARNED_FROM_CLASSES = {
    "relevance": "rank",
    "whitened": "standard",
    "learned_weights": "rank",
    "learned_map": "standard",
}

MOST_KNOTS = 65
_FOR_SPARSE_ROWS = ("standard", "rank", "range", "none")
_LEARNING_STEPS = 30
_MOST_MIXED_COLUMNS = 256  # a map has the square of this many entries to learn


def encoder_for(scaling: str | None, data: Dataset) -> Encoder:
    """The encoding that a scaling starts from: standardised, unless it is "none"."""
    return data.encoder.unscaled(data.values, data.levels) if scaling == "none" else data.encoder


@dataclass(frozen=True)
class Scaling:
    """Ranks, then a factor per column, then a stretch along some directions. Each part is optional."""

    knots: np.ndarray | None = None  # (numeric columns, knots): evenly spaced order statistics
    factors: np.ndarray | None = None  # (columns,)
    directions: np.ndarray | None = None  # (columns, directions), orthogonal; x loses (x . v) v for each
    rooted: bool = False  # for sparse rows; square roots, in rows of length 1

    @classmethod
    def without_labels(cls, name: str, X: np.ndarray, numeric: int) -> "Scaling":
        """The label-free part of a scaling, for rows whose first `numeric` columns are not indicators.

        rank: each number becomes its quantile, which tames long tails and outliers.
        range: each numeric column spans 2, so that one that is nearly always zero is not blown up.
        """
        if is_sparse(X):
            return cls._for_sparse_rows(name, X)
        name = LEARNED_FROM_CLASSES.get(name, name)
        if name == "rank" and numeric:
            places = np.linspace(0, len(X) - 1, min(len(X), MOST_KNOTS)).round().astype(np.int64)
            return cls(knots=np.ascontiguousarray(np.sort(X[:, :numeric].T)[:, places]))
        if name == "range" and numeric:
            span = np.ptp(X[:, :numeric], axis=0)
            return cls(factors=np.append(2 / np.where(span > 0, span, 2), np.ones(X.shape[1] - numeric)))
        return cls()

    @classmethod
    def _for_sparse_rows(cls, name: str, X: Any) -> "Scaling":
        """Zeros must stay zeros.

        rank: as in TF-IDF, but under a square root, which tames large counts.
        range: each column's largest size becomes 1.
        """
        if name not in _FOR_SPARSE_ROWS:
            raise _not_for_sparse_rows(name)
        if name == "rank":
            filled = np.bincount(X.indices, minlength=X.shape[1])
            return cls(factors=1 + np.log((1 + len(X)) / (1 + filled)), rooted=True)
        if name == "range":
            largest = abs(X).max(axis=0).toarray().ravel()
            return cls(factors=1 / np.where(largest > 0, largest, 1))
        return cls()

    @classmethod
    def from_labels(cls, name: str, X: np.ndarray, y: np.ndarray) -> "Scaling":
        """The part that is learned from the classes, on rows that have had the label-free part.

        relevance: each column is weighted by its correlation ratio with the class.
        whitened: directions in which rows vary within their class shrink, as in discriminant analysis.
        learned_weights, learned_map: a weight for each column, or a linear map; see `metric_learning.py`.
        """
        if name not in LEARNED_FROM_CLASSES:
            return cls()
        if is_sparse(X):
            raise _not_for_sparse_rows(name)
        if name in ("learned_weights", "learned_map"):
            return cls._from_metric(X, y, name == "learned_map" and X.shape[1] <= _MOST_MIXED_COLUMNS)
        (n, d), counts = X.shape, np.bincount(y)
        means = (np.arange(len(counts))[:, None] == y) @ X / np.maximum(counts, 1)[:, None]
        within = X - means[y]
        if name == "relevance":
            between = counts @ (means - counts @ means / n) ** 2
            explained = between / (between + np.einsum("ij,ij->j", within, within) + 1e-9)
            return cls(factors=np.sqrt(explained + 1 / n))
        variances, vectors = np.linalg.eigh(within.T @ within / n if d <= n else within @ within.T / n)
        variances = np.maximum(variances, 1e-12)
        directions = vectors if d <= n else within.T @ vectors / np.sqrt(n * variances)
        # The fewer rows there are for each column, the less their covariance is trusted.
        ridge = variances.sum() / d * (0.03 + 3 * d / n)
        return cls(directions=directions * np.sqrt(1 - np.sqrt(ridge / (variances + ridge))))

    @classmethod
    def _from_metric(cls, X: np.ndarray, y: np.ndarray, mixed: bool) -> "Scaling":
        from kernrec_plugins.preprocessing.metric_learning import class_residuals, learn_metric

        counts = np.eye(y.max() + 1)[y]
        residuals = class_residuals(counts, counts.mean(axis=0))
        metric = learn_metric(X, *residuals, manhattan=not mixed, steps=_LEARNING_STEPS)
        if not mixed:
            return cls(factors=metric / metric.max())
        # Up to a rotation and a factor, which no kernel sees, a map shrinks each of its singular directions.
        directions, lengths, _ = np.linalg.svd(metric)
        return cls(directions=directions * np.sqrt(1 - lengths / lengths[0]))

    @classmethod
    def learn(cls, name: str, X: np.ndarray, numeric: int, y: np.ndarray) -> tuple["Scaling", np.ndarray]:
        """A whole scaling, and the scaled rows."""
        first = cls.without_labels(name, X, numeric)
        X = first(X)
        if name not in LEARNED_FROM_CLASSES:
            return first, X
        second = cls.from_labels(name, X, y)
        return replace(second, knots=first.knots), second(X)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if is_sparse(X):
            return self._of_sparse_rows(X)
        if self.knots is not None:
            X = np.array(X, order="C")
            _to_quantiles(X, self.knots)
        if self.factors is not None:
            X = X * self.factors
        if self.directions is not None:
            X = X - (X @ self.directions) @ self.directions.T
        return X

    def _of_sparse_rows(self, X: Any) -> Any:
        X = X if self.factors is None else X.with_values(X.data * self.factors[X.indices])
        if not self.rooted:
            return X
        totals = np.repeat(abs(X).sum(axis=1), np.diff(X.indptr))
        return X.with_values(np.sign(X.data) * np.sqrt(np.abs(X.data) / np.where(totals > 0, totals, 1)))


def _not_for_sparse_rows(name: str) -> InputError:
    return InputError(
        f"The scaling {name!r} is not for a sparse table. Choose one of {', '.join(_FOR_SPARSE_ROWS)}, "
        "or pass X dense."
    )


def _to_quantiles(X: np.ndarray, knots: np.ndarray) -> None:
    """`quantiles.to_quantiles`. NumPy gives the same values more slowly, but sooner than numba can start."""
    if "numba" in sys.modules:
        from kernrec_plugins.preprocessing.quantiles import to_quantiles

        return to_quantiles(X, knots)
    last, columns = knots.shape[1] - 1, np.arange(len(knots))
    for top in range(0, len(X), height := max(1, 2**18 // knots.size)):
        x = X[top : top + height, : len(knots)]
        below, at_most = (knots < x[..., None]).sum(axis=2), (knots <= x[..., None]).sum(axis=2)
        low, high = knots[columns, below - 1], knots[columns, np.minimum(below, last)]
        between = (below == at_most) & (low < high)  # beyond either end, `low` is the last knot
        interpolated = below - 1 + (x - low) / np.where(between, high - low, 1)
        place = np.where(between, interpolated, (below + at_most - 1) / 2)
        x[:] = (place / max(last, 1) - 0.5) * 12**0.5
    return None
