"""What the author of a command works with. Every `--help` imports this, so it imports little."""

from collections.abc import Mapping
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
    from kernrec_core.cli.running import run_one_step

    flags = {str(p.name): max(p.opts, key=len) for p in context.command.params if p.opts[0].startswith("-")}
    run_one_step(step, settings, recipe, flags, as_json)
