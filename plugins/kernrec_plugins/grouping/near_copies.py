"""Find rows that were made from others: by a little noise, or by interpolation, as SMOTE makes them.

Some rows are compared with their nearest neighbours, in the columns that hold measurements.
"""

import numpy as np

from kernrec_core.data.dataset import Dataset, stratified_sample
from kernrec_plugins.grouping.disagreement import Disagreement

_PROBES, _NEIGHBOURS, _MOST_CELLS, _MOST_COLUMNS = 200, 24, 2**21, 50
# In fewer dimensions, rows lie close together or in a line by chance.
_FEWEST_COLUMNS, _FEWEST_VALUES = 4, 20
_GAP, _STRAIGHT = 4, 1e-5  # a ratio of distances, and 1 + the cosine of the angle
_LEAST_SHARE, _FEWEST_COPIES, _MOST_DISAGREEMENT = 0.25, 10, 0.1


def near_copies_warning(data: Dataset) -> str | None:
    """None if such rows are few, if groups keep them together, or if they do not share their targets."""
    if not isinstance(data.values, np.ndarray) or len(data.y) < 2 * _NEIGHBOURS:
        return None
    thinned = np.sort(data.values[:: len(data.y) // 1000 + 1], axis=0)
    distinct = (thinned[1:] > thinned[:-1]).sum(axis=0)
    measured = np.flatnonzero((distinct >= _FEWEST_VALUES) & (data.levels == 0))
    if len(measured) < _FEWEST_COLUMNS:
        return None
    measured = measured[:: len(measured) // _MOST_COLUMNS + 1]
    data = data.sample(_MOST_CELLS // len(measured))
    X = data.values[:, measured] / np.nanmax(abs(thinned[:, measured]), axis=0)
    X = np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0).clip(min=1e-12))
    probes = stratified_sample(data.y, _PROBES, 0, _PROBES // 5)
    twins, squares = np.full(len(probes), -1), (X**2).sum(axis=1)
    for k, row in enumerate(probes):
        near = np.argpartition(squares - 2 * (X @ X[row]), _NEIGHBOURS)[: _NEIGHBOURS + 1]
        twins[k] = _twin(X[near] - X[row], near)
    if data.groups is not None:
        twins[data.groups[twins] == data.groups[probes]] = -1
    has_twin, y = twins >= 0, data.y[probes]
    shares = np.bincount(y, has_twin) / np.bincount(y).clip(min=1)
    counted, targets = has_twin & (shares[y] >= _LEAST_SHARE), Disagreement(data)
    rows, disagreement = probes[counted], targets.between(probes[counted], twins[counted]).sum()
    if len(rows) < _FEWEST_COPIES or disagreement > _MOST_DISAGREEMENT * targets.by_chance[rows].sum():
        return None
    return (
        f"About {shares @ data.class_counts / len(data.y):.0%} of the rows are near copies of others, as "
        "oversampling or repeated measurements leave them. A score is too high if a row is tested with its "
        "near copy in training. Use the original rows and a class weight, or name each row's origin with "
        "--group (in Python, groups=)."
    )


def _twin(steps: np.ndarray, near: np.ndarray) -> int:
    """The neighbour that a row seems to be made from, given the `steps` to each; -1 if none."""
    # Exact copies are another matter, and a step in a column or two is no sign of noise.
    usable = np.count_nonzero(steps, axis=1) >= _FEWEST_COLUMNS
    lengths = np.linalg.norm(steps[usable], axis=1)
    order = np.argsort(lengths)
    if len(order) < _NEIGHBOURS / 2:
        return -1
    near, lengths = near[usable][order], lengths[order]
    if (lengths[1:] > _GAP * lengths[:-1]).any():
        return int(near[0])
    directions = steps[usable][order] / lengths[:, None]
    is_between = (directions @ directions.T < _STRAIGHT - 1).any(axis=1)
    # If nearly all neighbours lie on one line, the columns are functions of each other.
    return int(near[is_between.argmax()]) if 0 < is_between.mean() < 0.75 else -1
