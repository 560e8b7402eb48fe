"""The commands that fit and assess a model, and describe a saved one."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {"fit": f"{__name__}.step:Fit", "describe": f"{__name__}.describe_step:Describe"}


@hookimpl
def kernrec_commands() -> Components:
    return {"fit": f"{__name__}.command:fit", "describe": f"{__name__}.command:describe"}
