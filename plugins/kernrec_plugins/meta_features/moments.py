"""Location, spread and shape of every numeric column at once, missing values left out."""

import numpy as np

from kernrec_plugins.meta_features.sampling import LARGEST, mean_of

_TRIMMED = 0.2
_TUKEY = 1.5


class SortedColumns:
    """Numeric columns that vary, each divided by a power of two so that 1e300 can be squared."""

    def __init__(self, values: np.ndarray) -> None:
        columns = np.ascontiguousarray(values.T)
        self.unit = np.ldexp(0.5, np.frexp(np.fmax.reduce(np.abs(columns), axis=1))[1])
        self.scaled = columns / self.unit[:, None]
        self.ordered = np.sort(self.scaled, axis=1)  # missing values go last
        self.known = ~np.isnan(self.ordered)
        self.count = self.known.sum(axis=1)

    def quantiles(self, shares: np.ndarray | list[float]) -> np.ndarray:
        """(shares, columns) quantiles of the scaled values, interpolated linearly."""
        place = np.multiply.outer(shares, self.count - 1)
        below, column = place.astype(np.int64), np.arange(len(self.count))
        low, high = self.ordered[column, below], self.ordered[column, np.ceil(place).astype(np.int64)]
        return low + (high - low) * (place - below)

    def outlier_share(self) -> float:
        """The share of cells more than 1.5 interquartile ranges outside the quartiles."""
        low, high = self.quantiles([0.25, 0.75])[:, :, None]
        reach = _TUKEY * (high - low)
        return mean_of((self.ordered < low - reach) | (self.ordered > high + reach))

    def summaries(self) -> dict[str, float]:
        """Each measure in the columns' own units, averaged over the columns."""
        centred = self.ordered - self._mean(self.ordered)[:, None]
        squares = centred * centred
        spread = self._mean(squares)
        deviation = np.sqrt(spread * self.count / (self.count - 1))
        low, high, ninetieth = self.quantiles([0.25, 0.75, 0.9])
        cut, place = (_TRIMMED * self.count).astype(np.int64)[:, None], np.arange(self.ordered.shape[1])
        middle = (place >= cut) & (place < self.count[:, None] - cut)
        size = np.abs(self.ordered)
        # A zero makes both means zero, by way of an infinite reciprocal or logarithm.
        with np.errstate(divide="ignore", over="ignore"):
            by_column = {
                "percentile_90": ninetieth * self.unit,
                "variance": (deviation * self.unit) ** 2,
                "kurtosis": self._mean(squares * squares) / spread**2 - 3,
                "skewness": self._mean(squares * centred) / spread**1.5,
                "trimmed_mean": self.ordered.sum(axis=1, where=middle) / middle.sum(axis=1) * self.unit,
                "harmonic_mean": self.unit / self._mean(1 / size),
                "geometric_mean": np.exp(self._mean(np.log(size))) * self.unit,
                "interquartile_range": (high - low) * self.unit,
                "standard_deviation": deviation * self.unit,
                "mean_absolute_deviation": self._mean(np.abs(centred)) * self.unit,
            }
        return {name: mean_of(np.clip(values, -LARGEST, LARGEST)) for name, values in by_column.items()}

    def _mean(self, cells: np.ndarray) -> np.ndarray:
        return cells.sum(axis=1, where=self.known) / self.count
