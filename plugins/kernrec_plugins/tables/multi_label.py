"""Read the test file of a multi-label table."""

import logging
import os
from typing import Any

import numpy as np

from kernrec_core.data.columns import LAYOUT_ATTRIBUTE, Columns
from kernrec_core.errors import InputError, listed
from kernrec_plugins.tables.new_rows import read_like
from kernrec_plugins.tables.reading.labels import label_matrix, label_sets
from kernrec_plugins.tables.reading.text import missing_rows
from kernrec_plugins.tables.table import Table


def read_test(
    path: str | os.PathLike[str], train: Table, *, zero_based: bool | None = None, **options: Any
) -> tuple[Any, np.ndarray | None]:
    """A file's X and Y, with the columns and labels of `train`. Y is None if it has no labels."""
    new = read_like(path, _columns_of(train), zero_based=zero_based, **options)
    assert new.sheet is not None
    X, sheet, source = new.X, new.sheet, new.sheet.source
    wanted = [train.target] if train.target else train.label_names
    found = {name: j for name in wanted if (j := sheet.names.position(name)) is not None}
    if all(missing_rows(sheet.column(j)).all() for j in found.values()):
        return X, None
    if absent := [name for name in wanted if name not in found]:
        raise InputError(f"{source.name} has some of the labels, but not {listed(absent)}. Add them.")
    if not train.target:
        return X, label_matrix(sheet, list(found.values()))
    Y, names = label_sets(sheet, found[train.target])
    if unseen := [name for name in names if name not in train.label_names]:
        logging.getLogger("kernrec").warning(
            "%s has labels that no training row has, which were left out: %s.", source.name, listed(unseen)
        )
    by_name, never = dict(zip(names, Y.T, strict=True)), np.zeros(len(Y), dtype=np.int64)
    return X, np.column_stack([by_name.get(name, never) for name in train.label_names])


def _columns_of(train: Table) -> Columns:
    if hasattr(train.X, "columns"):
        return Columns.learn(train.X)[0]
    names, layout = tuple(train.layout["features"]), train.X.attrs[LAYOUT_ATTRIBUTE]
    n = len(names)
    return Columns(names, ("numeric",) * n, (None,) * n, tuple(range(n)), n, False, layout, sparse=True)
