"""The command line's frame: `run`, and a place for the commands that plugins offer."""

from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from kernrec_core.cli.options import AsJson
from kernrec_core.discovery import Offer, cause, discover

_PLAIN: dict[str, Any] = {"add_completion": False, "rich_markup_mode": None}


class _WithPlugins(TyperGroup):
    """Imports a plugin's command only when it is wanted."""

    @cached_property
    def _offers(self) -> dict[str, list[Offer]]:
        return discover().offers["commands"]

    def list_commands(self, ctx: Any) -> list[str]:
        self.get_command(ctx, "")  # mounts all that work
        return [name for name in dict.fromkeys([*self._offers, *self.commands]) if name in self.commands]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.commands:
            offers = self._offers
            # All are mounted for an unknown name, so that typer can suggest the nearest.
            for name in [cmd_name] if cmd_name in offers else offers.keys() - self.commands.keys():
                self._mount(name, offers[name][0])
        return self.commands.get(cmd_name)

    def _mount(self, name: str, offer: Offer) -> None:
        try:
            single = typer.Typer(**_PLAIN)
            single.command()(resolve_name(offer.target) if isinstance(offer.target, str) else offer.target)
            command = typer.main.get_command(single)
        except Exception as error:
            typer.echo(f"Warning: The command {name} of {offer.package} failed: {cause(error)}", err=True)
            return
        command.name = name
        self.add_command(command)


app = typer.Typer(
    cls=_WithPlugins,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    **_PLAIN,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"kernrec {version('kernrec')}")
        raise typer.Exit


@app.callback()
def kernrec(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find the SVM kernels that suit a table, and get the fitted model."""


@app.command()
def run(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="A YAML file.")],
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="A folder of data sets with a manifest.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where results are kept, and resumed from.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the recipe and show the work, doing none.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Do whatever a recipe describes."""
    from kernrec_core.cli.running import run_file

    run_file(recipe, data_dir, out, dry_run, as_json)
