"""The `fit` command."""

from typing import Annotated, Any

from typer import Context, Option

from kernrec_core.cli.options import (
    AsJson,
    Jobs,
    Kernels,
    KnowledgePath,
    ReportPath,
    Seed,
    Unparsed,
    run_step,
)
from kernrec_plugins.tables.command import TablePath, data_of, reads_table


@reads_table
def fit(
    context: Context,
    path: TablePath,
    model: Annotated[str, Option("-o", "--output", metavar="MODEL", help="Where to save the model.")],
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Seconds for the search and the final fit.")
    ] = None,
    scoring: Annotated[
        str | None,
        Option(
            metavar="NAME", help="roc_auc, accuracy or balanced_accuracy. Default: both AUC and accuracy."
        ),
    ] = None,
    class_weight: Annotated[
        str | None, Option(metavar="balanced", help="Give each class the same total weight.")
    ] = None,
    kernels: Kernels = None,
    knowledge: KnowledgePath = None,
    jobs: Jobs = None,
    seed: Seed = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Choose, fit and save an SVM for a table."""
    settings: dict[str, Any] = {
        "model": model,
        "budget": budget,
        "scoring": scoring,
        "class_weight": class_weight,
    }
    settings |= {"kernels": Unparsed(kernels), "knowledge": knowledge, "report": report}
    run_step(context, "fit", settings, as_json, data=data_of(context, path), jobs=jobs, seed=seed)
