"""What a ranking machine asks of its functions. The support and core vector machines ask the same."""

from typing import NamedTuple

import numpy as np

from kernrec_core.errors import InputError


class Constraints(NamedTuple):
    """Constraint j asks that, on training row `row[j]`, function `above[j]` exceed function `below[j]`.

    `row` ascends. The constraint shares the cost C with others of its row: `sharing[j]` in all.
    """

    n_rows: int
    n_functions: int
    row: np.ndarray
    above: np.ndarray
    below: np.ndarray
    sharing: np.ndarray

    @classmethod
    def between_pairs(cls, Y: np.ndarray) -> "Constraints":
        """Each relevant label of a row above each of its irrelevant labels."""
        row, relevant = np.nonzero(Y)
        which, below = np.nonzero(~Y[row])
        row = row[which]
        return cls(len(Y), Y.shape[1], row, relevant[which], below.copy(), count_pairs(Y)[row])

    @classmethod
    def around_zero(cls, Y: np.ndarray) -> "Constraints":
        """Relevant labels above one more function, the zero label, and the others below it."""
        zero = n_labels = Y.shape[1]
        row, label = np.divmod(np.arange(Y.size), n_labels)
        relevant, set_size = Y.ravel(), Y.sum(axis=1)[row]
        above, below = np.where(relevant, label, zero), np.where(relevant, zero, label)
        # An assumption, as Xu's formulas were not seen: each side of a row costs C in all.
        return cls(len(Y), n_labels + 1, row, above, below, np.where(relevant, set_size, n_labels - set_size))

    def without(self, functions: np.ndarray) -> "Constraints":
        """The constraints that involve none of these functions."""
        kept = ~(np.isin(self.above, functions) | np.isin(self.below, functions))
        arrays = (array[kept] for array in (self.row, self.above, self.below, self.sharing))
        return Constraints(self.n_rows, self.n_functions, *arrays)

    def coefficients(self, a: np.ndarray) -> np.ndarray:
        """The (functions, rows) array B in which a_j is added at `above[j]` and subtracted at `below[j]`."""
        size = self.n_functions * self.n_rows
        up, down = (np.bincount(f * self.n_rows + self.row, a, size) for f in (self.above, self.below))
        return (up - down).reshape(-1, self.n_rows).astype(np.float64)

    def margins(self, values: np.ndarray) -> np.ndarray:
        """By how much each constraint is met, given the (functions, rows) values of the functions."""
        return values[self.above, self.row] - values[self.below, self.row]


def count_pairs(Y: np.ndarray) -> np.ndarray:
    """Each row's number of pairs of a relevant and an irrelevant label. Some row must have one."""
    pairs = Y.sum(axis=1) * (~Y).sum(axis=1)
    if not pairs.any():
        raise InputError(
            "This learner needs a row with both a relevant and an irrelevant label, and Y has none. "
            "Use 'rank_cvmz', which also learns from full and empty label sets."
        )
    return pairs
