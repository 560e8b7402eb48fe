"""The learned kernel's linear term, on which the other terms build.

Local terms shrink what few rows show, and see a wide table only in its leading directions. This term
finds a rare class that lies apart, and a sum over many columns, as logistic regression does.
"""

from dataclasses import replace

import numpy as np

from kernrec_plugins.learned_kernel.linear import LinearSolver, best_C
from kernrec_plugins.learned_kernel.model import LinearTerm
from kernrec_plugins.learned_kernel.rows import SplitTable

_FEWEST_ROWS, _ROWS_PER_COLUMN, _MOST_CELLS = 3000, 40, 2**23


class LinearFit:
    """Its few coefficients are fitted on a sample, in which weights make up for the rows left out."""

    def __init__(self, rows: SplitTable, C: float | None, seed: int) -> None:
        self._values, loss, numbers = rows.table.values, rows.loss, rows.table.numbers
        self._term = LinearTerm(numbers.numeric, numbers.median, numbers.deviation, np.empty(0))
        columns = max(len(numbers.numeric), 1)
        size = max(_FEWEST_ROWS, min(_ROWS_PER_COLUMN * columns, _MOST_CELLS // columns))
        rarity = loss.rarity(rows.train + rows.held)
        chance = np.minimum(size * (1 / len(rarity) + rarity / rarity.sum()), 1)
        sample = np.flatnonzero(np.random.default_rng(seed).random(len(chance)) < chance)
        self._train, self._held = (
            (part[sample] / chance[sample, None]).astype(part.dtype) for part in (rows.train, rows.held)
        )
        self._solver = solver = LinearSolver(self._term.features(self._values[sample]), loss)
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
        return (self.term(1.0).scores(self._values) + self.intercept).astype(np.float32)

    def term(self, weight: float) -> LinearTerm:
        """Without its intercept."""
        return replace(self._term, coef=weight * self._coef)
