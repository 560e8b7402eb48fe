"""The learned kernel's linear term, on which the other terms build.

Local terms shrink what few rows show, and see a wide table only in its leading directions. This term
finds a rare class that lies apart, and a sum over many columns, as logistic regression does.
"""

import numpy as np

from kernrec_plugins.learned_kernel.linear import LinearSolver, best_C
from kernrec_plugins.learned_kernel.rows import SplitTable

_FEWEST_ROWS, _ROWS_PER_COLUMN, _MOST_CELLS = 3000, 40, 2**23
_BLOCK_ROWS = 2**15


class LinearTerm:
    """Linear in the standardised numeric columns, taken at their bins' means so that it is an `effect`.

    It has few coefficients, so it is fitted on a sample, in which weights make up for the rows left out.
    """

    def __init__(self, rows: SplitTable, C: float | None, seed: int) -> None:
        self._table, loss = rows.table, rows.loss
        self._tables = dict(zip(rows.table.numbers.numeric, rows.table.bin_means, strict=True))
        columns = max(len(self._tables), 1)
        size = max(_FEWEST_ROWS, min(_ROWS_PER_COLUMN * columns, _MOST_CELLS // columns))
        rarity = loss.rarity(rows.train + rows.held)
        chance = np.minimum(size * (1 / len(rarity) + rarity / rarity.sum()), 1)
        sample = np.flatnonzero(np.random.default_rng(seed).random(len(chance)) < chance)
        self._train, self._held = (
            (part[sample] / chance[sample, None]).astype(part.dtype) for part in (rows.train, rows.held)
        )
        self._solver = solver = LinearSolver(self._features(sample), loss)
        solutions: dict[float, np.ndarray] = {}

        def held_out_loss(C: float) -> float:
            solutions[C] = solver.solve(C, self._train, solutions[max(solutions)] if solutions else None)
            return loss.value(solver.scores(solutions[C]), self._held)

        self.C = C or best_C(held_out_loss)
        self._solution = solutions[self.C] if solutions else solver.solve(self.C, self._train)
        self._coef, self.intercept = solver.coefficients(self._solution)

    def add_held_rows(self) -> None:
        """Learn from them too."""
        self._solution = self._solver.solve(self.C, self._train + self._held, self._solution)
        self._coef, self.intercept = self._solver.coefficients(self._solution)

    def scores(self) -> np.ndarray:
        """Of all the rows."""
        coef, blocks = self._coef.astype(np.float32), range(0, len(self._table.values), _BLOCK_ROWS)
        scores = np.vstack([self._features(slice(top, top + _BLOCK_ROWS)) @ coef for top in blocks])
        return scores + self.intercept.astype(np.float32)

    def effects(self) -> list[np.ndarray]:
        """(bins, scores) for each column."""
        effects = [np.zeros((size, len(self.intercept)), np.float32) for size in self._table.bins.sizes]
        for (column, table), coef in zip(self._tables.items(), self._coef, strict=True):
            effects[column][:] = np.outer(table, coef)
        return effects

    def _features(self, rows: np.ndarray | slice) -> np.ndarray:
        codes = self._table.codes[:, rows]
        features = np.empty((len(self._tables), codes.shape[1]), np.float32)
        for place, (column, table) in enumerate(self._tables.items()):
            features[place] = table[codes[column]]
        return features.T
