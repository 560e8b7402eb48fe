"""The one description of a sound model: each array's shape and range, and what must agree with what.

Compiled code trusts its arrays, and NumPy would broadcast a short one in silence. So a model from a file is
checked against this once, and nothing later checks it again.
"""

from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.kernel import Kernel
from kernrec_plugins.learned_kernel import (
    Coordinates,
    KernelTerm,
    LearnedModel,
    LinearTerm,
    LogisticLoss,
    Loss,
)
from kernrec_plugins.models.model import LearnedMember, LinearMember, Model, SVMMember
from kernrec_plugins.preprocessing import DATE_PARTS, FACTS, MOST_KNOTS, DerivedColumns, Scaling
from kernrec_plugins.svm import Calibration

_POSITIVE = np.finfo(np.float64).tiny
_KINDS = {"numeric", "categorical", "date", "duration", "days", "text", "empty"}


def check_model(model: Model) -> None:
    """Raise a `ValueError` that names the first part which does not fit the others."""
    labels = model.classes.tolist()
    _require("classes", len(labels) != 1 and labels == sorted(set(labels)))
    _columns(model.columns)
    _encoder(model.encoder, model.columns)
    weights = np.array([member.weight for member in model.members])
    _array("members' weights", weights, (None,), _POSITIVE)
    _require("members' weights", abs(weights.sum() - 1) < 1e-6)
    for member in model.members:
        if isinstance(member, SVMMember):
            _svm(member, model)
        elif isinstance(member, LinearMember):
            _linear(member, model)
        elif isinstance(member, LearnedMember):
            _learned(member.model, model.columns.levels, _loss(member.loss, len(labels)))
    if intervals := model.intervals:
        _require("intervals", not labels and {intervals.low, intervals.high} <= {None, 0})
        [count] = _array("intervals' errors", intervals.errors, (None,), ascending=True)
        _array("intervals' shares", intervals.shares, (count,), 0, 1, ascending=True)
        _learned(intervals.spread, np.append(0, [] if model.columns.sparse else model.columns.levels), 1)
    # The attributes of a plugin's kernel are its own affair, so they are tried out.
    _require("answers", np.isfinite(model.predictions(np.full((1, len(model.columns.levels)), np.nan))).all())


def _columns(columns: Columns) -> None:
    count = len(columns.names)
    _require("columns' names", len(set(columns.names)) == count and {*map(type, columns.names)} == {str})
    _require("columns' kinds", len(columns.kinds) == len(columns.categories) == count)
    _require("columns' kinds", {*columns.kinds} <= _KINDS)
    for kind, known in zip(columns.kinds, columns.categories, strict=True):
        _require("categories", (kind == "categorical") == bool(known))
        _require("categories", not known or list(known) == sorted(set(map(str, known))))
    _indices("columns' places", np.array(columns.kept), (count,), columns.n_given, distinct=True)
    _require("columns' ranges", columns.ranges is None or columns.ranges.shape == (len(FACTS), count))
    if isinstance(columns, DerivedColumns):
        dated = {j for j, kind in enumerate(columns.kinds) if kind in ("date", "days")}
        _require("dates' parts", all(j in dated and part in DATE_PARTS for j, part in columns.date_parts))
        for text in columns.texts:
            _require("text", 0 <= text.column < count)
            _require("text", list(text.terms) == sorted(set(map(str, text.terms))))
            _array("text's idf", text.idf, (len(text.terms),), 1)
            _array("text's coefficients", text.coef, (len(text.terms), None))


def _encoder(encoder: Encoder, columns: Columns) -> None:
    levels = np.append(columns.levels, np.zeros(int(columns.sparse), int))
    shape = _indices("numeric columns", encoder.numeric, (None,), len(levels), distinct=True)
    _require("numeric columns", not levels[encoder.numeric].any())
    _array("encoder's magnitude", encoder.magnitude, shape, _POSITIVE)
    _array("encoder's median", encoder.median, shape)
    _array("encoder's mean", encoder.mean, shape)
    _array("encoder's deviation", encoder.deviation, shape, _POSITIVE)
    _array("encoder's limit", encoder.farthest, (), 1)
    shape = _indices("indicators' columns", encoder.indicator_column, (None,), len(levels))
    _indices("indicators' codes", encoder.indicator_code + 2, shape, levels[encoder.indicator_column] + 2)
    pairs = set(zip(encoder.indicator_column.tolist(), encoder.indicator_code.tolist(), strict=True))
    _require("indicators", len(pairs) == shape[0] and -1 not in encoder.indicator_code)


def _scaling(scaling: Scaling, encoder: Encoder) -> int:
    """It gives the number of columns that come out."""
    width = len(encoder.sources)
    if scaling.knots is not None:
        _array("quantiles", scaling.knots, (len(encoder.numeric), None), ascending=True)
    if scaling.factors is not None:
        _array("columns' factors", scaling.factors, (width,), 0)
    if scaling.directions is not None:
        _array("directions", scaling.directions, (width, None))
    return width


def _svm(member: SVMMember, model: Model) -> None:
    svm, calibration, classes = member.svm, member.calibration, len(model.classes) or 2
    vectors, pairs = svm.support_vectors, classes * (classes - 1) // 2
    _require("support vectors", vectors.shape[1:] == (_scaling(member.scaling, model.encoder),))
    _array("support vectors", vectors.data if model.columns.sparse else vectors.ravel(), (None,))
    if (knots := member.scaling.knots) is not None:  # one for each training row, up to a limit
        _require("quantiles", min(vectors.shape[0], MOST_KNOTS) <= knots.shape[1] <= MOST_KNOTS)
    _starts("classes' support vectors", svm.starts, classes, vectors.shape[0])
    _array("coefficients", svm.coef, (classes - 1, vectors.shape[0]))
    _array("biases", svm.bias, (pairs,))
    _kernel(svm.kernel, vectors.shape[1])
    _require("calibration", isinstance(calibration, Calibration) == bool(len(model.classes)))
    if isinstance(calibration, Calibration):
        _array("calibration's slopes", calibration.slope, (pairs,), _POSITIVE)
        _array("calibration's intercepts", calibration.intercept, (pairs,))
        _array("calibration's power", calibration.power, (), 1)
        if calibration.class_weights is not None:
            _array("class weights", calibration.class_weights, (classes,), _POSITIVE)
    elif calibration.low is not None:
        _array("bounds", [calibration.low, calibration.high], (2,), ascending=True)


def _linear(member: LinearMember, model: Model) -> None:
    scores = _loss(member.loss, len(model.classes))
    _array("coefficients", member.coef, (_scaling(member.scaling, model.encoder), scores))
    _array("intercepts", member.intercept, (scores,))


def _loss(loss: Loss, classes: int) -> int:
    """It gives the number of scores."""
    if isinstance(loss, LogisticLoss):
        _require("classes", loss.classes == classes)
    else:
        _require("classes", not classes)
        _array("target's scale", [loss.scale, 1 + (loss.log_offset or 0)], (2,), _POSITIVE)
        _array("bounds", [loss.low, loss.high], (2,), ascending=True)
    return loss.width


def _learned(model: LearnedModel, levels: np.ndarray, scores: int) -> None:
    bins = model.bins
    _require("bins", len(bins.edges) == len(levels))
    for edges, count, size in zip(bins.edges, levels, bins.sizes, strict=True):
        known = count if edges is None else _array("bins' edges", edges, (None,), ascending=True)[0]
        _require("bins", (edges is None) == bool(count) and size == known + 2)
    _indices("bins of missing values", bins.for_missing, levels.shape, bins.sizes)
    _array("intercepts", model.intercept, (scores,))
    _array("shift", model.shift, (scores,) if np.ndim(model.shift) else ())
    _require("columns' effects", len(model.effects) in (0, len(levels)))
    for effect, size in zip(model.effects, bins.sizes, strict=False):
        _array("columns' effects", effect, (size, scores))
    if model.rare_classes is not None:
        _indices("rare classes", model.rare_classes, (None,), scores, distinct=True)
    if linear := model.linear:
        _array("linear term", linear.coef, (_standardised(linear, len(levels)), scores))
    for term in model.terms:
        _kernel_term(term, levels, bins.sizes, scores)


def _standardised(view: Coordinates | LinearTerm, columns: int) -> int:
    """It gives the number of numeric columns."""
    shape = _indices("coordinates", view.numeric, (None,), columns, distinct=True)
    _array("coordinates' medians", view.median, shape)
    _array("coordinates' deviations", view.deviation, shape, _POSITIVE)
    return shape[0]


def _kernel_term(term: KernelTerm, levels: np.ndarray, sizes: np.ndarray, scores: int) -> None:
    view = term.coordinates
    _indices("coordinates", view.sources, (len(view.tables),), len(levels))
    for source, table in zip(view.sources, view.tables, strict=True):
        _array("coordinates' tables", table, (sizes[source],))
    width = _standardised(view, len(levels)) + len(view.tables)
    if view.linear_map is not None:
        width = _array("linear map", view.linear_map, (width, None))[1]
    cells, points = (_array(name, getattr(term, name), (None, width))[0] for name in ("centres", "points"))
    [count] = _indices("cells' rows", term.support, (None,), points)
    _require("cells' rows", np.bincount(term.support, minlength=points).all())
    _starts("cells", term.starts, cells, count)
    _array("coefficients", term.coef, (count, scores))
    _array("biases", term.bias, (cells, scores))
    _kernel(term.kernel, width)


def _kernel(kernel: Kernel, columns: int) -> None:
    _array("kernel's scale", getattr(kernel, "scale_", 1), (), _POSITIVE)
    # Ours learn only numbers, or one for each column.
    if type(kernel).__module__.startswith("kernrec_plugins."):
        for name in (name for name in vars(kernel) if name.endswith("_")):
            value = getattr(kernel, name)
            _array(f"kernel's {name}", value, (columns,) if np.ndim(value) else ())


def _array(
    name: str,
    value: Any,
    shape: tuple[int | None, ...],
    low: float = -np.inf,
    high: float = np.inf,
    ascending: bool = False,
) -> tuple[int, ...]:
    """Finite numbers in a range. A size of None is free, and the shape that is returned has it."""
    array = np.asarray(value)
    _require(name, array.dtype.kind in "iuf" and array.ndim == len(shape))
    _require(name, all(size in (None, found) for size, found in zip(shape, array.shape, strict=True)))
    if array.size:
        least, most = float(array.min()), float(array.max())
        _require(name, np.isfinite([least, most]).all() and low <= least and most <= high)
    _require(name, not ascending or (array[..., 1:] >= array[..., :-1]).all())
    return array.shape


def _indices(
    name: str, array: np.ndarray, shape: tuple[int | None, ...], end: Any, distinct: bool = False
) -> tuple[int, ...]:
    """Whole numbers from 0 to below `end`. `distinct` ones ascend."""
    found = _array(name, array, shape, 0)
    _require(name, array.dtype.kind in "iu" and (array < end).all())
    _require(name, not distinct or (np.diff(array) > 0).all())
    return found


def _starts(name: str, starts: np.ndarray, parts: int, total: int) -> None:
    """Where each part of a list begins, and where the last one ends."""
    _indices(name, starts, (parts + 1,), total + 1)
    _require(name, (starts[0], starts[-1]) == (0, total) and (np.diff(starts) >= 0).all())


def _require(name: str, holds: Any) -> None:
    if not holds:
        raise ValueError(f"its {name} and its other parts do not fit together")
