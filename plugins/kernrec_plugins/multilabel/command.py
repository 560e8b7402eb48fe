"""The `multilabel` command."""

from typing import Annotated

from typer import Argument, Context, Option

from kernrec_core.cli.options import AsJson, Jobs, ReportPath, Seed, run_step
from kernrec_plugins.tables import data_of, reads_table

_LABELS = (
    "A Mulan XML file, the number of label columns at the end, or their names split by commas. "
    "Default: what the file says, or else its last 0/1 columns."
)
_LEARNERS = "Learners or presets, as in 'br, {mlknn: {k: 10}}'. Default: br, mlknn, rank_cvmz, rank_svm."


@reads_table
def multilabel(
    context: Context,
    path: Annotated[str, Argument(metavar="TRAIN", help="A table with several labels for each row.")],
    test: Annotated[
        str | None, Option(metavar="FILE", help="Rows to test on or to label. Default: cross-validate.")
    ] = None,
    labels: Annotated[str | None, Option(metavar="SPEC", help=_LABELS)] = None,
    learners: Annotated[list[str] | None, Option(metavar="LIST", help=_LEARNERS)] = None,
    selectors: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="Selectors to try with each learner, as in 'none, ig'. Default: none."),
    ] = None,
    folds: Annotated[
        int | None, Option(metavar="F", help="Folds of the cross-validation. Default: 5.")
    ] = None,
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="FILE", help="Write the predictions to this CSV or xlsx file."),
    ] = None,
    zero_based: Annotated[
        bool | None,
        Option(
            "--zero-based/--one-based", help="How a LIBSVM test file numbers columns.", show_default=False
        ),
    ] = None,
    jobs: Jobs = None,
    seed: Seed = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Compare multi-label learners on a table, and write their predictions."""
    data = data_of(context, path) | {"labels": "auto" if labels is None else labels}
    run_step(context, "multilabel", data, yaml_lists=["learners", "selectors"])
