"""The `fit` step."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from kernrec_core import registry
from kernrec_core.errors import InputError, suggest
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import OutputFile, Positive, RecipePath, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid

if TYPE_CHECKING:
    from kernrec_plugins.autosvc.classifier import AutoSVC

_HEADERS = ["kernel", "C", "scaling", "score", "AUC", "accuracy", "weight"]
_TITLE = "Cross-validated candidates, each at its best C (* balanced classes)"
_MOST_SHOWN = 10


class Fit(Step):
    """Shortlist SVMs for the table, verify them by cross-validation, and save an average of the best."""

    writes = ("model", "report")

    model: OutputFile
    """Where to save the model."""
    budget: Positive | None = None
    """Seconds for the search and the final fit. With time to spare it searches longer."""
    scoring: Literal["roc_auc", "accuracy", "balanced_accuracy"] | None = None
    """What to be good at. Default: both AUC and accuracy."""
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
        if isinstance(self.class_weight, dict):
            classes = run.data_json["classes"]
            for label in sorted(self.class_weight.keys() - classes.keys()):
                raise InputError(
                    f"class_weight names {label!r}, which is no class. {suggest(label, classes)}"
                )
        if self.knowledge and not run.builds_knowledge:
            from kernrec_plugins.knowledge import Knowledge

            Knowledge.of(self.knowledge)

    def plan(self, run: Run) -> list[str]:
        limit = f" within {self.budget:g} s" if self.budget else ""
        return [f"Search {counted(len(self.kernels), 'kernel')} and fit on {len(run.table.y):,} rows{limit}."]

    def run(self, run: Run) -> Outcome:
        from kernrec_plugins.autosvc.classifier import AutoSVC

        options = self.model_dump(include={"budget", "scoring", "class_weight", "memory_mb"})
        kernels = [kernel.spec for kernel in self.kernels]
        auto = AutoSVC(kernels, knowledge=self.knowledge, n_jobs=run.jobs, random_state=run.seed, **options)
        auto.fit(run.table.X, run.table.y)
        auto.save(self.model)
        for note in auto.notes_:
            logging.getLogger("kernrec").info(note)

        shown = _worth_showing(auto.trials_)
        rows, used = [_row(trial) for trial in shown], [k for k, t in enumerate(shown) if t["weight"]]
        view: list[Any] = [grid(_HEADERS, rows, _TITLE, bold=used)] if rows else []
        view += [auto.explanation_, f"Saved {self.model}"]
        if self.report:
            _write_report(self.report, run, auto, shown, used)
            view.append(f"Wrote {self.report}")
        found = {"kernel": auto.kernel_, "params": auto.params_, "trials": auto.trials_}
        verdict = {"default_is_as_good": auto.default_is_as_good_, "explanation": auto.explanation_}
        return Outcome(
            {"data": run.data_json, **found, **verdict, "notes": auto.notes_, "model": self.model}, view
        )


def _worth_showing(trials: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The last round's leading paths at their best C, and the default."""
    best: dict[tuple[Any, ...], dict[str, Any]] = {}
    for trial in (trial for trial in trials if trial["rows"] == trials[0]["rows"]):
        path = trial["label"], trial["params"]["scaling"], trial["params"]["balanced"], trial["default"]
        if len(best) < _MOST_SHOWN or trial["default"]:
            best.setdefault(path, trial)
    return list(best.values())


def _row(trial: dict[str, Any]) -> list[Any]:
    params = trial["params"]
    label = f"default {trial['label']}" if trial["default"] else trial["label"] + " *" * params["balanced"]
    scores = trial["score"], trial["auc"], trial["accuracy"], trial["weight"] or None
    return [label, f"{params['C']:.4g}", params["scaling"], *scores]


def _write_report(
    path: Path, run: Run, auto: "AutoSVC", shown: list[dict[str, Any]], used: list[int]
) -> None:
    from kernrec_plugins.reports import Report

    report = Report(f"An SVM for {run.data_name}", _TITLE)
    report.notes([*run.table.warnings, *auto.notes_])
    report.heading("The choice")
    report.text(auto.explanation_)
    if rows := [_row(trial) for trial in shown]:
        report.table(_HEADERS, rows, marked=used)
        labels, auc = [f"{row[0]}, {row[2]}" for row in rows], [trial["auc"] for trial in shown]
        report.bars(labels, auc, axis="AUC", marked=used, dots=True, caption="Out-of-fold AUC.")
    report.data(run.data_json)
    report.notes(run.table.notes)
    report.versions()
    report.save(path)
