"""The `predict` command."""

from typing import Annotated

from typer import Argument, Context, Option

from kernrec_core.cli.options import AsJson, run_step
from kernrec_plugins.tables.command import TablePath, data_of, reads_table


@reads_table
def predict(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A model that `kernrec fit` saved.")],
    path: TablePath,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="CSV", help="Write the labels here.")
    ] = None,
    probabilities: Annotated[bool, Option("--probabilities", help="Add each class's probability.")] = False,
    as_json: AsJson = False,
) -> None:
    """Label new rows with a saved model."""
    settings = {"model": model, "output": output, "probabilities": probabilities}
    run_step(context, "predict", settings, as_json, data=data_of(context, path))
