"""The `plugins` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from kernrec_core.cli.options import AsJson, flag


def plugins(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE.py]...", help="Show these files' components instead.")
    ] = None,
    check: bool = flag("Run the contract checks. Exits with 1 on a fault.", names="--check", default=False),
    as_json: AsJson = False,
) -> None:
    """List what is installed, from which package, with parameters."""
    from kernrec_plugins.listing.listing import list_plugins

    list_plugins(files or [], check, as_json)
