"""Cross-validate kernels on a table, and find the applicable ones."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {"evaluate": f"{__name__}.step:Evaluate"}


@hookimpl
def kernrec_commands() -> Components:
    return {"evaluate": f"{__name__}.command:evaluate"}
