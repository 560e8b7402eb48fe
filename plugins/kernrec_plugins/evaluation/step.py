"""The `evaluate` step."""

import math
import textwrap
from typing import Annotated, Any

from pydantic import Field

from kernrec_core import registry
from kernrec_core.parameters import require_choice
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import Number, OutputFile, Positive, Several, Share, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid
from kernrec_plugins.evaluation.settings import USUAL_MAX_ROWS, CrossValidation, SampleSize
from kernrec_plugins.preprocessing import SCALINGS

_MOST_NAMED = 12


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
    C: Several[Positive] = Field([1.0])
    """The SVM's penalty on errors: one value, or a list to try."""
    widths: Several[Positive] = Field([1.0])
    """Factors on each kernel's width, each tried with every C."""
    scaling: Text = "standard"
    """How columns are scaled: `standard`, `rank`, `range`, `relevance`, `whitened` or `none`."""
    max_rows: SampleSize | None = USUAL_MAX_ROWS
    """A larger table is measured on a stratified sample of this size. `null` uses every row."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def check(self, run: Run) -> None:
        require_choice("scaling", self.scaling, SCALINGS)
        super().check(run)

    def plan(self, run: Run) -> list[str]:
        rows = min(len(run.table.y), self.max_rows or math.inf)
        fits = len(self.kernels) * len(self.C) * len(self.widths) * self.repeats * self.folds
        return [
            f"Cross-validate {counted(len(self.kernels), 'kernel')} on {rows:,} rows, {self.repeats} x "
            f"{self.folds} folds: up to {fits:,} SVM fits on {counted(run.jobs, 'core')}.",
            f"Kernels: {', '.join(kernel.label for kernel in self.kernels)}.",
        ]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.evaluation.evaluate import evaluate
        from kernrec_plugins.evaluation.result import HEADERS, legend, means_by_kernel, ranking

        result = evaluate(
            run.table.X,
            run.table.y,
            groups=run.table.groups,
            kernels=[kernel.spec for kernel in self.kernels],
            random_state=run.seed,
            n_jobs=run.jobs,
            **self.model_dump(exclude={"kernels", "report"}),
        )
        by_group = f", split by {run.table.group!r}" if run.table.groups is not None else ""
        title = f"Measured on {result.repeats} x {result.folds} folds{by_group}"
        view: list[Any] = [
            grid(HEADERS, ranking(result), title, bold=range(len(result.applicable))),
            *(f"{label} failed: {reason}" for label, reason in result.failures.items()),
            *textwrap.wrap(legend(result), 100),
            "",
            f"Applicable: {self._named(result.applicable)}",
        ]
        if self.report:
            from kernrec_plugins.evaluation.report import write_report

            write_report(self.report, run, result, title)
            view.append(f"Wrote {self.report}")
        facts = ("applicable", "baseline_accuracy", "beta", "repeats", "folds")
        found = {name: getattr(result, name) for name in facts}
        return Outcome({"data": run.data_json, "kernels": means_by_kernel(result), **found}, view)

    def _named(self, labels: list[str]) -> str:
        more = f" and {len(labels) - _MOST_NAMED} more" if len(labels) > _MOST_NAMED else ""
        return ("; " if len(self.C) > 1 else ", ").join(labels[:_MOST_NAMED]) + more
