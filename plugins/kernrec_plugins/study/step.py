"""The step that runs a study: measure, validate, and write the tables and the report."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from kernrec_core.recipes.fields import RecipePath, Several, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid
from kernrec_plugins.building.step import KnowledgeStep
from kernrec_plugins.evaluation.settings import CrossValidation
from kernrec_plugins.study.design import PARTS, VALIDATIONS, Cell, Design
from kernrec_plugins.study.measuring import Sampling, kernel_labels, knowledge_step, require_stored

if TYPE_CHECKING:
    from rich.table import Table

    from kernrec_plugins.knowledge import Knowledge
    from kernrec_plugins.study.scoring import Answers
    from kernrec_plugins.study.study_run import StudyRun

_SHOWN = {
    "hit rate": "hit_rate",
    "precision": "precision",
    "set size": "set_size",
    "top hits": "top_hit_rate",
    "ARR": "top_arr",
    "AUC regret": "auc_regret",
}


class Study(Design, Step):
    """Judge recommenders and comparators on data sets that they have not seen (the paper's Algorithm 3).

    With a `data_dir`, its data sets are measured into `out`. Without one, the paper's data sets come from
    the shipped knowledge. Writes `summary.csv`, results for each data set, and `report.html`.
    A run that was stopped goes on where it was.
    """

    needs_data: ClassVar[bool] = False

    measuring: CrossValidation = Field({}, validate_default=True)
    """How the kernels are cross-validated. Stored knowledge must agree with the keys that are given."""
    sampling: Sampling = Field({}, validate_default=True)
    """The cheaper cross-validation for SimpleMKL, and for the kernels when they are compared with it."""
    knowledge: RecipePath | None = None
    """Measure nothing, and study this knowledge base."""
    collections: Several[Text] | None = None
    """Study only these collections. Default: `paper` of the shipped base, and otherwise all."""

    def check(self, run: Run) -> None:
        from kernrec_plugins.building.manifest import read_manifests
        from kernrec_plugins.study.study_run import require_enough

        if run.data_dir and (measure := self._measuring_step(run)):
            measure.check(run)
            require_enough([entry.family for entry in read_manifests(run.data_dir)], self)
        elif not self._awaits_earlier_step(run):
            self._study_run(run, self._stored(run))

    def plan(self, run: Run) -> list[str]:
        methods = len({cell.method for cell in self.cells()})
        lines = [
            f"Judge {counted(methods, 'method')} at {counted(len(self.betas), 'beta')}, "
            f"under {counted(len(self.validations), 'validation')}."
        ]
        if measure := self._measuring_step(run):
            lines = measure.plan(run) + lines
        elif not self._awaits_earlier_step(run):
            study = self._study_run(run, self._stored(run))
            pending, total = study.pending()
            lines += [
                f"Take {counted(len(study.corpus.datasets), 'data set')} from stored knowledge.",
                f"{counted(pending, 'validation run')} to do and {total - pending:,} stored.",
            ]
        return [
            *lines,
            f"Write summary.csv, answers.csv, kernels.csv, tests.csv and report.html to {run.out}.",
        ]

    def run(self, run: Run) -> Outcome:
        from kernrec_core.execution.executor import executor_of
        from kernrec_plugins.knowledge import Knowledge
        from kernrec_plugins.knowledge.lock import only_writer
        from kernrec_plugins.study import tables
        from kernrec_plugins.study.report import StudyReport

        with only_writer(run.out / "summary.csv"):
            measure = self._measuring_step(run)
            failures = measure.run(run).json["failures"] if measure else {}
            knowledge = self._chosen(Knowledge.of(run.out)) if measure else self._stored(run)
            study = self._study_run(run, knowledge)
            answers = study.run(executor_of(run))
            studied, report = len(study.corpus.datasets), run.out / "report.html"
            notes = self._notes(study, knowledge, failures)
            StudyReport(study).write(report, notes, run.resolved())
            tables.write_tables(run.out, study)

        lead = ", ".join(f"{part} {self.lead.part(part)}" for part in PARTS)
        return Outcome(
            {
                "datasets": studied,
                "failures": failures,
                "report": report,
                "summary": [dict(zip(tables.SUMMARY, row, strict=True)) for row in tables.summary(answers)],
            },
            [
                *(self._view(answers, validation) for validation in self.validations),
                f"{self.lead.name} has {lead}. Indented rows change one part.",
                *notes,
                f"Studied {studied:,} data sets. The report is {report}, and summary.csv has every method.",
            ],
        )

    def _measuring_step(self, run: Run) -> KnowledgeStep | None:
        measures = run.data_dir is not None and self.knowledge is None
        return knowledge_step(self, self.measuring, self.sampling) if measures else None

    def _awaits_earlier_step(self, run: Run) -> bool:
        """Knowledge in `out` may be the work of an earlier step of this recipe, which has not run yet."""
        return self.knowledge is not None and self.knowledge.resolve().is_relative_to(run.out.resolve())

    def _stored(self, run: Run) -> "Knowledge":
        from kernrec_plugins.knowledge import Knowledge

        knowledge = Knowledge.of(self.knowledge)
        knowledge = self._chosen(knowledge, () if self.knowledge else ["paper"])
        require_stored(knowledge, self, self.measuring, self.sampling, run.seed)
        return knowledge

    def _chosen(self, knowledge: "Knowledge", default: Sequence[str] = ()) -> "Knowledge":
        names = self.collections or default
        datasets = [known.name for name in names for known in knowledge.collection(name).datasets]
        return knowledge.only(datasets) if names else knowledge

    def _study_run(self, run: Run, knowledge: "Knowledge") -> "StudyRun":
        from kernrec_plugins.study.corpus import Corpus
        from kernrec_plugins.study.study_run import StudyRun

        families, builders = ([c.label for c in chosen] for chosen in (self.families_needed, self.builders))
        corpus = Corpus.read(knowledge, kernel_labels(self), families, builders)
        return StudyRun(self, corpus, run.seed, run.out / "study.sqlite")

    def _notes(self, study: "StudyRun", knowledge: "Knowledge", failures: dict[str, str]) -> list[str]:
        studied = {known.name for known in study.corpus.datasets}
        unusable = [known.name for known in knowledge.datasets if known.name not in studied]
        reasons = dict.fromkeys(unusable, "It lacks meta-features, or a kernel that worked.") | failures
        notes = [
            f"{name} {'lacks some results' if name in studied else 'is left out'}: {reason.splitlines()[-1]}"
            for name, reason in sorted(reasons.items())
        ]
        answering = {method.comparator for method in self.rivals}
        return notes + [
            f"{choice.label} is left out, as it needs a kernel that is not in the study."
            for choice in self.comparators
            if choice not in answering
        ]

    def _view(self, answers: Mapping[Cell, "Answers"], validation: str) -> "Table":
        """At the first beta: the lead recommender, those one change from it, and the other pickers."""
        names = {self.lead: self.lead.name}
        for method in (cell.method for cell in answers if not cell.method.comparator):
            if len(changes := method.changes_from(self.lead)) == 1:
                names[method] = f"  {changes[0]}"
        names |= {rival: rival.name for rival in self.lead_rivals if rival.comparator not in self.builders}
        rows = [
            (name, *map(answers[Cell(self.betas[0], validation, method)].mean, _SHOWN.values()))
            for method, name in names.items()
        ]
        title = f"Beta = {self.betas[0]:g}, {VALIDATIONS[validation]}"
        return grid(["method", *_SHOWN], rows, title, bold=[0])
