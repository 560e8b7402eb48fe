"""A model as one ONNX file, which predicts without kernrec."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.export.step import write_onnx
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_steps() -> Components:
    return {"export": f"{__name__}.step:Export"}


@hookimpl
def kernrec_commands() -> Components:
    return {"export": f"{__name__}.command:export"}
