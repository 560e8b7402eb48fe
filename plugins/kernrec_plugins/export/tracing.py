"""Turn NumPy code into ONNX nodes, by running it on arrays that record what is done to them."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import count
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from kernrec_core.errors import InputError

_BLOCK_CELLS, _MOST_BLOCK_ROWS = 2**17, 256
_MOST_BYTES = 2_000_000_000


class Graph:
    """The nodes so far. No name that it makes up starts like one of `taken`."""

    def __init__(self, taken: Sequence[str]) -> None:
        prefix = "~" * (1 + max(len(name) - len(name.lstrip("~")) for name in taken))
        self.names = (f"{prefix}{number}" for number in count())
        self.nodes: list[NodeProto] = []
        self.constants: dict[bytes, TensorProto] = {}
        self.widest = 1  # the most values that a node has given for one row
        self.bytes = 0

    def constant(self, value: Any, dtype: Any = None) -> "Traced":
        """An array that is stored in the file. What is traced already is only converted."""
        if isinstance(value, Traced):
            return value if dtype is None else value.astype(dtype)
        if self.bytes + (value := np.asarray(value, dtype)).nbytes > _MOST_BYTES:
            raise InputError(
                "The model is over the 2 GB that an ONNX file holds. Fit it on fewer rows or columns."
            )
        # Equal constants share a name, by which a runtime sees what the members compute in common.
        tensor = numpy_helper.from_array(value)
        if (key := sha256(tensor.SerializeToString()).digest()) not in self.constants:
            tensor.name, self.constants[key] = next(self.names), tensor
            self.bytes += value.nbytes
        return Traced(self, self.constants[key].name, value)

    def node(self, operator: str, inputs: Sequence[Any], example: Any, **attributes: Any) -> "Traced":
        """The result of an ONNX operator, of which `example` has the type and the shape."""
        names, result = [self.constant(x).name for x in inputs], Traced(self, next(self.names), example)
        self.nodes.append(helper.make_node(operator, names, [result.name], result.name, **attributes))
        self.widest = max(self.widest, result.example.size)
        return result

    def finished(self, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]) -> GraphProto:
        return helper.make_graph(self.nodes, "kernrec", inputs, outputs, list(self.constants.values()))

    def body(self, function: Callable[["Traced"], "Traced"], X: "Traced") -> tuple[GraphProto, np.ndarray]:
        """A function of some rows like X's as a graph of its own, and an example of its result."""
        outer, self.nodes, self.constants = (self.nodes, self.constants), [], {}
        given = (rows := Traced(self, next(self.names), X.example)).declared()
        result = function(rows).copy()
        body = self.finished([given], [result.declared()])
        self.nodes, self.constants = outer
        return body, result.example


class Traced(NDArrayOperatorsMixin):
    """A value in a graph. `example` is what it would be for a table of one row."""

    def __init__(self, graph: Graph, name: str, example: Any) -> None:
        self.graph, self.name, self.example = graph, name, np.asarray(example)
        self.dtype, self.shape, self.ndim = self.example.dtype, self.example.shape, self.example.ndim

    def declared(self, meaning: str = "", rows: str | None = None) -> ValueInfoProto:
        """As an input or an output, with any number of rows."""
        kind = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(self.name, kind, [rows, *self.shape[1:]], meaning)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, where: Any = None
    ) -> "Traced":
        if method != "__call__" or ufunc not in _OPERATORS:
            raise TypeError(f"numpy.{ufunc.__name__} has no counterpart")
        examples = list(map(_example, inputs))
        example, operator = ufunc(*examples), _OPERATORS[ufunc]
        dtype = np.result_type(*examples) if example.dtype == bool else example.dtype
        given = [self.graph.constant(x, dtype) for x in inputs]
        result = self.graph.node(operator, given, example) if isinstance(operator, str) else operator(*given)
        result = result if where is None else _where(where, result, out[0])
        if out and isinstance(out[0], Traced):
            vars(out[0]).update(vars(result.astype(out[0].dtype)))
            return out[0]
        return result  # an ordinary array cannot take it in, but `+=` binds its name to this

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> "Traced":
        if function not in _FUNCTIONS:
            raise TypeError(f"numpy.{function.__name__} has no counterpart")
        return _FUNCTIONS[function](*args, **options)

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError("it needs the values themselves")

    def __bool__(self) -> bool:
        raise TypeError("it branches on the values")

    def __len__(self) -> int:
        return len(self.example)

    def __getitem__(self, key: Any) -> "Traced":
        """Several arrays of indices apply one after the other, not in pairs."""
        result, axis, node = self, 0, self.graph.node
        for part in key if isinstance(key, tuple) else (key,):
            example = result.example[(*[slice(None)] * axis, _example(part))]
            if part is None:
                result = node("Unsqueeze", [result, [axis]], example)
            elif not isinstance(part, slice):
                part = np.flatnonzero(part) if getattr(part, "dtype", None) == np.bool_ else part
                result = node("Gather", [result, self.graph.constant(part, np.int64)], example, axis=axis)
            elif part != slice(None):
                start, stop, step = part.indices(result.shape[axis])
                result = node("Slice", [result, [start], [stop], [axis], [step]], example)
            axis += 1 if part is None or isinstance(part, slice) else np.ndim(_example(part))
        return result

    @property
    def T(self) -> "Traced":
        return self.graph.node("Transpose", [self], self.example.T)

    def copy(self) -> "Traced":
        return self.graph.node("Identity", [self], self.example)

    def astype(self, dtype: Any, copy: bool = True) -> "Traced":
        if self.dtype == dtype:
            return Traced(self.graph, self.name, self.example)
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.graph.node("Cast", [self], self.example.astype(dtype), to=to)

    def clip(self, min: Any = None, max: Any = None) -> Any:
        raised: Any = self if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def sum(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("Sum", axis, keepdims)

    def prod(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("Prod", axis, keepdims)

    def max(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("Max", axis, keepdims)

    def mean(self, axis: int, keepdims: bool = False) -> "Traced":
        return self._reduced("Mean", axis, keepdims)

    def argmax(self, axis: int) -> "Traced":
        return self.graph.node("ArgMax", [self], self.example.argmax(axis), axis=axis, keepdims=0)

    def _reduced(self, how: str, axis: int, keepdims: bool) -> "Traced":
        example = getattr(self.example, how.lower())(axis, keepdims=keepdims)
        inputs = [self.astype(example.dtype), [axis]]
        return self.graph.node(f"Reduce{how}", inputs, example, keepdims=int(keepdims))


def by_row(function: Callable[[Traced], Traced], X: Traced) -> Traced:
    """A function of one row, of shape (1, columns), for each row in turn."""
    widest, (body, example) = X.graph.widest, X.graph.body(function, X)
    X.graph.widest = widest
    return X.graph.node("Scan", [X[:, None]], example[None], body=body, num_scan_inputs=1)[:, 0]


def by_block(function: Callable[[Traced], Traced], X: Traced) -> Traced:
    """A function of rows, for so few at a time that its memory does not depend on their number."""
    node, (body, example) = X.graph.node, X.graph.body(function, X)
    rows: Any = node("Shape", [X], [1], end=1)
    most = np.clip(_BLOCK_CELLS // X.graph.widest, 1, _MOST_BLOCK_ROWS)
    height = rows.clip(1, most)
    spare = node("Mod", [-rows, height], [0]) + (rows == 0)  # a Scan needs at least one block
    padded = node("Pad", [X, np.concatenate([[0, 0], spare, [0]])], X.example)
    blocks = node("Reshape", [padded, np.concatenate([[-1], height, X.shape[1:]])], X.example[None])
    results = node("Scan", [blocks], example[None], body=body, num_scan_inputs=1)
    return node("Slice", [node("Flatten", [results], example, axis=2), [0], rows], example)


def _example(value: Any) -> Any:
    return value.example if isinstance(value, Traced) else value


def _graph_of(values: Sequence[Any]) -> Graph:
    return next(value.graph for value in values if isinstance(value, Traced))


def _where(*given: Any) -> Traced:
    graph, example = _graph_of(given), np.where(*map(_example, given))
    inputs = [graph.constant(given[0], bool), *(graph.constant(x, example.dtype) for x in given[1:])]
    return graph.node("Where", inputs, example)


def _concatenate(parts: Sequence[Any], axis: int = 0) -> Traced:
    graph, example = _graph_of(parts), np.concatenate(list(map(_example, parts)), axis)
    return graph.node("Concat", [graph.constant(part, example.dtype) for part in parts], example, axis=axis)


def _einsum(equation: str, *given: Any) -> Traced:
    graph, example = _graph_of(given), np.einsum(equation, *map(_example, given))
    return graph.node("Einsum", [graph.constant(x, example.dtype) for x in given], example, equation=equation)


def _arccos(x: Any) -> Any:
    """onnxruntime has it only in float32. The sine of that result's error is as good as the error."""
    rough: Any = x.graph.node("Acos", [x.astype(np.float32)], np.zeros(x.shape, np.float32)).astype(x.dtype)
    return rough + np.sqrt(1 - x * x) * np.cos(rough) - x * np.sin(rough)


_NAMED_ALIKE = "Abs Add Ceil Equal Exp Floor Greater IsNaN Less Log MatMul Sign Sin Sqrt Tanh"
_OPERATORS: dict[np.ufunc, Any] = {
    **{getattr(np, name.lower()): name for name in _NAMED_ALIKE.split()},
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.negative: "Neg",
    np.power: "Pow",
    np.maximum: "Max",
    np.minimum: "Min",
    np.rint: "Round",
    np.less_equal: "LessOrEqual",
    np.greater_equal: "GreaterOrEqual",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
    np.invert: "Not",
    # ONNX lacks these, or onnxruntime lacks them in float64.
    np.not_equal: lambda x, y: ~(x == y),
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.remainder: lambda x, y: x - np.floor(x / y) * y,
    np.log1p: lambda x: np.log(1 + x),
    np.expm1: lambda x: np.exp(x) - 1,
    np.cos: lambda x: np.sin(x + np.pi / 2),
    np.tan: lambda x: np.sin(x) / np.cos(x),
    np.arccos: _arccos,
    np.arcsinh: lambda x: np.sign(x) * np.log(abs(x) + np.sqrt(x * x + 1)),
}
_FUNCTIONS: dict[Any, Any] = {
    np.where: _where,
    np.concatenate: _concatenate,
    np.hstack: lambda parts: _concatenate(parts, 1),
    np.einsum: _einsum,
    np.dot: np.matmul,
    np.ones_like: lambda x: _where(False, x, 1),
    np.zeros_like: lambda x: _where(False, x, 0),
    **{getattr(np, name): getattr(Traced, name) for name in ("clip", "sum", "prod", "max", "mean")},
}
