"""The encoding that kernels see: standardised numbers and 0/1 indicators.

It uses no labels, so one encoding, and one Gram matrix, can serve all folds of a cross-validation.
"""

from dataclasses import dataclass, replace

import numpy as np

ENCODER_VERSION = 1

# Rarer categories than a column's commonest few hundred get no indicator, which bounds memory.
MAX_INDICATORS = 256
_MISSING = -2


@dataclass(frozen=True)
class Encoder:
    """Numeric columns get the median for missing values and are standardised. Categorical ones become
    unscaled indicators, with "missing" as a category of its own. Constant columns are left out.
    """

    numeric: np.ndarray  # positions of the numeric columns that vary
    magnitude: np.ndarray  # a power of two that brings each into [-2, 2], so that 1e300 can be squared
    median: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    indicator_column: np.ndarray
    indicator_code: np.ndarray
    farthest: float = 1e6  # encoded numbers are clipped to this, so that their squares cannot overflow

    @classmethod
    def learn(cls, values: np.ndarray, levels: np.ndarray) -> "Encoder":
        """Learn from training values as `Columns.values` gives them."""
        lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
        numeric = np.flatnonzero((levels == 0) & (lowest < highest))
        magnitude = np.ldexp(0.5, np.frexp(np.maximum(-lowest, highest)[numeric])[1])
        numbers = values[:, numeric] / magnitude
        median = _median_of_known(numbers)
        np.copyto(numbers, median, where=np.isnan(numbers))
        indicators = [(j, code) for j in np.flatnonzero(levels) for code in _indicated_codes(values[:, j])]
        column, code = np.array(indicators, dtype=np.int64).reshape(-1, 2).T
        return cls(numeric, magnitude, median, numbers.mean(axis=0), numbers.std(axis=0), column, code)

    def unscaled(self, values: np.ndarray, levels: np.ndarray) -> "Encoder":
        """The same indicators, but numbers as they are, constant ones too: what `SVC` would see."""
        numeric = np.flatnonzero((levels == 0) & ~np.isnan(values).all(axis=0))
        median, ones = _median_of_known(values[:, numeric]), np.ones(len(numeric))
        indicators = self.indicator_column, self.indicator_code
        return Encoder(numeric, ones, median, 0 * ones, ones, *indicators, farthest=1e100)

    def with_missing_flags(self, values: np.ndarray, levels: np.ndarray) -> "Encoder":
        """The same, and an indicator for each numeric column that is missing in some rows."""
        missing = np.isnan(values)
        flagged = np.flatnonzero((levels == 0) & missing.any(axis=0) & ~missing.all(axis=0))
        codes = np.append(self.indicator_code, np.full(len(flagged), _MISSING))
        return replace(self, indicator_column=np.append(self.indicator_column, flagged), indicator_code=codes)

    @property
    def sources(self) -> np.ndarray:
        """For each encoded column, the position of the column that it came from."""
        return np.concatenate([self.numeric, self.indicator_column])

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The encoded rows: numeric columns first, then indicators."""
        encoded = np.empty((len(values), len(self.numeric) + len(self.indicator_column)))
        with np.errstate(over="ignore"):  # clipped below
            numbers = values[:, self.numeric] / self.magnitude
            np.copyto(numbers, self.median, where=np.isnan(numbers))
            numbers -= self.mean
            numbers /= self.deviation
        np.clip(numbers, -self.farthest, self.farthest, out=encoded[:, : len(self.numeric)])
        if len(self.indicator_column):
            codes = values[:, self.indicator_column]
            is_flag = self.indicator_code == _MISSING
            encoded[:, len(self.numeric) :] = np.where(is_flag, np.isnan(codes), codes == self.indicator_code)
        return encoded


def _median_of_known(numbers: np.ndarray) -> np.ndarray:
    # np.nanmedian loops over columns in Python. Sorting puts NaN last, which does the same at once.
    ordered, column = np.sort(numbers, axis=0), np.arange(numbers.shape[1])
    known = len(numbers) - np.isnan(numbers).sum(axis=0)
    return (ordered[(known - 1) // 2, column] + ordered[known // 2, column]) / 2


def _indicated_codes(column: np.ndarray) -> list[int]:
    counts = np.bincount(np.where(np.isnan(column), 0, column - _MISSING).astype(np.int64))
    present = np.flatnonzero(counts)
    if len(present) > MAX_INDICATORS:
        present = np.sort(np.argsort(-counts, kind="stable")[:MAX_INDICATORS])
    return (present + _MISSING).tolist() if len(present) > 1 else []
