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
        Option("-o", "--output", metavar="FILE", help="Write the predictions to this CSV or xlsx file."),
    ] = None,
    probabilities: Annotated[bool, Option("--probabilities", help="Add each class's probability.")] = False,
    id: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to copy into the output. Repeat for more.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(metavar="CLASS=P", help="Give a row this class if its probability is at least P."),
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that precision, recall and a lone P speak of.")
    ] = None,
    interval: Annotated[
        float | None,
        Option(metavar="LEVEL", help="Add bounds that hold this share of true values, such as 0.9."),
    ] = None,
    zero_based: Annotated[
        bool | None,
        Option("--zero-based/--one-based", help="How a LIBSVM file numbers its columns.", show_default=False),
    ] = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Predict new rows with a saved model, and assess it if they have a target."""
    run_step(context, "predict", data_of(context, path))
