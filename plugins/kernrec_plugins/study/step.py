"""The step that runs a study: measure, validate, and write the tables and the report."""

import copy
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import Field
from rich.table import Table

from kernrec_core.errors import InputError
from kernrec_core.recipes.fields import Count, RecipePath, Several, Text
from kernrec_core.recipes.section import Section
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.terminal import counted, grid
from kernrec_plugins.building import Experiment, ExperimentSettings, KnowledgeStep, read_manifests
from kernrec_plugins.cluster import executor_of
from kernrec_plugins.evaluation import CrossValidation, SampleSize
from kernrec_plugins.knowledge import FILE_NAME, Knowledge, canonical, component_key, only_writer
from kernrec_plugins.study import tables
from kernrec_plugins.study.corpus import LABELS, SAMPLED, Corpus
from kernrec_plugins.study.design import PARTS, VALIDATIONS, Cell, StudyDesign
from kernrec_plugins.study.report import StudyReport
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


class Sampling(Section):
    """Where the cheaper cross-validation differs from `measuring`."""

    repeats: Count = 2
    """How often to repeat it."""
    max_rows: SampleSize = 600
    """The size of the stratified sample of larger data sets."""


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
    reuse: bool = True
    """Whether shipped results serve for those of `data_dir` that have the same data and settings."""
    folder: Annotated[Text, Field(pattern=r"^\w[\w.-]*$")] | None = None
    """A subfolder of `out` to write to, so that one recipe can hold several studies."""

    def check(self, run: Run) -> None:
        self._kernel_labels()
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
            new, reused = measured["measured"], measured["reused"]
            notes.append(f"Measured {counted(new, 'result')}, and reused {reused:,}.")
        summary = [dict(zip(tables.SUMMARY, row, strict=True)) for row in tables.summary(study)]
        counts = {key: measured[key] for key in ("failures", "measured", "reused")}
        view: list[Any] = [
            *(self._view(study, validation) for validation in self.validations),
            *(grid(*table) for table in texts),
            f"{self.lead.name} has {lead}." + " An indented row changes one part." * bool(self.against_lead),
            *notes,
            f"Studied {studied:,} data sets. The report is {report}, and summary.csv has every method.",
        ]
        return Outcome({"datasets": studied, **counts, "report": report, "summary": summary}, view)

    def _measuring_step(self, run: Run) -> KnowledgeStep | None:
        if run.data_dir is None or self.knowledge is not None:
            return None
        reuses: list[Any] = ["shipped"] if self.reuse else []
        if self.folder and (run.out / FILE_NAME).is_file():
            reuses.append(run.out)
        keys = {"meta_features": self.families_needed, "experiments": self._experiments(), "reuses": reuses}
        return KnowledgeStep.model_validate(keys)

    def _experiments(self) -> dict[str, ExperimentSettings]:
        """What has to be cross-validated on each data set."""
        labels = {"kernels": self.kernels, "C": self.C, "scalings": self.scaling} | dict(self.measuring)
        experiments = {LABELS: labels}
        if self.builders:
            experiments[SAMPLED] = labels | dict(self.sampling) | {"comparators": self.builders}
        return {name: ExperimentSettings.model_validate(keys) for name, keys in experiments.items()}

    def _kernel_labels(self) -> dict[str, str]:
        """What a knowledge base calls each kernel, by the label that the recipe gives it."""
        stored = Experiment(LABELS, self._experiments()[LABELS], seed=0).columns.values()
        if len(stored) < len(self.kernels):
            raise InputError("Two of the kernels are the same, as one only spells out a default. Remove it.")
        return dict(zip((kernel.label for kernel in self.kernels), stored, strict=True))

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
        if lack := next(self._lacks(knowledge, run.seed), None):
            raise InputError(
                f"{knowledge.path.name} holds no measurements of {lack}. Give --data-dir, a folder of data "
                "sets with a manifest, so that they can be measured."
            )
        return knowledge

    def _lacks(self, knowledge: Knowledge, seed: int) -> Iterator[str]:
        """What the knowledge has not measured, or has measured otherwise than the recipe says."""
        for family in self.families_needed:
            wanted = component_key("meta_features", family.name, family.build())
            stored = family.label in knowledge.families_of_meta_features
            if not stored or knowledge.meta_features(family.label).keys[family.label] != wanted:
                yield f"the meta-features {family.label} as they are installed"

        given = self.measuring.model_dump(exclude_unset=True)
        alike = {key: value for key, value in given.items() if key not in Sampling.model_fields}
        demands = {LABELS: given, SAMPLED: alike | self.sampling.model_dump(exclude_unset=True)}
        for name, settings in self._experiments().items():
            results = knowledge.results(name) if name in knowledge.experiments else None
            keys = set(map(canonical, results.candidates)) if results else set()
            columns = Experiment(name, settings, seed).columns
            if missing := [label for key, label in columns.items() if key not in keys]:
                yield f"{', '.join(missing)}{' on samples' if name == SAMPLED else ''}"
            for known, protocol in zip(results.datasets, results.protocols, strict=True) if results else ():
                for key, value in demands[name].items():
                    if _effect(key, value, known.rows) != _effect(key, protocol[key], known.rows):
                        yield f"{known.name} with {key}: {value}, only with {protocol[key] or 'every row'}"

    def _chosen(self, knowledge: Knowledge, default: Sequence[str] = ()) -> Knowledge:
        names = self.collections or default
        datasets = [known.name for name in names for known in knowledge.collection(name).datasets]
        return knowledge.only(datasets) if names else knowledge

    def _study_run(self, run: Run, knowledge: Knowledge) -> StudyRun:
        families, builders = ([c.label for c in chosen] for chosen in (self.families_needed, self.builders))
        corpus = Corpus.read(knowledge, self._kernel_labels(), families, builders)
        return StudyRun(self, corpus, run.seed, run.out / "study.sqlite")

    def _view(self, study: StudyRun, validation: str) -> Table:
        """At the first beta: the lead recommender, those one change from it, and the comparators."""
        names = {self.lead: self.lead.name}
        names |= {method: f"  {method.changes_from(lead)[0]}" for method, lead in self.against_lead}
        names |= {rival: rival.name for rival in self.rivals_of(self.lead)}
        shown = _SHOWN | ({"sampled ARR": "sampled_arr"} if self.builders else {})
        rows = [
            (name, *map(study.answers[Cell(self.betas[0], validation, method)].mean, shown.values()))
            for method, name in names.items()
        ]
        title = f"Beta = {self.betas[0]:g}, {VALIDATIONS[validation]}"
        return grid(["method", *shown], rows, title, bold=[0])


def _effect(key: str, value: Any, rows: int) -> Any:
    """A limit on rows that a data set does not reach is as good as none."""
    return min(value or rows, rows) if key == "max_rows" else value
