"""Download the data sets of the two papers."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {"fetch": f"{__name__}.step:Fetch"}


@hookimpl
def kernrec_commands() -> Components:
    return {"fetch": f"{__name__}.command:fetch"}
