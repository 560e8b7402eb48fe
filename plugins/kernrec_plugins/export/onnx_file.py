"""The whole graph, from a table's columns to the answers."""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, helper

from kernrec_core.errors import InputError, listed
from kernrec_plugins.export.inputs import GraphInput, member_values, traced_values
from kernrec_plugins.export.members import TracedModel
from kernrec_plugins.export.tracing import Graph, Traced, by_block
from kernrec_plugins.models import Model
from kernrec_plugins.preprocessing import origins_of

# The oldest that have what is needed, so that old runtimes read the file too.
_OPERATOR_SETS, _IR_VERSION = {"": 18, "ai.onnx.ml": 2}, 8


def onnx_model(model: Model, classes: np.ndarray, inputs: list[GraphInput]) -> ModelProto:
    """It has a probability for each of `classes`, which include the model's."""
    columns, graph = model.columns, Graph([each.name for each in inputs])
    if texts := [columns.names[text.column] for text in getattr(columns, "texts", ())]:
        raise InputError(
            f"The model reads the words in {listed(texts)}, and ONNX has no standard operator that finds "
            "words. Fit it again with --drop or --categorical for those columns; in Python, with text=[]."
        )
    given = [Traced(graph, each.name, np.zeros((1, each.width), each.dtype)) for each in inputs]
    is_rounded = np.array([each.dtype is np.float32 for each in inputs])
    traced = TracedModel(model, is_rounded if columns.sparse else is_rounded[origins_of(columns)])
    with np.errstate(all="ignore"):
        found: Any = by_block(
            lambda rows: traced.predictions(member_values(columns, rows)), traced_values(columns, given)
        )
    labels = _labels_of(classes)
    if not len(classes):
        outputs = {"prediction": found[:, 0]}
    else:
        if len(classes) > len(model.classes):
            found = found @ (model.classes[:, None] == classes).astype(float)
        outputs = {"label": graph.constant(labels)[found.argmax(axis=1)], "probabilities": found}
    for name, result in outputs.items():
        graph.nodes.append(helper.make_node("Identity", [result.name], [name]))
    declared = [x.declared(each.holds, "rows") for x, each in zip(given, inputs, strict=True)]
    results = [Traced(graph, name, x.example).declared(rows="rows") for name, x in outputs.items()]
    made = helper.make_model(
        graph.finished(declared, results),
        opset_imports=[helper.make_opsetid(*pair) for pair in _OPERATOR_SETS.items()],
        ir_version=_IR_VERSION,
        producer_name="kernrec",
    )
    helper.set_model_props(made, {"classes": json.dumps(labels.tolist())} if len(classes) else {})
    return made


def _labels_of(classes: np.ndarray) -> np.ndarray:
    """Classes that are no numbers become text."""
    plain = np.array(classes.tolist())
    kind = "U" if classes.dtype.kind in "Mm" else plain.dtype.kind
    dtype = {"b": bool, "i": np.int64, "f": np.float64}.get(kind)
    return plain.astype(dtype) if dtype else np.array(list(map(str, classes)), object)
