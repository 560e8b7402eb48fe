"""How far two rows' targets differ, for classes and numbers alike."""

import numpy as np

from kernrec_core.data.dataset import Dataset


class Disagreement:
    """0 or 1 for classes. For numbers it is the squared difference of ranks, scaled to average 1."""

    def __init__(self, data: Dataset) -> None:
        self.is_numeric = data.numbers is not None
        if data.numbers is None:
            self._target, self.by_chance = data.y, 1 - data.class_counts[data.y] / len(data.y)
        else:
            ordered = np.sort(data.numbers)
            ranks = np.searchsorted(ordered, data.numbers) + np.searchsorted(ordered, data.numbers, "right")
            self._target = (ranks - ranks.mean()) / (ranks.std() or 1)
            #: What each row expects with one drawn at random.
            self.by_chance = (self._target**2 + self._target.var()) / 2

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        differences = self._target[rows] - self._target[others]
        return differences**2 / 2 if self.is_numeric else differences != 0
