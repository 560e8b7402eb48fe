"""The `predict` command."""

from typing import Annotated

from typer import Argument, Context, Option

from kernrec_core.cli.options import AsJson, ReportPath, run_step
from kernrec_plugins.tables import TablePath, data_of, reads_table


@reads_table
def predict(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A model that `kernrec fit` saved.")],
    path: TablePath,
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="FILE", help="Write the labels to this CSV or xlsx file."),
    ] = None,
    probabilities: Annotated[bool, Option("--probabilities", help="Add each class's probability.")] = False,
    id: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to copy into the output. Repeat for more.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(metavar="CLASS=P", help="Give a row this class if its probability is at least P."),
    ] = None,
    zero_based: Annotated[
        bool | None,
        Option("--zero-based/--one-based", help="How a LIBSVM file numbers its columns.", show_default=False),
    ] = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Label new rows with a saved model, and assess it if they have labels."""
    settings = {
        "model": model,
        "output": output,
        "probabilities": probabilities,
        "report": report,
        "id": id,
        "threshold": threshold,
        "zero_based": zero_based,
    }
    run_step(context, "predict", settings, as_json, data=data_of(context, path))
