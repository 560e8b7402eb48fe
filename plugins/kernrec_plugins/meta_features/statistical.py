"""Simple, statistical and information-theoretic measures."""

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.declarations import declared
from kernrec_plugins.meta_features.moments import SortedColumns
from kernrec_plugins.meta_features.sampling import SampledFamily, mean_of, varies

_MAX_WIDTH = 1000
_MAX_CORRELATED = 200
# Information below this many bits is rounding noise; the floor keeps ratios over it finite.
_LEAST_BITS = 1e-9


@declared(frozen=True)
class Statistical(SampledFamily):
    """The 31 simple, statistical and information-theoretic measures of Zhang and Song (2015), Table 1.

    Counts cover the whole table, and the rest a sample. Moments and quantiles are averaged over the numeric
    columns, in their own units. Correlations, eigenvalues and the centre of gravity describe the encoded
    table that kernels see. Entropies are in bits, with numbers in rows^(1/3) bins of equal frequency.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> Statistical().extract(data)["class_entropy"]
    1.0
    """

    max_rows: int = 10_000

    def extract(self, data: Dataset) -> dict[str, float]:
        counts = _counts(data)
        sample = self.sample(data, _MAX_WIDTH)
        numbers = SortedColumns(sample.values[:, sample.levels == 0])
        return {
            **counts,
            "outliers": float(round(numbers.outlier_share() * counts["numeric_features"] * len(data.y))),
            **numbers.summaries(),
            "centre_of_gravity": _centre_of_gravity(sample),
            **_correlations(self.some_columns(sample.encoded, _MAX_CORRELATED), sample.y),
            **_information(sample, numbers, _entropy(data.class_counts)),
        }


def _counts(data: Dataset) -> dict[str, float]:
    values, used = data.values, varies(data.values, data.levels)
    missing, lowest, highest = np.isnan(values) & used, np.fmin.reduce(values), np.fmax.reduce(values)
    binary = ((values == lowest) | (values == highest) | missing).all(axis=0)
    counts = {
        "instances": len(values),
        "features": used.sum(),
        "numeric_features": (used & (data.levels == 0)).sum(),
        "nominal_features": (used & (data.levels > 0)).sum(),
        "binary_features": (used & binary).sum(),
        "classes": len(data.class_counts),
        "majority_share": data.class_counts.max() / len(values),
        "minority_share": data.class_counts.min() / len(values),
        "missing_values": missing.sum(),
        "missing_instances": missing.any(axis=1).sum(),
    }
    return {name: float(count) for name, count in counts.items()}


def _centre_of_gravity(data: Dataset) -> float:
    by_size = np.argsort(-data.class_counts, kind="stable")
    majority, minority = (data.encoded[data.y == label].mean(axis=0) for label in by_size[[0, -1]])
    return float(np.linalg.norm(majority - minority))


def _correlations(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    names = ("correlation", "canonical_correlation", "max_eigenvalue", "min_eigenvalue")
    if X.shape[1] == 0:
        return dict.fromkeys(names, 0.0)
    X = X - X.mean(axis=0)
    covariance = X.T @ X / len(X)
    deviation = np.sqrt(np.diag(covariance))
    pairs = (covariance / np.outer(deviation, deviation))[np.triu_indices(len(covariance), 1)]
    eigenvalues, axes = np.linalg.eigh(covariance)
    real = eigenvalues > 1e-10 * eigenvalues[-1]

    # Canonical correlations with the class indicators are the singular values of the class means,
    # once those are whitened and weighted by the square root of each class's share.
    counts = np.bincount(y)
    sums = np.add.reduceat(X[np.argsort(y, kind="stable")], np.cumsum(counts) - counts)
    whitened = sums / np.sqrt(counts * len(X))[:, None] @ (axes[:, real] / np.sqrt(eigenvalues[real]))
    canonical = min(float(np.linalg.norm(whitened, 2)), 1.0)
    measures = (mean_of(np.abs(pairs)), canonical, eigenvalues[-1], eigenvalues[0] if real[0] else 0.0)
    return dict(zip(names, map(float, measures), strict=True))


def _information(data: Dataset, numbers: SortedColumns, class_entropy: float) -> dict[str, float]:
    n_bins = max(2, int(len(data.y) ** (1 / 3)))
    bins = np.where(np.isnan(numbers.scaled), 0, 1).astype(np.int16)
    for cuts in numbers.quantiles(np.arange(1, n_bins) / n_bins):
        bins += numbers.scaled > cuts[:, None]
    categories = np.nan_to_num(data.values[:, data.levels > 0].T + 1)

    n_classes, sampled_class_entropy = len(data.class_counts), _entropy(data.class_counts)
    entropies, shared = [], []
    for column in (*bins, *categories):
        codes = column.astype(np.int64)
        entropies.append(_entropy(np.bincount(codes)))
        joint_entropy = _entropy(np.bincount(codes * n_classes + data.y))
        shared.append(entropies[-1] + sampled_class_entropy - joint_entropy)
    entropy, mutual = mean_of(np.array(entropies)), max(mean_of(np.array(shared)), 0.0)
    return {
        "class_entropy": class_entropy,
        "feature_entropy": entropy,
        "mutual_information": mutual,
        "equivalent_features": class_entropy / max(mutual, _LEAST_BITS),
        "noise_signal_ratio": max(entropy - mutual, 0.0) / max(mutual, _LEAST_BITS),
    }


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ np.log2(1 / shares))
