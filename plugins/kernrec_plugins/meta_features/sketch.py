"""A description of a table that costs less than one SVM fit."""

from dataclasses import dataclass

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.kernel import squared_distances
from kernrec_core.meta_features import MetaFeatureFamily

_MOST_ROWS = 200


@dataclass
class Sketch(MetaFeatureFamily):
    """Thirteen cheap measures on at most 200 encoded rows, from which `AutoSVC` finds similar data sets.

    They give the table's size and balance, the columns' shape and redundancy, how much single columns
    say about the class, and the leave-one-out accuracy of the nearest neighbour and the nearest class mean.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> Sketch().extract(data)["neighbour_accuracy"]
    1.0
    """

    def extract(self, data: Dataset) -> dict[str, float]:
        rows = data.sample_rows(_MOST_ROWS)
        X, y = data.encoder.encode(data.values[rows]), data.y[rows]
        X = X - X.mean(axis=0) if X.shape[1] else np.zeros((len(y), 1))
        (n, d), numeric = X.shape, len(data.encoder.numeric)
        shares, counts = data.class_counts / len(data.y), np.bincount(y)

        squares = X * X
        variance = squares.mean(axis=0) + 1e-12
        kurtosis = (squares[:, :numeric] ** 2).mean(axis=0) / variance[:numeric] ** 2
        means = (np.arange(len(counts))[:, None] == y) @ X / counts[:, None]
        explained = counts @ means**2 / (n * variance)
        products = X.T @ X if d < n else X @ X.T
        effective_columns = (np.trace(products) ** 2 + 1e-12) / (np.vdot(products, products) + 1e-12)

        distances = squared_distances(X, X)
        np.fill_diagonal(distances, np.inf)
        neighbour = np.mean(y[distances.argmin(axis=1)] == y)
        to_means = squared_distances(X, means)
        to_means[np.arange(n), y] *= (counts[y] / np.maximum(counts[y] - 1, 1)) ** 2  # without the row itself
        nearest_mean = np.mean(to_means.argmin(axis=1) == y)

        measures = {
            "log_rows": np.log(len(data.y)),
            "log_columns": np.log(d),
            "log_rows_per_column": np.log(len(data.y) / d),
            "log_classes": np.log(len(shares)),
            "balance": shares @ np.log(shares) / -np.log(len(shares)),
            "numeric_share": numeric / d,
            "log_kurtosis": np.log1p(kurtosis).sum() / max(numeric, 1),
            "effective_column_share": effective_columns / min(n, d),
            "most_explained": explained.max(),
            "explained_evenness": (explained.mean() + 1e-12) / (explained.max() + 1e-12),
            "neighbour_accuracy": neighbour,
            "neighbour_over_majority": neighbour - shares.max(),
            "neighbour_over_mean": neighbour - nearest_mean,
        }
        return {name: float(value) for name, value in measures.items()}
