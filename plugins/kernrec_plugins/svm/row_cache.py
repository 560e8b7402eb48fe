"""A bounded cache of kernel rows, for tables whose Gram matrix does not fit in memory."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_plugins.svm.gram import TILE_COLUMNS, GramBuilder, shared_part, store_rows, unusable_values
from kernrec_plugins.svm.smo import subtract_rows

_BATCH_ROWS = 192


class RowCache:
    """Rows of a builder's Gram matrix, less a constant. The least recently used make room for new ones."""

    def __init__(
        self, kernel: Kernel, builder: GramBuilder, max_bytes: float, run: Callable[..., Iterable[Any]]
    ) -> None:
        self._kernel, self._builder, self._run, X = kernel, builder, run, builder.X
        slots = int(min(len(X), max(1, max_bytes / (4 * len(X)))))
        self._values = np.empty((slots, len(X)), dtype=np.float32)
        self._slot_of_row, self._row_in_slot = np.full(len(X), -1), np.full(slots, -1)
        self._last_used, self._clock = np.zeros(slots, dtype=np.int64), 0
        self._offset = shared_part(self._builder.strip(kernel, np.arange(len(X))[-_BATCH_ROWS:], 0))

    def fill_gram(self, rows: np.ndarray, out: np.ndarray) -> None:
        """The Gram matrix of `rows` alone."""
        builder = GramBuilder(self._builder.X[rows], share=False, low_precision=self._builder.low_precision)
        builder.build(self._kernel, out, self._run)

    def batches(self, rows: np.ndarray) -> list[np.ndarray]:
        """`rows` in groups that `subtract` can take, the cached ones first so that they are not evicted."""
        rows = rows[np.argsort(self._slot_of_row[rows] < 0, kind="stable")]
        size = min(_BATCH_ROWS, len(self._values))
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def subtract(self, rows: np.ndarray, weights: np.ndarray, residual: np.ndarray) -> None:
        """residual -= weights @ gram[rows]"""
        self._clock += 1
        cached = self._slot_of_row[rows] >= 0
        self._last_used[self._slot_of_row[rows[cached]]] = self._clock
        if not cached.all():
            self._load(rows[~cached])
        subtract_rows(self._values, self._slot_of_row[rows], weights, residual)

    def _load(self, rows: np.ndarray) -> None:
        slots = np.argsort(self._last_used, kind="stable")[: len(rows)]
        evicted = self._row_in_slot[slots]
        self._slot_of_row[evicted[evicted >= 0]] = -1
        self._slot_of_row[rows], self._row_in_slot[slots], self._last_used[slots] = slots, rows, self._clock

        def fill(start: int) -> bool:
            strip = self._builder.strip(self._kernel, rows, start)
            return store_rows(strip, self._offset, self._values, slots, start)

        if not all(list(self._run(fill, range(0, len(self._builder.X), TILE_COLUMNS)))):
            raise unusable_values(self._kernel)
