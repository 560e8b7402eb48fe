"""From what a user passes to `fit`, to what SVMs are trained on."""

from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.labels import encode_labels
from kernrec_plugins.svm.ranges import learn_columns


def training_data(X: Any, y: Any) -> tuple[Columns, np.ndarray, Dataset]:
    """The table's columns, its sorted classes, and its rows as numbers."""
    columns, values = learn_columns(X)
    classes, codes = encode_labels(y)
    return columns, classes, Dataset(values, columns.levels, codes)
