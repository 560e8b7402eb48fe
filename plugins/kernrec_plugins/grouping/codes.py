"""Check each row's group, and number the groups."""

from typing import Any

import numpy as np

from kernrec_core.data.labels import label_array
from kernrec_core.errors import InputError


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
    if missing := [code for label, code in index.items() if _is_missing(label)]:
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


def _is_missing(label: Any) -> bool:
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>", "NaT"))
