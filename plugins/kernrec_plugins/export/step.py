"""The `export` step."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from kernrec_core.errors import InputError
from kernrec_core.files import replacing
from kernrec_core.recipes.fields import OutputFile, RecipePath
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid

if TYPE_CHECKING:
    from kernrec_plugins.models import Model

_MOST_LISTED = 40


class Export(Step):
    """Write a saved model as an ONNX file, after checking in onnxruntime that it gives the same answers."""

    needs_data = False
    writes = ("output",)

    model: RecipePath
    """A model that `fit` saved."""
    output: OutputFile
    """The ONNX file to write."""
    double: bool = False
    """Take every number as float64. Default: float32, except in columns that need more digits."""

    def check(self, run: Run) -> None:
        _require_onnx()

    def plan(self, run: Run) -> list[str]:
        return [f"Export {self.model} to {self.output}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.models import all_classes, load_model

        model, record = load_model(self.model)
        found = write_onnx(self.output, model, all_classes(model, record), self.double)
        rows = [list(entry.values()) for entry in found["inputs"]]
        view: list[Any] = [
            *([grid(["input", "type", "holds"], rows)] if len(rows) <= _MOST_LISTED else []),
            f"On {found['checked_rows']} trial rows, onnxruntime's answers were within "
            f"{found['largest_difference']:.1g} of the model's.",
            f"Wrote {self.output}, with {counted(len(rows), 'input')}. "
            f"It gives {' and '.join(found['outputs'])}.",
        ]
        return Outcome(found | {"output": self.output}, view)


def write_onnx(path: str | os.PathLike[str], model: "Model", classes: Any, double: bool) -> dict[str, Any]:
    """Write the file, and say what it takes and gives. `classes` may have some that the model never saw."""
    _require_onnx()
    from kernrec_plugins.export.checking import checked_file

    content, found = checked_file(model, classes, double)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return found


def _require_onnx() -> None:
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise InputError("Exporting needs onnx and onnxruntime. Run: pip install onnx onnxruntime")
