"""Bring a knowledge base up to date: find what is missing, measure it, and store each part as it ends."""

import logging
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor, Task
from kernrec_core.progress import progress
from kernrec_plugins.building.loading import Loaded
from kernrec_plugins.building.manifest import Entry
from kernrec_plugins.building.subjects import Measured, Part, Subject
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

_log = logging.getLogger("kernrec")


class _Job(NamedTuple):
    subject: Subject
    known: KnownDataset
    setting: str
    part: Part


@dataclass
class Tally:
    """One subject's results, counted over the manifest's data sets."""

    datasets: int = 0
    stored: int = 0
    missing: int = 0
    measured: int = 0
    seconds: float = 0.0


@dataclass
class Build:
    """The file `path` is to describe the data sets of `base` and of `entries`, measured for `subjects`.

    What it describes never depends on earlier runs. They only save work, and so does `reused`.
    """

    path: Path
    entries: Sequence[Entry]
    subjects: Sequence[Subject]
    base: Contents = field(default_factory=Contents)
    reused: Contents = field(default_factory=Contents)

    #: By kind and name.
    tallies: dict[tuple[str, str], Tally] = field(default_factory=dict, init=False)
    #: The names of the entries that could be read.
    readable: list[str] = field(default_factory=list, init=False)
    #: The first reason, by the data set's name.
    failures: dict[str, str] = field(default_factory=dict, init=False)

    def check(self) -> None:
        """Refuse to put results that were measured otherwise under a name that the base uses."""
        own = {entry.name for entry in self.entries}
        for subject in self.subjects:
            if (theirs := self.base.listings.get((subject.kind, subject.name))) is None:
                continue
            for known in self.base.finished(theirs):
                setting = subject.setting(known)
                if known.name not in own and setting and _missing(subject, known, setting, self.base):
                    raise InputError(
                        f"The knowledge to extend measured {subject.name!r} with other settings or versions "
                        f"(on {known.name!r}, for one), and the two cannot be mixed. If the recipe sets "
                        "`experiments` or `meta_features`, leave them out or use other names. If another "
                        "version of kernrec or a plugin built it, build it again."
                    )

    def plan(self) -> None:
        """Fill `tallies` and `failures`, writing nothing."""
        self._jobs(self._load(), contents_of(self.path))

    def run(self, executor: Executor) -> None:
        """Measure what is missing. A data set that fails goes into `failures`; the next run retries it."""
        with open_store(self.path) as store:
            loaded = self._load()
            jobs = self._jobs(loaded, store.contents)
            if not loaded.datasets:
                raise InputError(
                    f"No data set could be read. The first: {next(iter(self.failures.values()))}"
                )
            store.add(self._inherited(store.contents))
            store.add(self._borrowed(loaded, store.contents))
            datasets = self.base.datasets | loaded.datasets
            store.set_catalogue(datasets.values(), self._listings(datasets, loaded))
            if jobs:
                self._measure(jobs, loaded, store, executor)
        if len(self.failures) == len(self.entries):
            raise InputError("Every data set failed. Correct what the warnings name, then run again.")

    def _load(self) -> Loaded:
        loaded = Loaded(self.entries)
        self.readable = list(loaded.datasets)
        for name, reason in loaded.failures.items():
            self._fail(name, reason)
        for name, known in loaded.datasets.items():
            if self.base.datasets.get(name, known).digest != known.digest:
                _log.warning("Your data set %r takes the place of a known one with that name.", name)
        return loaded

    def _jobs(self, loaded: Loaded, contents: Contents) -> list[_Job]:
        """Largest first, so that no worker is left alone with a long task at the end."""
        jobs: dict[tuple[str, ...], _Job] = {}
        for subject in self.subjects:
            tally = self.tallies[subject.kind, subject.name] = Tally()
            for known in loaded.datasets.values():
                if (setting := subject.setting(known)) is None:
                    continue
                missing = _missing(subject, known, setting, contents, self.base, self.reused)
                tally.datasets += 1
                tally.stored += len(subject.columns) - len(missing)
                tally.missing += len(missing)
                for part in subject.parts(known, missing) if missing else ():
                    # Two names for the same rows, or for the same experiment, share one task.
                    jobs.setdefault((known.digest, setting, *part.keys), _Job(subject, known, setting, part))
        return sorted(jobs.values(), key=lambda job: -job.part.effort)

    def _inherited(self, contents: Contents) -> Iterator[Batch]:
        for place, batches in self.base.batches.items():
            stored = contents.stored(*place)
            yield from (batch for batch in batches if not stored.issuperset(batch.keys))

    def _borrowed(self, loaded: Loaded, contents: Contents) -> Iterator[Batch]:
        for subject, known in product(self.subjects, loaded.datasets.values()):
            if setting := subject.setting(known):
                for batch in self.reused.batches.get((known.digest, setting), ()):
                    if not _missing(subject, known, setting, contents).isdisjoint(batch.keys):
                        yield batch

    def _listings(self, datasets: dict[str, KnownDataset], loaded: Loaded) -> list[Listing]:
        listings = dict(self.base.listings)
        for subject in self.subjects:
            kind, name, columns = subject.kind, subject.name, subject.columns
            members = datasets if (kind, name) in listings else loaded.datasets
            settings = {n: setting for n, known in members.items() if (setting := subject.setting(known))}
            labels, keys = tuple(columns.values()), tuple(columns)
            listings[kind, name] = Listing(kind, name, subject.definition, labels, keys, settings)
        return list(listings.values())

    def _measure(self, jobs: list[_Job], loaded: Loaded, store: Store, executor: Executor) -> None:
        def tasks() -> Iterator[Task]:
            for job in jobs:
                try:
                    yield job, (job.part.work, loaded.data(job.known))
                except InputError as refusal:
                    self._fail(job.known.name, str(refusal))

        total, done, shown = sum(job.part.effort for job in jobs), 0.0, 0
        # The bar moves by effort: counting tasks, with the largest first, would overstate the time left.
        with progress("Measuring, per cent", total=100) as advance:
            for job, value, error, seconds in executor.run(operator.call, tasks()):
                error = error or self._store(job, value, store)
                if error:
                    self._fail(job.known.name, f"{job.subject.name}: {error}")
                self.tallies[job.subject.kind, job.subject.name].seconds += seconds
                _log.debug("%s on %s took %.1f s.", job.subject.name, job.known.name, seconds)
                done += job.part.effort
                advance((reached := round(100 * done / total)) - shown)
                shown = reached

    def _store(self, job: _Job, measured: Measured, store: Store) -> str | None:
        setting, results = measured
        if setting != job.setting or [result.key for result in results] != list(job.part.keys):
            return (
                "The worker runs another version of kernrec or of a plugin. Install the same on all machines."
            )
        stored = store.contents.stored(job.known.digest, setting)
        new = [result for result in results if result.key not in stored]
        store.add(batches_of(job.known.digest, setting, new))
        self.tallies[job.subject.kind, job.subject.name].measured += len(new)
        return None

    def _fail(self, name: str, reason: str) -> None:
        if name not in self.failures:
            self.failures[name] = reason
            _log.warning("%s failed, and the other data sets go on. %s", name, reason)


def _missing(subject: Subject, known: KnownDataset, setting: str, *places: Contents) -> set[str]:
    return set(subject.columns).difference(*(contents.stored(known.digest, setting) for contents in places))
