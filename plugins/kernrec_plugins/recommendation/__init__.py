"""Forecast the applicable kernels from a table's meta-features."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.recommendation.pipeline import Pipeline, never_empty, scaling_of
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_steps() -> Components:
    return {"recommend": f"{__name__}.step:Recommend"}


@hookimpl
def kernrec_commands() -> Components:
    return {"recommend": f"{__name__}.command:recommend"}
