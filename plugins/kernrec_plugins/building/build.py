"""Bring a knowledge base up to date: find what is missing, measure it, and store each part as it ends."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor, Task
from kernrec_core.progress import progress
from kernrec_core.terminal import log
from kernrec_plugins.building.loading import Loaded
from kernrec_plugins.building.manifest import Entry
from kernrec_plugins.building.measurables import Measurable, Measured, Workload
from kernrec_plugins.knowledge import (
    Batch,
    Contents,
    KnownDataset,
    Listing,
    Store,
    batches_of,
    contents_of,
    open_store,
)


class _PlannedTask(NamedTuple):
    """A workload, and where its results belong."""

    measurable: Measurable
    known: KnownDataset
    setting: str
    workload: Workload


@dataclass
class Tally:
    """The results of one experiment or family, counted over the manifest's data sets."""

    datasets: int = 0
    stored: int = 0
    missing: int = 0
    measured: int = 0
    seconds: float = 0.0


@dataclass
class Build:
    """The file `path` is to describe the data sets of `base` and of `entries`, measured for `measurables`.

    What it describes never depends on earlier runs. They only save work, and so does `reused`.
    """

    path: Path
    entries: Sequence[Entry]
    measurables: Sequence[Measurable]
    base: Contents
    reused: Contents

    tallies: dict[Measurable, Tally] = field(default_factory=dict, init=False)
    #: The first reason, by the data set's name.
    failures: dict[str, str] = field(default_factory=dict, init=False)

    def check(self) -> None:
        """Refuse to put results that were measured otherwise under a name that the base uses."""
        own = {entry.name for entry in self.entries}
        for measurable in self.measurables:
            if (theirs := self.base.listings.get((measurable.kind, measurable.name))) is None:
                continue
            for known in self.base.finished(theirs):
                setting = measurable.setting(known)
                if known.name not in own and setting and _missing(measurable, known, setting, self.base):
                    raise InputError(
                        f"The knowledge to extend measured {measurable.name!r} with other settings or "
                        f"versions (on {known.name!r}, for one), and the two cannot be mixed. If the recipe "
                        "sets `experiments` or `meta_features`, leave them out or use other names. If "
                        "another version of kernrec or a plugin built it, build it again."
                    )

    def plan(self) -> None:
        """Fill `tallies` and `failures`, writing nothing."""
        self._plan_tasks(contents_of(self.path))

    def run(self, executor: Executor) -> None:
        """Measure what is missing. A data set that fails goes into `failures`; the next run retries it."""
        with open_store(self.path) as store:
            planned = self._plan_tasks(store.contents)
            if not self.loaded.datasets:
                first = next(iter(self.failures.values()))
                raise InputError(f"No data set could be read. The first: {first}")
            store.add(self._inherited(store.contents))
            store.add(self._borrowed(store.contents))
            datasets = self.base.datasets | self.loaded.datasets
            store.set_catalogue(datasets.values(), self._listings(datasets))
            if planned:
                self._measure(planned, store, executor)
        if len(self.failures) == len(self.entries):
            raise InputError("Every data set failed. Correct what the warnings name, then run again.")

    @cached_property
    def loaded(self) -> Loaded:
        """The entries, read on first use."""
        loaded = Loaded(self.entries)
        for name, reason in loaded.failures.items():
            self._fail(name, reason)
        for name, known in loaded.datasets.items():
            if self.base.datasets.get(name, known).digest != known.digest:
                log.warning("Your data set %r takes the place of a known one with that name.", name)
        return loaded

    def _plan_tasks(self, contents: Contents) -> list[_PlannedTask]:
        """Largest first, so that no worker is left alone with a long task at the end."""
        planned: dict[tuple[str, ...], _PlannedTask] = {}
        for measurable in self.measurables:
            tally = self.tallies[measurable] = Tally()
            for known in self.loaded.datasets.values():
                if (setting := measurable.setting(known)) is None:
                    continue
                missing = _missing(measurable, known, setting, contents, self.base, self.reused)
                tally.datasets += 1
                tally.stored += len(measurable.columns) - len(missing)
                tally.missing += len(missing)
                for workload in measurable.workloads(known, missing) if missing else ():
                    # Two names for the same rows, or for the same experiment, share one task.
                    task = _PlannedTask(measurable, known, setting, workload)
                    planned.setdefault((known.digest, setting, *workload.keys), task)
        return sorted(planned.values(), key=lambda task: -task.workload.effort)

    def _inherited(self, contents: Contents) -> Iterator[Batch]:
        for place, batches in self.base.batches.items():
            stored = contents.stored(*place)
            yield from (batch for batch in batches if not stored.issuperset(batch.keys))

    def _borrowed(self, contents: Contents) -> Iterator[Batch]:
        for measurable, known in product(self.measurables, self.loaded.datasets.values()):
            if setting := measurable.setting(known):
                for batch in self.reused.batches.get((known.digest, setting), ()):
                    if not _missing(measurable, known, setting, contents).isdisjoint(batch.keys):
                        yield batch

    def _listings(self, datasets: dict[str, KnownDataset]) -> list[Listing]:
        listings = dict(self.base.listings)
        for measurable in self.measurables:
            kind, name, columns = measurable.kind, measurable.name, measurable.columns
            members = datasets if (kind, name) in listings else self.loaded.datasets
            settings = {n: setting for n, known in members.items() if (setting := measurable.setting(known))}
            labels, keys = tuple(columns.values()), tuple(columns)
            listings[kind, name] = Listing(kind, name, measurable.definition, labels, keys, settings)
        return list(listings.values())

    def _measure(self, planned: list[_PlannedTask], store: Store, executor: Executor) -> None:
        def tasks() -> Iterator[Task]:
            for task in planned:
                try:
                    yield task, (task.workload.work, self.loaded.data(task.known))
                except InputError as refusal:
                    self._fail(task.known.name, str(refusal))

        total, done, shown = sum(task.workload.effort for task in planned), 0.0, 0
        # The bar moves by effort: counting tasks, with the largest first, would overstate the time left.
        with progress("Measuring, per cent", total=100) as advance:
            for task, value, error, seconds in executor.run(operator.call, tasks()):
                error = error or self._store(task, value, store)
                if error:
                    self._fail(task.known.name, f"{task.measurable.name}: {error}")
                self.tallies[task.measurable].seconds += seconds
                log.debug("%s on %s took %.1f s.", task.measurable.name, task.known.name, seconds)
                done += task.workload.effort
                advance((reached := round(100 * done / total)) - shown)
                shown = reached

    def _store(self, task: _PlannedTask, measured: Measured, store: Store) -> str | None:
        setting, results = measured
        if setting != task.setting or [result.key for result in results] != list(task.workload.keys):
            return "The worker runs another version of kernrec or of a plugin. Install the same everywhere."
        stored = store.contents.stored(task.known.digest, setting)
        new = [result for result in results if result.key not in stored]
        store.add(batches_of(task.known.digest, setting, new))
        self.tallies[task.measurable].measured += len(new)
        return None

    def _fail(self, name: str, reason: str) -> None:
        if name not in self.failures:
            self.failures[name] = reason
            log.warning("%s failed, and the other data sets go on. %s", name, reason)


def _missing(measurable: Measurable, known: KnownDataset, setting: str, *places: Contents) -> set[str]:
    return set(measurable.columns).difference(*(each.stored(known.digest, setting) for each in places))
