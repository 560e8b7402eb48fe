"""The `fit` and `describe` commands."""

from typing import Annotated

from typer import Argument, Context, Option

from kernrec_core.cli.options import AsJson, Jobs, Kernels, KnowledgePath, ReportPath, Seed, run_step
from kernrec_plugins.auto import METHODS
from kernrec_plugins.preprocessing import SCALINGS
from kernrec_plugins.tables import TablePath, data_of, reads_table


@reads_table
def fit(
    context: Context,
    path: TablePath,
    model: Annotated[str, Option("-o", "--output", metavar="MODEL", help="Where to save the model.")],
    assess: Annotated[
        bool, Option("--assess/--no-assess", help="Measure the whole procedure on held-out rows.")
    ] = True,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Draw the assessment's folds N times. Default: 1 to 5, by need.")
    ] = None,
    importance: Annotated[
        bool | None,
        Option(
            "--importance/--no-importance", help="Measure how much each column matters.", show_default=False
        ),
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that precision, recall and the curves speak of.")
    ] = None,
    outliers: Annotated[
        str | None,
        Option(metavar="clip|keep", help="What to do with a few wild numeric targets. Default: clip."),
    ] = None,
    date_parts: Annotated[
        bool, Option("--date-parts/--no-date-parts", help="Use the hour, weekday and season of each date.")
    ] = True,
    method: Annotated[
        str | None,
        Option(metavar="|".join(METHODS), help="Only exact SVMs, or only the learned kernel. Default: auto."),
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Seconds for the search, the fit and the assessment.")
    ] = None,
    scoring: Annotated[
        str | None,
        Option(metavar="NAME", help="A scikit-learn scorer, such as f1. Default: AUC and accuracy, or R²."),
    ] = None,
    class_weight: Annotated[
        str | None, Option(metavar="balanced", help="Give each class the same total weight.")
    ] = None,
    kernels: Kernels = None,
    C: Annotated[
        list[str] | None, Option("--C", metavar="VALUE", help="Fix C, or list its values. Default: tuned.")
    ] = None,
    scaling: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {', '.join(SCALINGS)}. Default: tuned.")
    ] = None,
    knowledge: KnowledgePath = None,
    jobs: Jobs = None,
    seed: Seed = None,
    report: ReportPath = None,
    as_json: AsJson = False,
) -> None:
    """Choose, fit and save a kernel model for a table, and say how good it is."""
    run_step(context, "fit", data_of(context, path), yaml_lists=["kernels", "C"])


def describe(
    context: Context,
    model: Annotated[str, Argument(metavar="MODEL", help="A model that `kernrec fit` saved.")],
    as_json: AsJson = False,
) -> None:
    """Show how good a saved model is, and how it was made."""
    run_step(context, "describe")
