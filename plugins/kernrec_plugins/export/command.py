"""The `export` command."""

from typing import Annotated

from typer import Argument, Context, Option

from kernrec_core.cli.options import AsJson, flag, run_step


def export(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A model that `kernrec fit` saved.")],
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="The ONNX file to write.")],
    double: bool = flag("Take every number as float64, not float32.", names="--double", default=False),
    as_json: AsJson = False,
) -> None:
    """Write a saved model as an ONNX file, which predicts without kernrec."""
    run_step(context, "export")
