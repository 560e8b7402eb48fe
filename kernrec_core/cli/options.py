"""What the author of a command works with. Every `--help` imports this, so it imports little."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple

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


class Unparsed(NamedTuple):
    """The values of a repeatable flag, which together are a YAML list without its brackets."""

    parts: list[str] | None


def run_step(context: Context, step: str, settings: Mapping[str, Any], as_json: bool, **recipe: Any) -> None:
    """Run a recipe of one step, whose top-level keys are `recipe`. None leaves a key at its default.

    So defaults and checks live with the step. An error names the flag whose parameter has the key's name.
    """
    from kernrec_core.cli.running import run_steps
    from kernrec_core.cli.screen import screen_for
    from kernrec_core.recipes.runner import Draft
    from kernrec_core.recipes.yaml_reader import parse_yaml

    flags = {str(p.name): max(p.opts, key=len) for p in context.command.params if p.opts[0].startswith("-")}

    def given(keys: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for key, value in keys.items():
            if isinstance(value, Unparsed):
                value = parse_yaml(f"[{', '.join(value.parts)}]", flags[key])[0] if value.parts else None
            if value is not None:
                yield key, value

    with screen_for(as_json) as screen:
        content = {**dict(given(recipe)), "steps": [{step: dict(given(settings))}]}
        (result,) = run_steps(Draft(content, flags=flags), screen)
        del result["step"]
        screen.answer(result)
