"""No file is written before onnxruntime has given the model's own answers with it."""

from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

from kernrec_core.data.columns import DAYS_ATTRIBUTE
from kernrec_core.errors import InputError
from kernrec_plugins.export.inputs import (
    GraphInput,
    as_meant,
    decoded,
    edges_of,
    ends_of,
    inputs_of,
    knot_values,
)
from kernrec_plugins.export.onnx_file import onnx_model
from kernrec_plugins.models import Model

_ROWS, _MOST_CELLS = 300, 2**22
# Of a probability, or of the predictions' deviation. It is half of what is promised for all rows.
_TOLERANCE = 5e-4
_FILLED = 30  # cells of a sparse row


def checked_file(model: Model, classes: np.ndarray, double: bool) -> tuple[bytes, dict[str, Any]]:
    """The file's content, and a description of it. If float32 changes the answers, it takes float64."""
    inputs = inputs_of(model, double)
    content = onnx_model(model, classes, inputs).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    X, cells = _trial_rows(model, inputs)
    expected = model.predictions(model.columns.values(X, quiet=True))
    feed = {each.name: x.astype(each.dtype) for each, x in zip(inputs, cells, strict=True)}
    found = session.run(None, feed)[-1]
    found = found[:, np.isin(classes, model.classes)] if len(classes) else found[:, None]
    difference = float(np.abs(found - expected).max())
    unit = 1 if len(classes) else expected.std() + 1e-6 * np.abs(expected).max()
    if not difference <= _TOLERANCE * unit:
        if not double:
            return checked_file(model, classes, True)
        raise InputError(
            f"In onnxruntime the model's answers would differ by up to {difference:.2g}, so it was not "
            "exported. Fit it with other kernels or another method, or predict with kernrec."
        )
    types = {np.float32: "float32", np.float64: "float64", object: "string"}
    return content, {
        "inputs": [{"name": each.name, "type": types[each.dtype], "holds": each.holds} for each in inputs],
        "outputs": [output.name for output in session.get_outputs()],
        "checked_rows": len(expected),
        "largest_difference": difference,
    }


def _trial_rows(model: Model, inputs: list[GraphInput]) -> tuple[Any, list[np.ndarray]]:
    """A model keeps no rows, so these are made up of what it remembers: as a table, and for each input."""
    columns, encoder, random = model.columns, model.encoder, np.random.default_rng(0)
    rows = int(np.clip(_MOST_CELLS // columns.n_given, 8, _ROWS))
    shape = len(encoder.numeric), rows
    if columns.sparse:
        X, is_own = np.zeros((rows, columns.n_given)), encoder.numeric < len(columns.kept)
        numbers = decoded(encoder, random.random(shape) * (random.random(shape) < _FILLED / shape[0]))
        X[:, np.array(columns.kept)[encoder.numeric[is_own]]] = numbers[is_own].T
        return X, [X]
    usual = dict(zip(encoder.numeric, decoded(encoder, random.normal(size=shape)), strict=True))
    knots, cells = knot_values(model), []
    for j, each in enumerate(inputs):
        if known := columns.categories[j]:
            x = random.choice(np.array([*known, "", f"not {max(known, key=len)}"], object), rows)
        else:
            x, edges = usual.get(j, np.zeros(rows)), np.concatenate([[], *edges_of(model, j)])
            if each.dtype is np.float32:
                x, edges = as_meant(x, edges), as_meant(edges, edges)
            x = x.clip(*ends) if len(ends := ends_of(columns, j)) else x
            special = [(0.05, edges), (0.03, np.array([np.nan]))]
            for share, others in [(0.5, own) for own in knots.get(j, [])] + special:
                if len(others):
                    x = np.where(random.random(rows) < share, random.choice(others, rows), x)
        cells.append(x)
    frame = pd.DataFrame(dict(zip(columns.names, cells, strict=True)))
    frame.attrs[DAYS_ATTRIBUTE] = columns.names
    return frame, [x[:, None] for x in cells]
