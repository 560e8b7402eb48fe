"""The distance and distribution measures that AliKSM reads."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import gammainc, ndtr, stdtr

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.declarations import declared
from kernrec_plugins.meta_features import SampledFamily, mean_of

_MAX_WIDTH = 200
_DISTANCES = ("euclidean", "city_block", "mahalanobis")
_DISTRIBUTIONS = ("normal", "student_t", "uniform", "exponential", "rayleigh", "gamma", "lognormal")


@declared(frozen=True)
class AliSmith(SampledFamily):
    """Distances between rows, and how well standard distributions fit the columns, for `ali_ksm`.

    For the Euclidean, city-block and Mahalanobis distances between encoded rows: the mean, and the
    standard deviation over the mean. For the normal, Student's t (3 degrees of freedom), uniform,
    exponential, Rayleigh, gamma and log-normal distributions: the Kolmogorov-Smirnov distance from each
    encoded column, averaged. Each is fitted by moments; those of positive values start at the column's
    minimum. Ali and Smith-Miles (2006) name the two groups of measures; the choice within them is ours.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> len(AliSmith().extract(data))
    13
    """

    max_rows: int = 500

    def extract(self, data: Dataset) -> dict[str, float]:
        X = self.some_columns(self.sample(data, _MAX_WIDTH).encoded, _MAX_WIDTH)
        return _distances(X) | _misfits(X)


def _distances(X: np.ndarray) -> dict[str, float]:
    axes, lengths, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    whitened = axes[:, lengths > 1e-6 * lengths.max(initial=0.0)] * np.sqrt(len(X) - 1)
    measures = {}
    for name, pairs in zip(_DISTANCES, (pdist(X), pdist(X, "cityblock"), pdist(whitened)), strict=True):
        mean = measures[f"{name}_mean"] = mean_of(pairs)
        measures[f"{name}_spread"] = float(pairs.std() / mean) if mean else 0.0
    return measures


def _misfits(X: np.ndarray) -> dict[str, float]:
    ordered = np.sort(X, axis=0)
    standard = (ordered - X.mean(axis=0)) / X.std(axis=0)
    positive = ordered - ordered[0]
    positive /= positive.mean(axis=0)  # with a mean of 1, only a shape is left to fit
    variance = positive.var(axis=0)
    log_variance = np.log1p(variance)
    with np.errstate(divide="ignore"):
        logarithm = np.log(positive)
    fitted = (
        ndtr(standard),
        stdtr(3, standard * np.sqrt(3)),
        np.clip(0.5 + standard / np.sqrt(12), 0, 1),
        1 - np.exp(-positive),
        1 - np.exp(-np.pi / 4 * positive**2),
        gammainc(1 / variance, positive / variance),
        ndtr((logarithm + log_variance / 2) / np.sqrt(log_variance)),
    )
    below = np.arange(len(X))[:, None] / len(X)
    return {
        f"{name}_misfit": mean_of(np.maximum(cdf - below, below + 1 / len(X) - cdf).max(axis=0))
        for name, cdf in zip(_DISTRIBUTIONS, fitted, strict=True)
    }
