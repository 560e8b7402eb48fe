"""The `multilabel` command."""

from typing import Annotated

from typer import Argument, Context

from kernrec_core.cli.options import AsJson, Jobs, ReportPath, Seed, flag, run_step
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
    test: str | None = flag("Rows to test on or to label. Default: cross-validate.", "FILE"),
    labels: str | None = flag(_LABELS, "SPEC"),
    learners: list[str] | None = flag(_LEARNERS, "LIST"),
    selectors: list[str] | None = flag(
        "Selectors to try with each learner, as in 'none, ig'. Default: none.", "LIST"
    ),
    folds: int | None = flag("Folds of the cross-validation. Default: 5.", "F"),
    output: str | None = flag("Write the predictions to this CSV or xlsx file.", "FILE", names="-o --output"),
    zero_based: bool | None = flag(
        "How a LIBSVM test file numbers columns.", names="--zero-based/--one-based"
    ),
    jobs: Jobs = None,
    seed: Seed = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Compare multi-label learners on a table, and write their predictions."""
    data = data_of(context, path) | {"labels": "auto" if labels is None else labels}
    run_step(context, "multilabel", data, yaml_lists=["learners", "selectors"])
