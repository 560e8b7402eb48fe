"""The `recommend` command."""

from typer import Context

from kernrec_core.cli.options import AsJson, Kernels, KnowledgePath, ReportPath, run_step
from kernrec_plugins.evaluation import Beta, Code
from kernrec_plugins.tables import TablePath, data_of, reads_table


@reads_table
def recommend(
    context: Context,
    path: TablePath,
    beta: Beta = None,
    kernels: Kernels = None,
    code: Code = None,
    knowledge: KnowledgePath = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Name the kernels likely to suit a table, training no SVM."""
    run_step(context, "recommend", data_of(context, path), yaml_lists=["kernels"])
