"""Forecast the applicable kernels from a table's meta-features."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {"recommend": f"{__name__}.step:Recommend"}


@hookimpl
def kernrec_commands() -> Components:
    return {"recommend": f"{__name__}.command:recommend"}
