"""The `fetch` command."""

from typing import Annotated

from typer import Argument, Context

from kernrec_core.cli.options import AsJson, flag, run_step


def fetch(
    context: Context,
    collection: Annotated[
        str, Argument(metavar="COLLECTION", help="'paper' (Zhang and Song's) or 'multilabel' (Mulan's).")
    ],
    folder: Annotated[str, Argument(metavar="DIR", help="Where to put the files and their manifest.")],
    mirror: str | None = flag("Takes the place of https://raw.githubusercontent.com.", "URL"),
    as_json: AsJson = False,
) -> None:
    """Download the data sets of the papers."""
    run_step(context, "fetch")
