"""Find columns that give the answer away.

Each column is tried as a one-nearest-neighbour model: sort the rows by it, and see how often neighbours
disagree about the target, as a share of what chance would give.
"""

from typing import NamedTuple

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset, stratified_sample
from kernrec_plugins.grouping.disagreement import Disagreement

_CELLS, _FEWEST_ROWS, _MOST_ROWS, _MOST_SPARSE_COLUMNS = 2**21, 200, 3000, 2000
# That share, at most: as with about 2% of two classes mislabelled, or an R² of ranks of 0.98.
_LEAK_OF_CLASSES, _LEAK_OF_NUMBERS, _ORDER_THAT_TELLS = 0.1, 0.02, 0.8
_FEWEST_EXPECTED, _NEARLY_ALL = 15, 0.95


class Leak(NamedTuple):
    name: str
    is_order: bool  # whether it only says where a row stood
    may_name_subjects: bool

    @property
    def warning(self) -> str:
        if self.is_order:
            return (
                f"Column {self.name!r} seems only to put the rows in order, and neighbouring rows have "
                "similar targets, so scores here are too high for new rows. If it is a time, give it as "
                "--time. Else, unless it is a measurement, leave it out with --drop (in Python, from X)."
            )
        return (
            f"Column {self.name!r} alone predicts the target almost perfectly. Unless it is known before the "
            "target is, scores here are too high: leave it out with --drop (in Python, from X)."
            + " If it names subjects, give it as --group."
            * self.may_name_subjects
        )


def find_leaks(data: Dataset, columns: Columns) -> list[Leak]:
    """Rows of one group are never compared, since they share much besides."""
    size = int(np.clip(_CELLS // len(columns.names), _FEWEST_ROWS, _MOST_ROWS))
    rows = stratified_sample(data.y, size, 0, size // 10)
    values, tried = data.values[rows], np.arange(len(columns.names))
    if columns.sparse:
        tried = np.argsort(-np.bincount(values.indices, minlength=len(tried))[tried])[:_MOST_SPARSE_COLUMNS]
        values = values[:, tried].toarray()
    # A missing value is a value too, as in a date of cancellation.
    values, sample = np.nan_to_num(values.T, nan=np.inf), data.take(rows)
    shuffled = np.random.RandomState(0).permutation(len(rows))  # tables often come sorted by the target
    order = shuffled[np.argsort(values[:, shuffled])]
    ordered, targets = np.take_along_axis(values, order, axis=1), Disagreement(sample)
    equal, is_category = ordered[:, 1:] == ordered[:, :-1], data.levels[tried] > 0
    compared = equal | ~is_category[:, None]  # categories have no order
    if sample.groups is not None:
        compared &= np.diff(sample.groups[order]) != 0
    found = (targets.between(order[:, 1:], order[:, :-1]) * compared).sum(axis=1)
    expected = (targets.by_chance[order[:, 1:]] * compared).sum(axis=1)
    distinct = len(rows) - equal.sum(axis=1)

    if targets.is_numeric:
        is_perfect = found <= _LEAK_OF_NUMBERS * expected
    else:  # even a perfect column must pass from each class to the next
        is_perfect = found - ~is_category * data.y.max() <= _LEAK_OF_CLASSES * expected
    is_perfect &= (found < expected / 2) & ~(is_category & (distinct > len(rows) / 3))
    tells = found < np.minimum(_ORDER_THAT_TELLS * expected, expected - 4 * expected**0.5)
    leaks = []
    for k in np.flatnonzero((is_perfect | tells) & (expected >= _FEWEST_EXPECTED)):
        known, j = values[k][np.isfinite(values[k])], tried[k]
        is_whole = not (known % 1).any()
        is_order = (
            (is_whole or columns.kinds[j] in ("date", "days"))
            and distinct[k] >= _NEARLY_ALL * len(rows)
            and _follows_the_rows(known, len(data.y) if is_whole else 0)
        )
        if is_order or is_perfect[k]:
            repeats = is_whole and 2 * len(data.class_counts) < distinct[k] <= len(rows) / 2
            leaks.append(Leak(columns.names[j], bool(is_order), bool(repeats and data.groups is None)))
    return leaks


def _follows_the_rows(column: np.ndarray, rows: int) -> bool:
    """Whether it rises or falls down the table, or counts its `rows` as they once stood."""
    return bool(abs(np.sign(np.diff(column)).mean()) >= _NEARLY_ALL or np.ptp(column) < 1.1 * rows)
