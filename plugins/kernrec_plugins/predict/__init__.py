"""The command that labels new rows with a saved model."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {"predict": f"{__name__}.step:Predict"}


@hookimpl
def kernrec_commands() -> Components:
    return {"predict": f"{__name__}.command:predict"}
