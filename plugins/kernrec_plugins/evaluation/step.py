"""The `evaluate` step."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from kernrec_core import registry
from kernrec_core.progress import progress
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import Number, OutputFile, Positive, Share
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid
from kernrec_plugins.evaluation.settings import USUAL_MAX_ROWS, CrossValidation, SampleSize

if TYPE_CHECKING:
    from kernrec_plugins.evaluation.evaluate import Evaluation

_HEADERS = ["kernel", "applicable", "ARR", "AUC", "accuracy", "cost", "vectors"]


class Evaluate(Step, CrossValidation):
    """Cross-validate kernels on the table, and name those that are not significantly worse than the best."""

    writes = ("report",)

    kernels: Annotated[list[Choice], ManyOf("kernels")] = Field(
        registry.default("kernels"), validate_default=True
    )
    """Kernels and presets to compare."""
    beta: Share = 0.01
    """The share of AUC worth giving up for ten times the speed."""
    alpha: Annotated[Number, Field(gt=0, lt=1)] = 0.05
    """The level of the Friedman and Holm tests."""
    C: Positive = 1.0
    """The SVM's penalty on errors."""
    max_rows: SampleSize | None = USUAL_MAX_ROWS
    """A larger table is measured on a stratified sample of this size. `null` uses every row."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def plan(self, run: Run) -> list[str]:
        rows = min(len(run.table.y), self.max_rows or math.inf)
        fits = len(self.kernels) * self.repeats * self.folds
        return [
            f"Cross-validate {counted(len(self.kernels), 'kernel')} on {rows:,} rows, {self.repeats} x "
            f"{self.folds} folds: up to {fits:,} SVM fits on {counted(run.jobs, 'core')}.",
            f"Kernels: {', '.join(kernel.label for kernel in self.kernels)}.",
        ]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.evaluation.evaluate import evaluate

        with progress("Measuring kernels", len(self.kernels)) as advance:
            result = evaluate(
                run.table.X,
                run.table.y,
                kernels=[kernel.spec for kernel in self.kernels],
                random_state=run.seed,
                n_jobs=run.jobs,
                progress=lambda _: advance(),
                **self.model_dump(exclude={"kernels", "report"}),
            )
        for note in result.notes:
            logging.getLogger("kernrec").info(note)
        kernels = _by_kernel(result)
        rows = _rows(kernels, result.applicable)
        folds = f"{result.repeats} x {result.folds} folds"
        title = f"Measured on {folds} (beta = {result.beta:g}; cost relative to the cheapest)"
        failures = [f"{label} failed: {reason}" for label, reason in result.failures.items()]
        view: list[Any] = [
            grid(_HEADERS, rows, title, bold=range(len(result.applicable))),
            *failures,
            f"Applicable: {', '.join(result.applicable)}",
        ]
        if self.report:
            _write_report(self.report, run, result, title, rows, failures)
            view.append(f"Wrote {self.report}")
        settings = {"beta": result.beta, "repeats": result.repeats, "folds": result.folds}
        return Outcome(
            {"data": run.data_json, "applicable": result.applicable, "kernels": kernels, **settings}, view
        )


def _by_kernel(result: "Evaluation") -> dict[str, dict[str, Any]]:
    """Each kernel's means over the folds. They are NaN for a kernel that failed."""
    measures = ("auc", "accuracy", "cost", "support_vectors")
    return {
        label: {name: float(getattr(result, name)[:, column].mean(dtype=float)) for name in measures}
        | {"arr": float(result.arr[column]), "failure": result.failures.get(label)}
        for column, label in enumerate(result.kernels)
    }


def _rows(kernels: dict[str, dict[str, Any]], applicable: list[str]) -> list[list[Any]]:
    """The applicable kernels, then the others by ARR, then those that failed."""
    measured = {label: means for label, means in kernels.items() if not means["failure"]}
    least_cost = min((means["cost"] for means in measured.values()), default=0) or math.nan
    others = sorted((k for k in measured if k not in applicable), key=lambda k: -measured[k]["arr"])
    rows: list[list[Any]] = []
    for label in [*applicable, *others]:
        means = measured[label]
        scores = [means["arr"], means["auc"], means["accuracy"], means["cost"] / least_cost]
        rows.append([label, "yes" if label in applicable else "no", *scores, round(means["support_vectors"])])
    return rows + [[label, "failed", *[None] * 5] for label in kernels if label not in measured]


def _write_report(
    path: Path, run: Run, result: "Evaluation", title: str, rows: list[list[Any]], failures: list[str]
) -> None:
    from kernrec_plugins.reports import Report

    report = Report(f"Kernels measured on {run.data_name}", title)
    report.notes([*run.table.warnings, *result.notes, *failures])
    report.heading("Ranking")
    report.text(
        f"Applicable: {', '.join(result.applicable)}. The Friedman and Holm tests find these no worse than "
        "the best by ARR, a kernel's AUC relative to the others', discounted for its cost."
    )
    marked = list(range(len(result.applicable)))
    report.table(_HEADERS, rows, marked=marked)
    labels = [row[0] for row in rows]
    auc = result.auc[:, [list(result.kernels).index(label) for label in labels]]
    report.boxes(labels, auc, axis="AUC", marked=marked, caption="AUC over the folds.")
    report.data(run.data_json)
    report.notes(run.table.notes)
    report.versions()
    report.save(path)
