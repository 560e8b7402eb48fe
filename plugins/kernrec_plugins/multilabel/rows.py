"""A table and its test rows, made ready once for all methods."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import GroupKFold
from sklearn.utils import _safe_indexing as take  # documented by scikit-learn, despite its underscore

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.terminal import log
from kernrec_plugins.grouping import encode_groups, find_copies
from kernrec_plugins.tables import Table


@dataclass(frozen=True)
class TrainTest:
    """Rows to learn from, each with its group as a number, and rows to predict."""

    X: Any
    Y: np.ndarray
    groups: np.ndarray
    X_new: Any

    def folds(self, n_folds: int, seed: int) -> list[tuple[np.ndarray, "TrainTest"]]:
        """Cross-validation of the training rows, in whole groups: each fold's positions, and its split."""
        n_groups = len(np.unique(self.groups))
        if n_groups < 2:
            raise InputError("Cross-validation needs two rows in different groups. Add rows, or give --test.")
        splitter = GroupKFold(min(n_folds, n_groups), shuffle=True, random_state=seed)
        return [
            (held, TrainTest(take(self.X, kept), self.Y[kept], self.groups[kept], take(self.X, held)))
            for kept, held in splitter.split(self.Y, groups=self.groups)
        ]


def split_of(table: Table, X_test: Any) -> TrainTest:
    """All the table's rows, in groups that folds must not part: subjects, and copies of one row."""
    assert table.Y is not None
    X, X_test = _simplified(table.X, X_test) if isinstance(table.X, pd.DataFrame) else (table.X, X_test)
    groups = encode_groups(table.groups, len(table.Y))
    if sparse.issparse(X):
        X_test = None if X_test is None else sparse.csr_array(X_test)  # a short file is read as a DataFrame
    else:
        columns, values = Columns.learn(X)
        if X_test is not None:
            columns.values(X_test)  # warns of categories that no training row has
        label_sets = np.unique(table.Y, axis=0, return_inverse=True)[1].ravel()
        if copies := find_copies(Dataset(values, columns.levels, label_sets, groups)):
            log.info("%d rows are copies of others. Folds keep them together.", copies.rows)
            groups = copies.groups
    return TrainTest(X, table.Y, np.arange(len(table.Y)) if groups is None else groups, X_test)


def overlap_warnings(split: TrainTest, name: str) -> list[str]:
    """A few equal rows are usual in text and among categories. Most of them mean that the test is none."""
    if sparse.issparse(split.X):
        return []
    known, new = (pd.util.hash_pandas_object(pd.DataFrame(X), index=False) for X in (split.X, split.X_new))
    if (seen := new.isin(known).sum()) <= len(new) / 2:
        return []
    return [
        f"{seen:,} of the {len(new):,} rows of {name} look the same as a training row, so their scores "
        "say little about rows that are new."
    ]


def _simplified(X: pd.DataFrame, X_test: pd.DataFrame | None) -> tuple[Any, Any]:
    """Make one 0/1 number of each column of two categories, and drop those of one. Numbers become an array.

    Text comes as thousands of such columns, which every fit would otherwise encode again, twice as wide.
    """
    complete = X.select_dtypes("category").dropna(axis=1)
    counts = complete.nunique()
    flags, constant = counts.index[counts == 2], counts.index[counts == 1]
    if len(constant) == X.shape[1]:
        return X, X_test
    coding = Columns.learn(X[flags])[0] if len(flags) else None

    def simplified(frame: pd.DataFrame) -> Any:
        others = frame.drop(columns=[*flags, *constant])
        numbers = pd.DataFrame(coding.values(frame[flags]), frame.index, flags) if coding else None
        frame = pd.concat([others, numbers], axis=1)
        return frame if others.select_dtypes("category").shape[1] else frame.to_numpy(float)

    return simplified(X), None if X_test is None else simplified(X_test)
