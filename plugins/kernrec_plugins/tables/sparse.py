"""Hold a sparse file in the room that its filled cells take."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from kernrec_plugins.tables.reading.text import Column

_FEWEST_COLUMNS, _MOST_FILLED = 500, 0.1


class SparseColumns(Sequence[Column]):
    """Columns that become dense one at a time, when asked for.

    `convert` makes a column from its position and its numbers, in which `omitted` fills the other cells.
    """

    def __init__(
        self, rows: sparse.csr_array, omitted: Sequence[float], convert: Callable[[int, np.ndarray], Column]
    ) -> None:
        self.matrix, self._omitted, self._convert = rows.tocsc(), omitted, convert

    def __len__(self) -> int:
        return self.matrix.shape[1]

    def __getitem__(self, j: Any) -> Any:
        filled = slice(self.matrix.indptr[j], self.matrix.indptr[j + 1])
        numbers = np.full(self.matrix.shape[0], self._omitted[j])
        numbers[self.matrix.indices[filled]] = self.matrix.data[filled]
        return self._convert(j, numbers)
