"""The `fit` step."""

from typing import Annotated, Literal

from pydantic import Field

from kernrec_core import registry
from kernrec_core.errors import InputError, suggest
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import Count, OutputFile, Positive, RecipePath, Several, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import log
from kernrec_plugins.auto import METHODS
from kernrec_plugins.preprocessing import SCALINGS
from kernrec_plugins.reports import captured_warnings

_FINDINGS = ("kernel", "params", "gamma", "trials", "default_is_as_good", "explanation", "notes")


class Fit(Step):
    """Choose and fit a model for the table, assess it on rows that had no part in it, and save it."""

    writes = ("model", "report")

    model: OutputFile
    """Where to save the model."""
    assess: bool = True
    """Measure the whole procedure on held-out rows. This takes about as long again."""
    repeats: Count | None = None
    """How often to draw the assessment's folds. Default: up to five times for a small table, else once."""
    importance: bool | None = None
    """Measure how much each column matters. Default: yes, but under a budget only for a report."""
    positive: Text | None = None
    """The class that precision, recall, the curves and a scorer such as `f1` speak of."""
    outliers: Literal["clip", "keep"] = "clip"
    """In a regression, what to do with a few targets that a wide gap parts from all others."""
    date_parts: bool = True
    """Let the model see the hour, weekday and season of each date."""
    method: Literal[METHODS] = "auto"  # type: ignore[valid-type]
    """`svm` tries only exact SVMs, and `learned` only the learned kernel. `auto` lets validation decide."""
    budget: Positive | None = None
    """Seconds for the search, the final fit and the assessment. With time to spare it searches longer."""
    scoring: Text | None = None
    """What to be good at: the name of a scikit-learn scorer. Default: the Brier score, or R²."""
    C: Several[Positive] | None = None
    """The values of C to choose from. Default: those that suited similar tables."""
    scaling: Literal[SCALINGS] | None = None  # type: ignore[valid-type]
    """How to scale the columns. Default: chosen by cross-validation."""
    class_weight: Literal["balanced"] | dict[Text, Positive] | None = None
    """`balanced`, or a weight for each class."""
    kernels: Annotated[list[Choice], ManyOf("kernels")] = Field(
        registry.default("kernels"), validate_default=True
    )
    """The kernels and presets to choose from."""
    knowledge: RecipePath | None = None
    """A knowledge base. Default: the shipped one."""
    memory_mb: Positive = 1024
    """Memory for kernel values."""
    report: OutputFile | None = None
    """Also write a self-contained HTML report here."""

    def check(self, run: Run) -> None:
        super().check(run)
        is_regression, positive = run.table.task == "regression", self._positive(run)
        for key in ("class_weight", "knowledge") if is_regression else ("outliers",):
            if getattr(self, key) != Fit.model_fields[key].default:
                raise InputError(f"{key} has no use in a {run.table.task}. Leave it out, or change --task.")
        if not self.assess and (self.repeats or self.importance):
            raise InputError(
                "repeats and importance belong to the assessment. Leave them out, or give --assess."
            )
        if run.table.time and (self.repeats or 1) > 1:
            raise InputError("Splits by time are the same in every repeat. Leave out --repeats, or --time.")
        if isinstance(self.class_weight, dict):
            classes = run.data_json["classes"]
            for label in sorted(self.class_weight.keys() - classes.keys()):
                raise InputError(
                    f"class_weight names {label!r}, which is no class. {suggest(label, classes)}"
                )
        if self.scoring is not None:
            from kernrec_core.data.labels import encode_labels
            from kernrec_plugins.validation import Classes, Numbers, Scorer

            y = run.table.y
            Scorer.of(self.scoring, Numbers.of(y) if is_regression else Classes(*encode_labels(y), positive))
        if self.knowledge and not run.builds_knowledge:
            from kernrec_plugins.knowledge import Knowledge

            Knowledge.of(self.knowledge)

    def plan(self, run: Run) -> list[str]:
        limit = f" within {self.budget:g} s" if self.budget else ""
        work = f"Search for the best model, by the method {self.method}, on {len(run.table.y):,} rows{limit}."
        return [work, *["Assess that on held-out rows."] * self.assess]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.auto import FitSettings
        from kernrec_plugins.fit.assessed import fit_assessed
        from kernrec_plugins.fit.view import record_view
        from kernrec_plugins.models import save_model

        table = run.table
        options = self.model_dump(
            include={"method", "C", "scaling", "scoring", "class_weight", "budget", "memory_mb", "date_parts"}
        )
        options["kernels"] = [k.spec for k in self.kernels] if "kernels" in self.model_fields_set else None
        if table.task == "regression":
            options["outliers"] = self.outliers
        else:
            options["positive"] = self._positive(run)
        settings = FitSettings(
            knowledge=self.knowledge, n_jobs=run.jobs, seed=run.seed, task=table.task, **options
        )
        with captured_warnings() as warnings:
            repeats = self.repeats if self.assess else 0
            result = fit_assessed(
                table.X, table.y, settings, table.groups, repeats, table.suspect_columns, table.times
            )
            for note in result.fitted.notes:
                log.info(note)
            if result.assessment:
                result.assessment.warn()
        is_wanted = (self.report or not self.budget) if self.importance is None else self.importance
        importance = result.importance(run.seed) if is_wanted else None

        fitted, knowledge = result.fitted, self.knowledge and self.knowledge.name
        context = {"knowledge": knowledge, "group": table.group, "time": table.time, "random_state": run.seed}
        record = {
            "data": run.data_json,
            "task": table.task,
            "assessment": result.assessment and result.assessment.json(),
            "plan": fitted.account,
            "suspect_columns": result.suspect_columns,
            **{name: getattr(fitted, name) for name in _FINDINGS},
            "parameters": options | context,
            "importance": importance.json() if importance else None,
            "words": fitted.model.words,
            "warnings": [*table.warnings, *warnings],
        }
        save_model(self.model, fitted.model, record)
        view = [*record_view(record), f"Saved {self.model}"]
        if self.report:
            from kernrec_plugins.fit.report import write_report

            write_report(self.report, run, result, record, importance)
            view.append(f"Wrote {self.report}")
        return Outcome(record | {"model": self.model}, view)

    def _positive(self, run: Run) -> str | None:
        from kernrec_plugins.assessment import positive_class

        return positive_class(self.positive, list(run.data_json.get("classes", ())))
