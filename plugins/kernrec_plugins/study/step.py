"""The step that runs a study: measure, validate, and write the tables and the report."""

import copy
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field
from rich.table import Table

from kernrec_core.recipes.fields import Flag, RecipePath, Several, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid
from kernrec_plugins.building import KnowledgeStep, read_manifests
from kernrec_plugins.cluster import executor_of
from kernrec_plugins.evaluation import CrossValidation
from kernrec_plugins.knowledge import FILE_NAME, Knowledge, only_writer
from kernrec_plugins.study import tables
from kernrec_plugins.study.corpus import Corpus
from kernrec_plugins.study.design import PARTS, VALIDATIONS, Cell, StudyDesign
from kernrec_plugins.study.measuring import Sampling, kernel_labels, knowledge_step, require_stored
from kernrec_plugins.study.report import StudyReport
from kernrec_plugins.study.scoring import ScoredAnswers
from kernrec_plugins.study.significance import against_lead
from kernrec_plugins.study.study_run import StudyRun, require_enough
from kernrec_plugins.study.summaries import notes_on, over_seeds, own_tables

_SHOWN = {
    "hit rate": "hit_rate",
    "precision": "precision",
    "set size": "set_size",
    "top hits": "top_hit_rate",
    "ARR": "top_arr",
    "AUC regret": "auc_regret",
}


class Study(StudyDesign, Step):
    """Score recommenders and comparators on data sets that they have not seen (the paper's Algorithm 3).

    With a `data_dir`, whatever the shipped knowledge lacks on its data sets is measured into `out`. Without
    one, the paper's data sets come from the shipped knowledge. Writes `summary.csv`, results for each data
    set, and `report.html`. A run that was stopped goes on where it was.
    """

    needs_data = False

    measuring: CrossValidation = Field({}, validate_default=True)
    """How the kernels are cross-validated. Stored knowledge must agree with the keys that are given."""
    sampling: Sampling = Field({}, validate_default=True)
    """The cheaper cross-validation for SimpleMKL, and for the kernels when they are compared with it."""
    knowledge: RecipePath | None = None
    """Measure nothing, and study this knowledge base."""
    collections: Several[Text] | None = None
    """Study only these collections. Default: `paper` of the shipped base, and otherwise all."""
    reuse: Flag = True
    """Whether shipped results serve for those of `data_dir` that have the same data and settings."""
    folder: Annotated[Text, Field(pattern=r"^\w[\w.-]*$")] | None = None
    """A subfolder of `out` to write to, so that one recipe can hold several studies."""

    def check(self, run: Run) -> None:
        kernel_labels(self)
        if run.data_dir and (measure := self._measuring_step(run)):
            measure.check(self._in_folder(run))
            require_enough([entry.family for entry in read_manifests(run.data_dir)], self)
        elif not self._awaits_earlier_step(run):
            self._study_run(run, self._stored(run))

    def plan(self, run: Run) -> list[str]:
        lines = [
            f"Score {counted(len(self.methods), 'method')} at {counted(len(self.betas), 'beta')}, "
            f"under {counted(len(self.validations), 'validation')}."
        ]
        if measure := self._measuring_step(run):
            lines = measure.plan(self._in_folder(run)) + lines
        elif not self._awaits_earlier_step(run):
            study = self._study_run(run, self._stored(run))
            pending, total = study.pending()
            lines += [
                f"Take {counted(len(study.corpus.datasets), 'data set')} from stored knowledge.",
                f"{counted(pending, 'validation run')} to do and {total - pending:,} stored.",
            ]
        out = self._in_folder(run).out
        return [*lines, f"Write summary.csv, answers.csv, kernels.csv, tests.csv and report.html to {out}."]

    def run(self, run: Run) -> Outcome:
        here = self._in_folder(run)
        with only_writer(here.out / "summary.csv"):
            measure = self._measuring_step(run)
            nothing: dict[str, Any] = {"failures": {}, "measured": 0, "reused": 0}
            measured = measure.run(here).json if measure else nothing
            knowledge = self._chosen(Knowledge.of(here.out)) if measure else self._stored(run)
            study = self._study_run(run, knowledge)
            study.run(executor_of(run))
            studied, report = len(study.corpus.datasets), here.out / "report.html"
            notes = list(notes_on(study, knowledge, measured["failures"]))
            StudyReport(study).write(report, notes, run.resolved())
            tables.write_tables(here.out, study)

        lead = ", ".join(f"{part} {self.lead.part(part)}" for part in PARTS)
        texts = [*([over_seeds(study)] if len(study.seeds) > 1 else []), *own_tables(study, self.betas[0])]
        if any(entry and entry.endswith("*") for table in texts for row in table.rows for entry in row):
            notes.insert(0, f"A star marks a gain that is significant at {self.alpha:g}.")
        if measure:
            notes.append(
                f"Measured {counted(measured['measured'], 'result')}, and reused {measured['reused']:,}."
            )
        return Outcome(
            {
                "datasets": studied,
                **{key: measured[key] for key in ("failures", "measured", "reused")},
                "report": report,
                "summary": [dict(zip(tables.SUMMARY, row, strict=True)) for row in tables.summary(study)],
            },
            [
                *(self._view(study.answers, validation) for validation in self.validations),
                *(grid(header, rows, title) for title, header, rows in texts),
                f"{self.lead.name} has {lead}. Any indented row changes one part.",
                *notes,
                f"Studied {studied:,} data sets. The report is {report}, and summary.csv has every method.",
            ],
        )

    def _measuring_step(self, run: Run) -> KnowledgeStep | None:
        if run.data_dir is None or self.knowledge is not None:
            return None
        reuses: list[Any] = ["shipped"] if self.reuse else []
        if self.folder and (run.out / FILE_NAME).is_file():
            reuses.append(run.out)
        return knowledge_step(self, self.measuring, self.sampling, reuses)

    def _in_folder(self, run: Run) -> Run:
        here = copy.copy(run)
        here.out = run.out / (self.folder or "")
        return here

    def _awaits_earlier_step(self, run: Run) -> bool:
        """Knowledge in `out` may be the work of an earlier step of this recipe, which has not run yet."""
        return self.knowledge is not None and self.knowledge.resolve().is_relative_to(run.out.resolve())

    def _stored(self, run: Run) -> Knowledge:
        knowledge = Knowledge.of(self.knowledge)
        knowledge = self._chosen(knowledge, () if self.knowledge else ["paper"])
        require_stored(knowledge, self, self.measuring, self.sampling, run.seed)
        return knowledge

    def _chosen(self, knowledge: Knowledge, default: Sequence[str] = ()) -> Knowledge:
        names = self.collections or default
        datasets = [known.name for name in names for known in knowledge.collection(name).datasets]
        return knowledge.only(datasets) if names else knowledge

    def _study_run(self, run: Run, knowledge: Knowledge) -> StudyRun:
        families, builders = ([c.label for c in chosen] for chosen in (self.families_needed, self.builders))
        corpus = Corpus.read(knowledge, kernel_labels(self), families, builders)
        return StudyRun(self, corpus, run.seed, run.out / "study.sqlite")

    def _view(self, answers: Mapping[Cell, ScoredAnswers], validation: str) -> Table:
        """At the first beta: the lead recommender, those one change from it, and the comparators."""
        names = {self.lead: self.lead.name}
        names |= {method: f"  {method.changes_from(lead)[0]}" for method, lead in against_lead(self)}
        names |= {rival: rival.name for rival in self.lead_rivals}
        shown = _SHOWN | ({"sampled ARR": "sampled_arr"} if self.builders else {})
        rows = [
            (name, *map(answers[Cell(self.betas[0], validation, method)].mean, shown.values()))
            for method, name in names.items()
        ]
        title = f"Beta = {self.betas[0]:g}, {VALIDATIONS[validation]}"
        return grid(["method", *shown], rows, title, bold=[0])
