"""The `fit` and `describe` commands."""

from typing import Annotated

from typer import Argument, Context, Option

from kernrec_core.cli.options import AsJson, Jobs, Kernels, KnowledgePath, ReportPath, Seed, flag, run_step
from kernrec_plugins.auto import METHODS
from kernrec_plugins.preprocessing import SCALINGS
from kernrec_plugins.tables import TablePath, data_of, reads_table


@reads_table
def fit(
    context: Context,
    path: TablePath,
    model: Annotated[str, Option("-o", "--output", metavar="MODEL", help="Where to save the model.")],
    assess: bool = flag("Measure the whole procedure on held-out rows.", default=True),
    repeats: int | None = flag("Draw the assessment's folds N times. Default: 1 to 5, by need.", "N"),
    importance: bool | None = flag("Measure how much each column matters."),
    positive: str | None = flag("The class that precision, recall and the curves speak of.", "CLASS"),
    outliers: str | None = flag("What to do with a few wild numeric targets. Default: clip.", "clip|keep"),
    date_parts: bool = flag("Use the hour, weekday and season of each date.", default=True),
    method: str | None = flag(
        "Only exact SVMs, or only the learned kernel. Default: auto.", "|".join(METHODS)
    ),
    budget: float | None = flag("Seconds for the search, the fit and the assessment.", "SECONDS"),
    scoring: str | None = flag("A scikit-learn scorer, such as f1. Default: the Brier score, or R².", "NAME"),
    class_weight: str | None = flag("Give each class the same total weight.", "balanced"),
    kernels: Kernels = None,
    C: list[str] | None = flag("Fix C, or list its values. Default: tuned.", "VALUE", names="--C"),
    scaling: str | None = flag(f"One of {', '.join(SCALINGS)}. Default: tuned.", "NAME"),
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
