"""The `predict` command."""

from typing import Annotated

from typer import Argument, Context

from kernrec_core.cli.options import AsJson, ReportPath, flag, run_step
from kernrec_plugins.tables import TablePath, data_of, reads_table


@reads_table
def predict(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A model that `kernrec fit` saved.")],
    path: TablePath,
    output: str | None = flag("Write the predictions to this CSV or xlsx file.", "FILE", names="-o --output"),
    probabilities: bool = flag("Add each class's probability.", names="--probabilities", default=False),
    id: list[str] | None = flag("A column to copy into the output. Repeat for more.", "COL"),
    threshold: list[str] | None = flag("Give a row this class if its probability is at least P.", "CLASS=P"),
    positive: str | None = flag("The class that precision, recall and a lone P speak of.", "CLASS"),
    interval: float | None = flag("Add bounds that hold this share of true values, such as 0.9.", "LEVEL"),
    zero_based: bool | None = flag(
        "How a LIBSVM file numbers its columns.", names="--zero-based/--one-based"
    ),
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Predict new rows with a saved model, and assess it if they have a target."""
    run_step(context, "predict", data_of(context, path))
