"""A graph's inputs, and the values that it makes of them, as `Columns.values` does.

Numbers arrive as float32, which ONNX's users expect. A model jumps at the edges of its bins and at common
values, so there the graph must know which number a float32 stands for. A column arrives as float64 if
float32 blurs it, or merges values that the model tells apart.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.data.frames import positions_among
from kernrec_plugins.export.tracing import Traced
from kernrec_plugins.models import LearnedMember, Model
from kernrec_plugins.preprocessing import FACTS, date_part_columns

_OUTPUTS = ("label", "probabilities", "prediction")
_SINCE = "days since 1970-01-01 in UTC, with their fraction"
_HELD = {"numeric": "a number", "date": _SINCE, "days": _SINCE, "duration": "days, with their fraction"}
_MOST_BLUR = 1e-4  # of a column's deviation
_SINGLE = np.finfo(np.float32)


@dataclass(frozen=True)
class GraphInput:
    """One column, or all those of a sparse matrix."""

    name: str
    dtype: Any
    holds: str
    width: int = 1


def inputs_of(model: Model, double: bool) -> list[GraphInput]:
    """With `double`, no number is rounded."""
    columns, knots, inputs = model.columns, knot_values(model), []
    if columns.sparse:
        return [GraphInput("X", np.float64 if double else np.float32, "all the columns", columns.n_given)]
    for j, (name, kind) in enumerate(zip(columns.names, columns.kinds, strict=True)):
        while name in (*_OUTPUTS, "") or (name != columns.names[j] and name in columns.names):
            name += "_"
        if kind == "categorical":
            inputs.append(GraphInput(name, object, "a category"))
            continue
        is_single = kind not in _HELD or (kind == "numeric" and _survives(model, j, knots.get(j, [])))
        dtype = np.float32 if is_single and not double else np.float64
        inputs.append(GraphInput(name, dtype, _HELD.get(kind, "a number, which is ignored")))
    return inputs


def ends_of(columns: Columns, j: int) -> np.ndarray:
    """A column's least and greatest training value, if they are known."""
    if columns.ranges is None:
        return np.empty(0)
    ends = columns.ranges[[FACTS.index("least"), FACTS.index("most")], j]
    return ends[~np.isnan(ends)]


def knot_values(model: Model) -> dict[int, list[np.ndarray]]:
    """By column, the training values that each rank scaling remembers."""
    encoder, found = model.encoder, defaultdict(list)
    for member in model.members:
        if not isinstance(member, LearnedMember) and (knots := member.scaling.knots) is not None:
            # Decoding rounds, so of the numbers nearby, take one that has exactly the knot for its code.
            near, exact = decoded(encoder, knots), np.full(knots.shape, np.nan)
            neighbours = [near + k * np.spacing(near) for k in (2, -2, 1, -1, 0)]
            for values in (*neighbours, as_written(near), 0 * near):
                codes = (values.T / encoder.magnitude - encoder.mean) / encoder.deviation
                exact = np.where(knots == codes.T, values, exact)
            for j, values in zip(encoder.numeric.tolist(), exact, strict=True):
                found[j].append(values[~np.isnan(values)])
    return found


def decoded(encoder: Encoder, numbers: np.ndarray) -> np.ndarray:
    """Encoded numbers, (numeric columns, any), in their columns' own units."""
    return ((numbers.T * encoder.deviation + encoder.mean) * encoder.magnitude).T


def rounding_error(values: np.ndarray) -> np.ndarray:
    """The most by which float32 can miss them."""
    return np.ldexp(1.0001, np.frexp(values)[1] - _SINGLE.nmant - 2) * (values != 0)


def as_written(values: np.ndarray) -> np.ndarray:
    """The shortest decimals that have the same float32, which are most likely what it stands for."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(str).astype(float)


def as_meant(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """What their float32 stand for in a column: themselves, if its edges show that training had float32."""
    was_single = len(edges) and np.mean(np.frexp(edges)[0] * 2.0**32 % 1 == 0) > 0.9
    return values.astype(np.float32).astype(float) if was_single else as_written(values)


def rounded_edges(edges: np.ndarray) -> np.ndarray:
    """Edges that put a float32 into the bin of the number that it stands for."""
    rounded, is_above = edges.astype(np.float32), as_meant(edges, edges) > edges
    return np.where(is_above, np.nextafter(rounded, -_SINGLE.max), rounded).astype(float)


def edges_of(model: Model, j: int) -> list[np.ndarray]:
    """Those of a column's bins, in each member that has some."""
    learned = (member.model for member in model.members if isinstance(member, LearnedMember))
    return [edges for each in learned if (edges := each.bins.edges[j]) is not None and len(edges)]


def _survives(model: Model, j: int, knots: list[np.ndarray]) -> bool:
    """Whether float32 keeps what the model sees in a numeric column."""
    encoder, ends = model.encoder, ends_of(model.columns, j)
    if j not in encoder.numeric:
        return True
    k = np.searchsorted(encoder.numeric, j)
    median, deviation = encoder.median[k] * encoder.magnitude[k], encoder.deviation[k] * encoder.magnitude[k]
    largest = np.abs(np.concatenate([ends, [median, deviation], *knots])).max()
    if not _SINGLE.tiny / _SINGLE.eps < largest < _SINGLE.max * _SINGLE.eps:
        return False
    binned = [_between(edges, ends) for edges in edges_of(model, j)]
    ascending = [*binned, *(np.unique(values[values != median]) for values in knots)]
    if len(ends) and largest < 2**24 and not any((values % 1).any() for values in [ends, *ascending]):
        return True  # whole numbers are exact
    is_merged = any((np.diff(values) < 4 * rounding_error(values[1:])).any() for values in ascending)
    is_blurred = rounding_error(largest) > _MOST_BLUR * deviation
    are_bins_safe = all(map(_is_short, binned, edges_of(model, j)))
    has_ties = any(_has_doubtful_ties(values, median) for values in knots)
    return are_bins_safe and not (is_merged or is_blurred or has_ties)


def _between(edges: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The values that edges lie halfway between. Each gives the next; if the first is unknown, the edges."""
    if not len(ends):
        return edges
    signs = (-1.0) ** np.arange(len(edges))
    values = np.append(ends[0], signs * (np.cumsum(2 * signs * edges) - ends[0]))
    return values if abs(values[-1] - ends[1]) < 1e-12 * np.abs(ends).max() else edges


def _is_short(values: np.ndarray, edges: np.ndarray) -> bool:
    """Whether float32 names these values. One with more digits may be rounded past an edge."""
    meant = as_meant(values, edges)
    if len(values) == len(edges):
        return np.allclose(meant, edges, rtol=1e-12, atol=0)
    meant[abs(meant) < 1e-12 * abs(meant).max()] = 0
    return np.array_equal(meant[:-1] / 2 + meant[1:] / 2, edges)


def _has_doubtful_ties(knots: np.ndarray, median: float) -> bool:
    """Whether a computed number may miss a common one by its last digit, and so get another rank."""
    is_long = (knots != as_written(knots)) & (knots != knots.astype(np.float32))
    common = knots[1:][(np.diff(knots) == 0) & (knots[1:] != 0)]
    # The median fills the gaps, and may be the mean of two decimals.
    is_noisy = median in common and 0 < abs(as_written(np.array(median)) - median) < 1e-12 * abs(median)
    return bool(is_noisy or ((common != median).any() and is_long[knots != median].any()))


def traced_values(columns: Columns, given: list[Any]) -> Any:
    """(rows, values), from the traced inputs."""
    if columns.sparse:
        return given[0]
    parts = [
        _category_codes(x, known, columns) if known else _masked(x, columns)
        for x, known in zip(given, columns.categories, strict=True)
    ]
    return np.hstack(parts)


def member_values(columns: Columns, values: Any) -> Any:
    """All the columns that the members see, in float64."""
    values = values.astype(float)
    if columns.sparse:
        rest = np.delete(np.arange(columns.n_given), columns.kept)
        others = values[:, rest] if len(rest) else np.zeros_like(values[:, :1])
        length = np.sqrt(np.where(np.isnan(others), 0, others * others).sum(axis=1, keepdims=True))
        return np.hstack([values[:, np.array(columns.kept)], length])
    parts = date_part_columns(values, getattr(columns, "date_parts", ()))
    return np.hstack([values, *parts])


def _masked(x: Any, columns: Columns) -> Any:
    for code in columns.missing_codes:
        x = np.where(x == code, np.nan, x)
    return x


def _category_codes(x: Traced, known: tuple[str, ...], columns: Columns) -> Traced:
    """ONNX cannot fold case without a locale, so the usual other spellings are listed."""
    cases = (str.lower, str.upper, str.title, str.capitalize, str.strip)
    words = {case(text) for text in known for case in cases}
    numbers = {form for text in known for form in (f"{text}.0", text.removesuffix(".0"), text.lstrip("0"))}
    truths = {"true", "True", "TRUE", "false", "False", "FALSE", "0", "1", "0.0", "1.0"}
    texts = sorted({*known, *words, *numbers, *truths, *columns.missing})
    found = zip(texts, positions_among(texts, known), strict=True)
    codes = {text: np.nan if k < 0 else float(k) for text, k in found if k >= 0 or text in columns.missing}
    table = {"keys_strings": list(codes), "values_floats": list(codes.values()), "default_float": -1.0}
    return x.graph.node("LabelEncoder", [x], np.zeros((1, 1), np.float32), domain="ai.onnx.ml", **table)
