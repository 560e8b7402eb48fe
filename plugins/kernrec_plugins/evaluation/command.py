"""The `evaluate` command."""

from typing import Annotated

from typer import Context, Option

from kernrec_core.cli.options import AsJson, Jobs, Kernels, ReportPath, Seed, run_step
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
    repeats: Annotated[
        int | None, Option(metavar="R", help="Repeats of the cross-validation. Default: 10.")
    ] = None,
    folds: Annotated[int | None, Option(metavar="F", help="Folds in each repeat. Default: 10.")] = None,
    kernels: Kernels = None,
    C: Annotated[
        list[str] | None, Option("--C", metavar="LIST", help="Values of C, as in '0.1, 1, 10'. Default: 1.")
    ] = None,
    widths: Annotated[
        list[str] | None, Option(metavar="LIST", help="Factors on each kernel's width. Default: 1.")
    ] = None,
    epsilon: Annotated[
        float | None,
        Option(
            metavar="E", help="A regression's tolerated error, in deviations of the target. Default: 0.1."
        ),
    ] = None,
    scaling: Annotated[
        str | None, Option(metavar="NAME", help="Of the columns, such as rank or none. Default: standard.")
    ] = None,
    jobs: Jobs = None,
    seed: Seed = None,
    code: Code = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate kernels on a table, and name those that do best."""
    run_step(context, "evaluate", data_of(context, path), yaml_lists=["kernels", "C", "widths"])
