"""List the installed components, and run the contract checks on them."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_commands() -> Components:
    return {"plugins": f"{__name__}.command:plugins"}
