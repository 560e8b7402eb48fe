"""The bounded, seeded view of a data set that the built-in families describe."""

import numpy as np

from kernrec_core.data.dataset import Dataset, stratified_sample
from kernrec_core.data.encoding import MAX_INDICATORS
from kernrec_core.meta_features import MetaFeatureFamily
from kernrec_core.parameters import require_whole
from kernrec_plugins.declarations import declared

# Every measure saturates here, so that it stays finite even in single precision.
LARGEST = 1e30


@declared(frozen=True)
class SampledFamily(MetaFeatureFamily):
    """A family whose work is bounded by sampling rows and columns.

    Parameters
    ----------
    max_rows : int
        The size of the stratified sample.
    random_state : int, default=0
        Seeds the sample, and any folds or points that are drawn from it.
    """

    max_rows: int = 1000
    random_state: int = 0

    def __post_init__(self) -> None:
        require_whole("max_rows", self.max_rows, 10)
        require_whole("random_state", self.random_state, 0)

    def sample(
        self, data: Dataset, max_width: int, numeric_width: int = 1, least_per_class: int = 2
    ) -> Dataset:
        """At most `max_rows` stratified rows, and columns that vary in them up to `max_width`.

        A categorical column is as wide as it has categories. The rows come shuffled, so that a
        file sorted by class cannot give all ties to one class.
        """
        random = np.random.RandomState(self.random_state)
        rows = np.arange(len(data.y))
        if len(rows) > self.max_rows:
            rows = stratified_sample(data.y, self.max_rows, self.random_state, least_per_class)
        rows = random.permutation(rows)[: self.max_rows]
        values = data.values[rows]

        columns = random.permutation(np.flatnonzero(varies(values, data.levels)))
        levels = np.minimum(data.levels, MAX_INDICATORS)
        widths = np.where(levels > 0, levels, numeric_width)[columns]
        columns = np.sort(columns[np.cumsum(widths) - widths < max_width])
        values = np.ascontiguousarray(values[:, columns])
        for j in np.flatnonzero(data.levels[columns] > MAX_INDICATORS):
            _merge_rare_categories(values[:, j])
        y = np.unique(data.y[rows], return_inverse=True)[1]
        numbers = None if data.numbers is None else data.numbers[rows]
        return Dataset(values, levels[columns], y, numbers=numbers)

    def some_columns(self, matrix: np.ndarray, most: int) -> np.ndarray:
        """`matrix`, or a seeded choice of `most` of its columns."""
        if matrix.shape[1] <= most:
            return matrix
        return matrix[:, np.random.RandomState(self.random_state).permutation(matrix.shape[1])[:most]]


def varies(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Which columns a kernel would see. A missing value counts as a category, but not as a number."""
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    return (lowest < highest) | ((levels > 0) & (lowest == highest) & np.isnan(values).any(axis=0))


def mean_of(values: np.ndarray) -> float:
    """The mean, or 0 when there is nothing to average."""
    return float(np.mean(values)) if np.size(values) else 0.0


def _merge_rare_categories(column: np.ndarray) -> None:
    known = ~np.isnan(column)
    _, codes, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    column[known] = np.minimum(rank[codes], MAX_INDICATORS - 1)
