"""What the author of a command works with. Every `--help` imports this, so it imports little."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

from typer import Context, Option

AsJson = Annotated[
    bool, Option("--json", help="Print one JSON object, and nothing else, on standard output.")
]
Jobs = Annotated[
    int | None, Option(metavar="N", help="How many cores to use; -2 is all but one. Default: all.")
]
Seed = Annotated[int | None, Option(metavar="N", help="Seeds the folds and samples. Default: 0.")]
Kernels = Annotated[
    list[str] | None,
    Option(metavar="LIST", help="Kernels or presets, as in 'libsvm, laplace'. Default: the paper's eleven."),
]
KnowledgePath = Annotated[
    str | None, Option(metavar="PATH", help="A knowledge base. Default: the shipped one.")
]
ReportPath = Annotated[str | None, Option(metavar="HTML", help="Also write a self-contained report.")]


def flag(help: str, metavar: str | None = None, *, names: str = "", default: bool | None = None) -> Any:
    """The default of a command's parameter. Without `names`, typer spells it after the parameter."""
    return Option(default, *names.split(), metavar=metavar, help=help, show_default=default is not None)


def run_step(
    context: Context, step: str, data: Mapping[str, Any] | None = None, yaml_lists: Collection[str] = ()
) -> None:
    """Run the recipe of one step that a command's parameters stand for. One left at None keeps its default.

    Each parameter is the step's key of the same name, so defaults and checks live with the step, and an
    error names the flag. The exceptions are `as_json`, the recipe's own `jobs` and `seed`, and the keys of
    the recipe's `data`. The values of a flag in `yaml_lists` are together a YAML list without its brackets.
    """
    from kernrec_core.cli.screen import screen_for
    from kernrec_core.recipes.runner import Draft
    from kernrec_core.recipes.yaml_reader import parse_yaml

    flags = {str(p.name): max(p.opts, key=len) for p in context.command.params if p.opts[0].startswith("-")}
    given = {key: value for key, value in context.params.items() if value not in (None, (), [])}
    settings = {key: value for key, value in given.items() if key not in (data or ())}
    recipe: dict[str, Any] = {key: settings.pop(key) for key in ("jobs", "seed") if key in settings}
    if data:
        recipe["data"] = data
    with screen_for(settings.pop("as_json", False)) as screen:
        for key in yaml_lists:
            if key in settings:
                settings[key] = parse_yaml(f"[{', '.join(settings[key])}]", flags[key])[0]
        (result,) = screen.run(Draft({**recipe, "steps": [{step: settings}]}, flags=flags))
        del result["step"]
        screen.answer(result)
