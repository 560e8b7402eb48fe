"""The `evaluate` step."""

import math
import textwrap
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from kernrec_core import registry
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_choice
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import Number, OutputFile, Positive, Several, Share, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, first_of, grid, log
from kernrec_plugins.evaluation.settings import USUAL_ROWS, CrossValidation, SampleSize
from kernrec_plugins.preprocessing import SCALINGS
from kernrec_plugins.snippets import Language

if TYPE_CHECKING:
    from kernrec_plugins.evaluation.result import Evaluation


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
    epsilon: Annotated[Number, Field(ge=0)] | None = None
    """In a regression, the error that costs nothing, in deviations of the target, as C is. Default: 0.1."""
    scaling: Text = "standard"
    """How columns are scaled: `standard`, `rank`, `range`, `none`, or another of `KernelSVC`'s."""
    max_rows: SampleSize | None = 20_000
    """The size of the stratified sample: by default 5,000 in a regression. `null` uses every row."""
    code: Language | None = None
    """Also give code for the best SVM that this library has: `sklearn`, `libsvm` or `r`."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def check(self, run: Run) -> None:
        require_choice("scaling", self.scaling, SCALINGS)
        super().check(run)
        if self.code:
            from kernrec_plugins.snippets import require_code

            require_code(self._candidates().values(), self.code, run.table)

    def plan(self, run: Run) -> list[str]:
        rows = min(len(run.table.y), self._max_rows(run) or math.inf)
        repeats = self.repeats if run.table.times is None else 1
        fits = len(self.kernels) * len(self.C) * len(self.widths) * repeats * self.folds
        return [
            f"Cross-validate {counted(len(self.kernels), 'kernel')} on {rows:,} rows, {repeats} x "
            f"{self.folds} folds: up to {fits:,} SVM fits on {counted(run.jobs, 'core')}.",
            f"Kernels: {', '.join(kernel.label for kernel in self.kernels)}.",
        ]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.evaluation.evaluate import evaluate
        from kernrec_plugins.evaluation.result import headers, legend, means_by_kernel, ranking

        result = evaluate(
            run.table.X,
            run.table.y,
            task=run.table.task,
            max_rows=self._max_rows(run),
            time=run.table.times,
            groups=run.table.groups,
            kernels=[kernel.spec for kernel in self.kernels],
            random_state=run.seed,
            n_jobs=run.jobs,
            **self.model_dump(exclude={"kernels", "max_rows", "code", "report"}),
        )
        by_group = f", split by {run.table.group!r}" if run.table.groups is not None else ""
        title = f"Measured on {result.repeats} x {result.folds} folds{by_group}"
        if run.table.times is not None:
            title = f"Measured forward in {run.table.time!r}, on {counted(result.folds, 'period')}{by_group}"
        view: list[Any] = [
            grid(headers(result), ranking(result), title, bold=range(len(result.applicable))),
            *(f"{label} failed: {reason}" for label, reason in result.failures.items()),
            *textwrap.wrap(legend(result), 100),
            "",
            f"Applicable: {first_of(result.applicable, separator='; ' if len(self.C) > 1 else ', ')}",
        ]
        if self.report:
            from kernrec_plugins.evaluation.report import write_report

            write_report(self.report, run, result, title)
            view.append(f"Wrote {self.report}")
        own = ["baseline_accuracy"]
        if result.task == "regression":
            own = ["baseline_rmse", "baseline_mae", "epsilon", "deviation"]
        facts = ("task", "applicable", *own, "beta", "repeats", "folds")
        found = {name: getattr(result, name) for name in facts}
        if self.code:
            found["code"] = self._code(run, self.code, result)
            view += ["", found["code"].rstrip()]
        return Outcome({"data": run.data_json, "kernels": means_by_kernel(result), **found}, view)

    def _candidates(self, epsilon: float | None = None) -> dict[str, Any]:
        from kernrec_plugins.evaluation.evaluate import candidate_grid

        specs = [kernel.spec for kernel in self.kernels]
        found = candidate_grid(specs, self.C, self.widths, self.scaling, epsilon)
        return {label: candidate for label, (candidate, _) in found.items()}

    def _code(self, run: Run, language: str, result: "Evaluation") -> str:
        from kernrec_plugins.evaluation.result import ranking
        from kernrec_plugins.snippets import SpeltOut, code_for, has_code

        candidates = self._candidates(result.epsilon)
        ranked = [row[0] for row in ranking(result)[:-1] if row[0] not in result.failures]
        label = next((label for label in ranked if has_code(candidates[label], language, run.table)), None)
        if label is None:
            raise InputError(f"Every kernel that --code {language} can write has failed. Name others.")
        if label != ranked[0]:
            log.warning(
                f"--code {language} cannot write {ranked[0]}, so the code is for {label}, the best that it "
                f"can{'' if label in result.applicable else ', which is not applicable'}."
            )
        return code_for(SpeltOut(candidates[label], run.table), language, run.data)

    def _max_rows(self, run: Run) -> int | None:
        is_given = "max_rows" in self.model_fields_set
        return self.max_rows if is_given else USUAL_ROWS[run.table.task == "regression"]
