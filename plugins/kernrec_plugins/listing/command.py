"""The `plugins` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kernrec_core.cli.options import AsJson


def plugins(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE.py]...", help="Show these files' components instead.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Run the contract checks. Exits with 1 on a fault.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List what is installed, from which package, with parameters."""
    from kernrec_plugins.listing.listing import list_plugins

    list_plugins(files or [], check, as_json)
