"""Hold a sparse file in the room that its filled cells take."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kernrec_core.data.columns import SPARSE_SHARE, SPARSE_WIDTH, Columns
from kernrec_plugins.tables.reading.text import Column

if TYPE_CHECKING:
    from scipy import sparse

    from kernrec_plugins.tables.reading.sheet import Sheet

# Below this, a table that declares its types or has several labels is more use as a DataFrame.
_FEWEST_CELLS = 2**22


class SparseCells(Sequence[Column]):
    """Columns that become dense one at a time, when asked for.

    `rows` is a CSR matrix's values, indices and row ends. `convert` makes a column from its position and its
    numbers. `coded` columns hold codes and not their values, and `unknown` ones are NaN where omitted.
    """

    def __init__(
        self,
        rows: tuple[Any, Any, Any],
        width: int,
        convert: Callable[[int, np.ndarray], Column],
        coded: Collection[int] = (),
        unknown: Collection[int] = (),
    ) -> None:
        from scipy import sparse  # here, so that other files are read without it

        self.matrix = sparse.csr_array(rows, shape=(len(rows[2]) - 1, width)).tocsc()
        self.coded, self._convert, self._unknown = {*coded, *unknown}, convert, unknown

    def __len__(self) -> int:
        return self.matrix.shape[1]

    def __getitem__(self, j: Any) -> Any:
        filled = slice(self.matrix.indptr[j], self.matrix.indptr[j + 1])
        numbers = np.full(self.matrix.shape[0], np.nan if j in self._unknown else 0.0)
        numbers[self.matrix.indices[filled]] = self.matrix.data[filled]
        return self._convert(j, numbers)


def sparse_features(sheet: "Sheet", positions: list[int], is_multi_label: bool) -> "sparse.csr_array | None":
    """The features as a sparse matrix, if they are many, mostly zero, and all plain finite numbers."""
    columns, n_cells = sheet.cells.columns, len(sheet) * len(positions)
    if not isinstance(columns, SparseCells) or not columns.coded.isdisjoint(positions):
        return None
    if len(positions) < SPARSE_WIDTH or columns.matrix.nnz > SPARSE_SHARE * n_cells + len(sheet):
        return None
    if (is_multi_label or not sheet.cells.sparse) and n_cells < _FEWEST_CELLS:
        return None
    X = columns.matrix[:, positions].tocsr()
    if sheet.options.missing or not np.isfinite(X.data).all():
        return None
    X = X if sheet.rows is None else X[sheet.rows]
    X.attrs = {}  # as a DataFrame has, for the layout
    return X


def sparse_like(sheet: "Sheet", positions: dict[str, int], trained: Columns) -> "sparse.csr_array | None":
    """A new file's features in the columns of a sparse training table, if they are all plain numbers.

    `positions` has the file's position for the names in `trained`. What a LIBSVM row has in other columns
    goes, as its length, into a column that training left empty.
    """
    from scipy import sparse

    columns = sheet.cells.columns
    if not isinstance(columns, SparseCells) or not columns.coded.isdisjoint(positions.values()):
        return None
    if sheet.options.missing or np.isinf(columns.matrix.data).any():
        return None
    place_of, places = dict(zip(trained.names, trained.kept, strict=True)), np.full(len(columns), -1)
    places[list(positions.values())] = [place_of[name] for name in positions]
    cells, shape = columns.matrix.tocoo(), (columns.matrix.shape[0], trained.n_given)
    is_known = places[cells.col] >= 0
    X = sparse.csr_array((cells.data[is_known], (cells.row[is_known], places[cells.col[is_known]])), shape)
    first_empty = int(np.sum(np.array(trained.kept) == np.arange(len(trained.kept))))  # as `kept` ascends
    if sheet.cells.sparse and first_empty < trained.n_given:
        squares = np.bincount(cells.row[~is_known], np.nan_to_num(cells.data[~is_known]) ** 2, shape[0])
        X = X + sparse.csr_array((squares**0.5, (np.arange(shape[0]), np.full(shape[0], first_empty))), shape)
    X.attrs = {}
    return X
