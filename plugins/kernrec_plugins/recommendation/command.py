"""The `recommend` command."""

from typer import Context

from kernrec_core.cli.options import AsJson, Kernels, KnowledgePath, ReportPath, Unparsed, run_step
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
    settings = {
        "beta": beta,
        "kernels": Unparsed(kernels),
        "code": code,
        "knowledge": knowledge,
        "report": report,
    }
    run_step(context, "recommend", settings, as_json, data=data_of(context, path))
