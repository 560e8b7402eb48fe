"""The step that builds a knowledge base."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from kernrec_core.errors import InputError, listed
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import AnyNumberOf, RecipePath, Text
from kernrec_core.recipes.step import Outcome, Run, Step
from kernrec_core.registry import preset
from kernrec_core.terminal import counted, grid
from kernrec_plugins.building.build import Build
from kernrec_plugins.building.manifest import read_manifests
from kernrec_plugins.building.measurables import Description, Experiment, Measurable
from kernrec_plugins.building.settings import ExperimentSettings
from kernrec_plugins.cluster import executor_of
from kernrec_plugins.knowledge import (
    EXPERIMENT,
    FILE_NAME,
    META_FEATURES,
    Contents,
    Knowledge,
    file_of,
    merged,
)

_Sources = AnyNumberOf[Annotated[Literal["shipped"] | RecipePath, Field(union_mode="left_to_right")]]


class KnowledgeStep(Step):
    """Measure the data sets of a manifest, and store the results in `knowledge.sqlite` under `out`.

    Results are stored as they finish. A later run computes only what is missing or has changed.
    """

    needs_data = False

    data: RecipePath | None = None
    """A folder with a `manifest.csv`, or a folder of such folders. Default: the recipe's `data_dir`."""
    task: Literal["classification", "regression"] = "classification"
    """Whether the targets are classes or numbers. It also chooses which base `shipped` stands for."""
    extends: _Sources = Field([])
    """Knowledge to start from: `shipped`, or paths. Its experiments and meta-features become the defaults."""
    reuses: _Sources = Field([])
    """Knowledge that only saves work: its results serve where the data and the settings are the same."""
    meta_features: Annotated[list[Choice], ManyOf("meta_features")] | None = None
    """The families that describe each data set. Default: the paper's five."""
    experiments: dict[Text, ExperimentSettings] | None = None
    """What to cross-validate, by name. Default: `labels`, the paper's eleven kernels on 10 x 10 folds."""

    def check(self, run: Run) -> None:
        self._build(run, announce=True).check()

    def plan(self, run: Run) -> list[str]:
        build = self._build(run)
        build.plan()
        lines = [f"Bring {build.path} up to date for {counted(len(build.entries), 'data set')}."]
        for measurable, tally in build.tallies.items():
            missing, sets = counted(tally.missing, "result"), counted(tally.datasets, "data set")
            lines.append(f"{measurable.name}: {missing} to measure and {tally.stored:,} stored, on {sets}.")
        return lines + [f"Leave out {name}, which cannot be read." for name in build.failures]

    def run(self, run: Run) -> Outcome:
        build = self._build(run)
        build.run(executor_of(run))
        knowledge = Knowledge.of(build.path)
        rows, named = [], {}
        for measurable, tally in build.tallies.items():
            name = measurable.name
            rows.append((name, tally.datasets, tally.measured, tally.stored, round(tally.seconds)))
            if measurable.kind == EXPERIMENT:
                results = knowledge.only(build.loaded.datasets).results(name)
                sets = [known.name for known in results.datasets]
                capped = [dataset for dataset, row in zip(sets, results.capped, strict=True) if row.any()]
                named[f"In {name}, some fits stopped at the solver's limit on"] = capped
                failed = [f"{label} on {dataset}" for dataset, label in results.failures]
                named[f"In {name}, these gave no result:"] = failed
        named["These data sets failed, and the next run tries them again:"] = list(build.failures)
        notes = [f"{lead} {listed(names, most=10)}." for lead, names in named.items() if names]
        notes.append(f"{build.path} knows {counted(len(knowledge.datasets), 'data set')}.")
        found = {"knowledge": build.path, "datasets": len(knowledge.datasets)}
        found["measured"] = sum(tally.measured for tally in build.tallies.values())
        found["reused"] = sum(tally.stored for tally in build.tallies.values())
        table = grid(["measurement", "data sets", "new results", "reused", "CPU seconds"], rows)
        return Outcome(found | {"failures": build.failures}, [table, *notes])

    def _build(self, run: Run, announce: bool = False) -> Build:
        if (folder := self.data or run.data_dir) is None:
            raise InputError(
                "There are no data sets to measure. Give --data-dir, a folder with a manifest.csv."
            )
        path = run.out / FILE_NAME
        files, reused = (
            [file_of(source if isinstance(source, Path) else None, self.task) for source in sources]
            for sources in (self.extends, self.reuses)
        )
        if path.exists() and any(map(path.samefile, files)):
            raise InputError(f"{path} cannot extend itself. Choose another --out.")
        base = merged(files)
        if other := {known.task for known in base.datasets.values()} - {self.task}:
            raise InputError(f"The knowledge to extend is for another task. Set `task: {other.pop()}`.")
        entries = [replace(entry, task=self.task) for entry in read_manifests(folder, announce)]
        return Build(path, entries, self._measurables(base, run.seed), base, merged(reused))

    def _measurables(self, base: Contents, seed: int) -> list[Measurable]:
        def inherited(kind: str) -> dict[str, Any]:
            return {name: entry.definition for (of, name), entry in base.listings.items() if of == kind}

        experiments, families = self.experiments, self.meta_features
        try:
            if experiments is None:
                definitions = inherited(EXPERIMENT) or {"labels": {}}
                experiments = {name: ExperimentSettings.model_validate(d) for name, d in definitions.items()}
            if families is None:
                specs = inherited(META_FEATURES).values() or preset("meta_features")
                families = [Choice.of("meta_features", spec) for spec in specs]
        except (ValidationError, InputError) as error:
            reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise InputError(f"The knowledge to extend needs a plugin that is not here. {reason}") from error
        regression = self.task == "regression"
        measured = [Experiment(name, settings, seed, regression) for name, settings in experiments.items()]
        return [*measured, *map(Description, families)]
