"""From what a user passes to `fit`, to what SVMs are trained on."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.encoding import Encoder
from kernrec_core.data.frames import is_sparse
from kernrec_core.data.labels import encode_labels
from kernrec_plugins.preprocessing.ranges import learn_columns
from kernrec_plugins.preprocessing.regression_target import numeric_target, strata_of

if TYPE_CHECKING:
    from kernrec_plugins.preprocessing.sparse import SparseDataset

_MOST_CELLS_DESCRIBED = 2**22


def training_data(X: Any, y: Any, regression: bool = False) -> tuple[Columns, np.ndarray, Dataset]:
    """The table's columns, its sorted classes (for a regression, none), and its rows as numbers."""
    learn, dataset = learn_columns, Dataset
    if is_sparse(X):
        from kernrec_plugins.preprocessing import sparse  # which imports SciPy

        if sparse.stays_sparse(X):
            learn, dataset = sparse.SparseColumns.learn, sparse.SparseDataset
    columns, values = learn(X)
    if regression:
        numbers = numeric_target(y)
        return columns, np.arange(0), dataset(values, columns.levels, strata_of(numbers), numbers=numbers)
    classes, codes = encode_labels(y)
    return columns, classes, dataset(values, columns.levels, codes)


@dataclass(frozen=True, eq=False)
class _TrainingSet(Dataset):
    encoder: Encoder = field(kw_only=True)


def with_model_encoder(data: Dataset) -> Dataset:
    """`data` as a fitted model sees it. Samples of it keep its encoder.

    Unlike the paper's encoding, this one flags missing numbers: a gap may say more than the value does.
    """
    encoder = data.encoder
    if isinstance(data.values, np.ndarray):
        encoder = encoder.with_missing_flags(data.values, data.levels)
    else:
        data.require_variation()  # sparse rows have a test of their own
    return _TrainingSet(
        data.values, data.levels, data.y, data.groups, data.weights, data.numbers, encoder=encoder
    )


def dense_data(X: Any, y: Any, regression: bool = False) -> tuple[Dataset, list[str]]:
    """A data set for meta-features, which need dense rows, with warnings if they see only a part of it."""
    if not is_sparse(X):
        return training_data(X, y, True)[2] if regression else Dataset.of(X, y), []
    columns, _, data = training_data(X, y, regression)
    if not columns.sparse:
        return data, columns.notes
    dense = cast("SparseDataset", data).fullest(_MOST_CELLS_DESCRIBED)
    return dense, [
        f"This sparse table was described by the {len(dense.levels):,} fullest of its {len(columns.kept):,} "
        "filled columns, and compared with dense tables. `evaluate` uses them all, and is the better guide."
    ]
