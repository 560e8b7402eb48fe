"""The command line's frame: `run`, and a place for the commands that plugins offer."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from kernrec_core.cli.options import AsJson, flag
from kernrec_core.discovery.inventory import discover
from kernrec_core.errors import cause

_PLAIN: dict[str, Any] = {"add_completion": False, "rich_markup_mode": None}


class _WithPlugins(TyperGroup):
    """Imports a plugin's command only when it is wanted."""

    def list_commands(self, ctx: Any) -> list[str]:
        offered = discover().offers["commands"]
        self._mount(offered)
        return [name for name in dict.fromkeys([*offered, *self.commands]) if name in self.commands]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.commands:
            offered = discover().offers["commands"]
            # All are mounted for an unknown name, so that typer can suggest the nearest.
            self._mount([cmd_name] if cmd_name in offered else offered)
        return self.commands.get(cmd_name)

    def _mount(self, names: Iterable[str]) -> None:
        for name in [name for name in names if name not in self.commands]:
            offer, single = discover().offers["commands"][name][0], typer.Typer(**_PLAIN)
            try:
                single.command(name)(offer.load())
                self.add_command(typer.main.get_command(single))
            except Exception as error:
                typer.echo(f"Warning: The command {name} of {offer.package} failed: {cause(error)}", err=True)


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
    data_dir: Path | None = flag("A folder of data sets with a manifest.", "DIR"),
    out: Path | None = flag("Where results are kept, and resumed from.", "DIR"),
    dry_run: bool = flag("Check the recipe and show the work, doing none.", names="--dry-run", default=False),
    as_json: AsJson = False,
) -> None:
    """Do whatever a recipe describes."""
    from kernrec_core.cli.screen import screen_for
    from kernrec_core.recipes.runner import Draft

    with screen_for(as_json) as screen:
        screen.answer({"steps": screen.run(Draft.read(recipe).with_folders(data_dir, out), dry_run)})
