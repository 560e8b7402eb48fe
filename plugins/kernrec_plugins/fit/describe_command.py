"""The `describe` command."""

from typing import Annotated

from typer import Argument, Context

from kernrec_core.cli.options import AsJson, run_step


def describe(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A model that `kernrec fit` saved.")],
    as_json: AsJson = False,
) -> None:
    """Show how good a saved model is, and how it was made."""
    run_step(context, "describe")
