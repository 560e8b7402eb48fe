"""Problem complexity: the geometry of the class boundary."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.declarations import declared
from kernrec_plugins.meta_features.linear_programme import least_error_hyperplane
from kernrec_plugins.meta_features.sampling import SampledFamily, varies

_MAX_WIDTH = 2000
_MAX_LINEAR_COLUMNS = 150
_MAX_LINEAR_CLASSES = 5
# A ratio whose denominator vanishes stops here.
_LARGEST_RATIO = 1e6


@declared(frozen=True)
class Complexity(SampledFamily):
    """Seven measures of Ho and Basu (2002), with Euclidean distances on the encoded table.

    boundary_length (N1): the share of rows that the minimum spanning tree joins to another class.
    neighbour_ratio (N2): mean distance to the nearest row of the same class over that to another class.
    neighbour_nonlinearity (N4), linear_nonlinearity (L3): the error of the nearest neighbour, and of
    Smith's linear programme, on points drawn between two rows of one class.
    fisher_ratio (F1): the largest ratio, over columns, of between-class to within-class scatter.
    retained_subsets (T1): the share of adherence subsets that lie inside no other.
    points_per_dimension (T2): rows over columns.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> Complexity().extract(data)["points_per_dimension"]
    6.0
    """

    max_rows: int = 600

    def extract(self, data: Dataset) -> dict[str, float]:
        sample = self.sample(data, _MAX_WIDTH)
        X, y = sample.encoded, sample.y
        distances, same_class = _distances(X, X), y[:, None] == y
        to_enemy = np.where(same_class, np.inf, distances).min(axis=1)
        between = _interpolation(y, self.random_state)
        nearest = _distances(between(X), X).argmin(axis=1)
        few_columns = self.some_columns(X, _MAX_LINEAR_COLUMNS)
        return {
            "boundary_length": _boundary_length(distances, y),
            "neighbour_ratio": _neighbour_ratio(distances, same_class, to_enemy),
            "neighbour_nonlinearity": float(np.mean(y[nearest] != y)),
            "linear_nonlinearity": _linear_nonlinearity(few_columns, between(few_columns), y),
            "fisher_ratio": _fisher_ratio(X, y),
            "retained_subsets": _retained_subsets(distances, to_enemy),
            "points_per_dimension": len(data.y) / max(1, int(varies(data.values, data.levels).sum())),
        }


def _interpolation(y: np.ndarray, seed: int) -> Callable[[np.ndarray], np.ndarray]:
    """Maps a table to a random point for each row, on the line between two random rows of its class."""
    random, counts = np.random.RandomState(seed), np.bincount(y)
    places = (np.cumsum(counts) - counts)[y] + random.random_sample((2, len(y))) * counts[y]
    start, end = np.argsort(y, kind="stable")[places.astype(np.int64)]
    share = random.random_sample((len(y), 1))
    return lambda X: X[start] + share * (X[end] - X[start])


def _distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    squares = A @ B.T
    squares *= -2
    squares += np.einsum("ij,ij->i", A, A)[:, None]
    squares += np.einsum("ij,ij->i", B, B)
    # Rounding restores the ties and zeros that the sums above blur, differently on each processor.
    return np.sqrt(np.abs(squares.round(8, out=squares), out=squares), out=squares)


def _boundary_length(distances: np.ndarray, y: np.ndarray) -> float:
    """Prim's algorithm."""
    reach, parent = distances[0].copy(), np.zeros(len(y), dtype=np.int64)
    outside, row = np.ones(len(y), dtype=bool), 0
    for _ in range(len(y)):
        outside[row], reach[row] = False, np.inf
        closer = (distances[row] < reach) & outside
        reach[closer], parent[closer] = distances[row, closer], row
        row = int(reach.argmin())
    crosses = y != y[parent]
    return len(np.union1d(np.flatnonzero(crosses), parent[crosses])) / len(y)


def _neighbour_ratio(distances: np.ndarray, same_class: np.ndarray, to_enemy: np.ndarray) -> float:
    to_friend = np.where(same_class & ~np.eye(len(distances), dtype=bool), distances, np.inf).min(axis=1)
    has_friend = np.isfinite(to_friend)
    within, across = float(to_friend[has_friend].sum()), float(to_enemy[has_friend].sum())
    return 1.0 if within == across else within / max(across, within / _LARGEST_RATIO)


def _linear_nonlinearity(X: np.ndarray, points: np.ndarray, y: np.ndarray) -> float:
    """Errors are pooled over the pairs among the largest classes."""
    largest = np.argsort(-np.bincount(y), kind="stable")[:_MAX_LINEAR_CLASSES]
    errors, tried = 0.0, 0
    for first, second in combinations(largest, 2):
        rows = (y == first) | (y == second)
        signs = np.where(y[rows] == first, 1.0, -1.0)
        weights, bias = least_error_hyperplane(X[rows], signs)
        margins = signs * (points[rows] @ weights + bias)
        errors += np.sum(1 - np.sign(margins.round(7))) / 2  # a point on the plane is half an error
        tried += len(signs)
    return float(errors / max(tried, 1))


def _fisher_ratio(X: np.ndarray, y: np.ndarray) -> float:
    counts = np.bincount(y)
    X = X - X.mean(axis=0)
    means = np.add.reduceat(X[np.argsort(y, kind="stable")], np.cumsum(counts) - counts) / counts[:, None]
    between, within = counts @ means**2, ((X - means[y]) ** 2).sum(axis=0)
    return float((between / np.maximum(within, between / _LARGEST_RATIO)).max(initial=0))


def _retained_subsets(distances: np.ndarray, to_enemy: np.ndarray) -> float:
    """A row's adherence subset holds itself and all rows nearer to it than any row of another class."""
    members = (distances < to_enemy[:, None]).astype(np.float32)
    np.fill_diagonal(members, 1)
    size = members.sum(axis=1)
    inside = members @ members.T == size[:, None]
    # Of several equal subsets the first is retained.
    outranked = (size[:, None] < size) | np.tri(len(size), k=-1, dtype=bool)
    return float(1 - (inside & outranked).any(axis=1).mean())
