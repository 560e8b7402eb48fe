"""The `evaluate` command."""

from typing import Annotated

from typer import Context, Option

from kernrec_core.cli.options import AsJson, Jobs, Kernels, ReportPath, Seed, flag, run_step
from kernrec_plugins.tables import TablePath, data_of, reads_table

Beta = Annotated[
    float | None,
    Option(metavar="B", help="The share of AUC worth giving up for ten times the speed. Default: 0.01."),
]
Code = Annotated[
    str | None,
    Option(metavar="LANGUAGE", help="Also print code for the first kernel: sklearn, libsvm or r."),
]


@reads_table
def evaluate(
    context: Context,
    path: TablePath,
    beta: Beta = None,
    repeats: int | None = flag("Repeats of the cross-validation. Default: 10.", "R"),
    folds: int | None = flag("Folds in each repeat. Default: 10.", "F"),
    kernels: Kernels = None,
    C: list[str] | None = flag("Values of C, as in '0.1, 1, 10'. Default: 1.", "LIST", names="--C"),
    widths: list[str] | None = flag("Factors on each kernel's width. Default: 1.", "LIST"),
    epsilon: float | None = flag(
        "A regression's tolerated error, in deviations of the target. Default: 0.1.", "E"
    ),
    scaling: str | None = flag("Of the columns, such as rank or none. Default: standard.", "NAME"),
    jobs: Jobs = None,
    seed: Seed = None,
    code: Code = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate kernels on a table, and name those that do best."""
    run_step(context, "evaluate", data_of(context, path), yaml_lists=["kernels", "C", "widths"])
