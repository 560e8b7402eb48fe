"""Structural measures: how often items, and pairs of items, occur."""

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.declarations import declared
from kernrec_plugins.meta_features.sampling import SampledFamily

_BINS = 10
_MAX_ITEMS = 1000
_OCTILES = ("min", *(f"octile_{k}" for k in range(1, 8)), "max")


@declared(frozen=True)
class Structural(SampledFamily):
    """The 18 structural measures of Song, Wang and Wang, as used by Zhang and Song (2015).

    Every column is turned into items: its categories, or ten bins of equal width, and its missing values.
    One-item values are the frequencies of the items that occur. Two-item values are, for two items of
    different columns, the share of rows that hold exactly one. Each list gives its minimum, seven
    octiles and maximum. Columns are sampled down to about 1,000 items.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> len(Structural().extract(data))
    18
    """

    max_rows: int = 5000

    def extract(self, data: Dataset) -> dict[str, float]:
        holds, column = _items(self.sample(data, _MAX_ITEMS, numeric_width=_BINS))
        both = (holds.T @ holds).astype(np.float64)  # whole numbers, so single precision is exact
        one = np.diag(both)
        exactly_one = (one[:, None] + one - 2 * both)[column[:, None] < column]
        return _octiles("one_item", one / len(holds)) | _octiles("two_item", exactly_one / len(holds))


def _items(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """A 0/1 matrix of rows by items, and each item's column."""
    codes, numeric = data.values.copy(), data.levels == 0
    numbers = codes[:, numeric] / data.encoder.magnitude
    lowest, highest = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    # The nudge keeps a value that lies on an edge in the upper bin, whatever its unit.
    bins = np.floor((numbers - lowest) / (highest - lowest) * _BINS + 1e-9)
    codes[:, numeric] = np.minimum(bins, _BINS - 1)

    widths = np.where(numeric, _BINS, data.levels) + 1
    items = np.nan_to_num(codes + 1).astype(np.int64) + (np.cumsum(widths) - widths)
    occurs = np.bincount(items.ravel(), minlength=widths.sum()) > 0
    holds = np.zeros((len(items), occurs.sum()), dtype=np.float32)
    np.put_along_axis(holds, (np.cumsum(occurs) - 1)[items], 1, axis=1)
    return holds, np.repeat(np.arange(len(widths)), widths)[occurs]


def _octiles(prefix: str, values: np.ndarray) -> dict[str, float]:
    octiles = np.quantile(np.sort(values), np.linspace(0, 1, 9)) if len(values) else np.zeros(9)
    return {f"{prefix}_{name}": float(value) for name, value in zip(_OCTILES, octiles, strict=True)}
