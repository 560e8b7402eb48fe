"""Check each row's group, number the groups, and keep them out of the features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.data.labels import is_missing, label_array
from kernrec_core.errors import InputError
from kernrec_core.terminal import log
from kernrec_plugins.grouping.subjects import is_named_like_an_id


def encode_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    """Each row's group as a number from 0, in order of appearance; None if `groups` is None."""
    if groups is None:
        return None
    labels = label_array(groups)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"groups has the shape {labels.shape}, but there are {n_rows:,} rows. Give one group for each."
        )
    index: dict[Any, int] = {}
    codes = np.array([index.setdefault(label, len(index)) for label in labels.ravel().tolist()])
    if missing := [code for label, code in index.items() if is_missing(label)]:
        raise InputError(
            f"The group is missing in {np.isin(codes, missing).sum():,} of the rows, first in row "
            f"{np.argmax(codes == missing[0]) + 1:,}. Fill it in, or leave those rows out."
        )
    if len(index) < 2:
        raise InputError(
            f"Every row is in the same group, {next(iter(index))!r}, so none can be held out. "
            "Name the column that tells subjects apart, or give no groups."
        )
    return codes


def with_groups(data: Dataset, names: Sequence[str], groups: Any) -> Dataset:
    """`data` with these groups, if any. A column that only repeats them is blanked, with a warning."""
    codes = encode_groups(groups, len(data.y))
    if codes is None or not isinstance(values := data.values, np.ndarray):
        return replace(data, groups=codes)
    first = np.unique(codes, return_index=True)[1]
    for j in np.flatnonzero((values == values[first][codes]).all(axis=0)).tolist():
        # A subject's age may differ from every other's too, and is a fair feature.
        is_label = data.levels[j] or is_named_like_an_id(names[j])
        is_copy = values[first, j].tolist() == label_array(groups).ravel()[first].tolist()
        if is_copy or (is_label and len(np.unique(values[first, j])) == len(first)):
            log.warning(f"Column {names[j]!r} only repeats the groups, so it is ignored. Leave it out of X.")
            values = np.where(np.arange(len(names)) == j, np.nan, values)
    return replace(data, values=values, groups=codes)
