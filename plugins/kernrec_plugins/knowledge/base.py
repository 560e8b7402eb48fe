"""A knowledge base in memory, and views of some of its data sets."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from kernrec_core.errors import InputError, suggest
from kernrec_core.parameters import require_choice
from kernrec_core.terminal import log
from kernrec_plugins.knowledge.records import EXPERIMENT, META_FEATURES, Contents, KnownDataset
from kernrec_plugins.knowledge.results import MetaFeatures, Results, Unpacked
from kernrec_plugins.knowledge.sqlite import contents_of

FILE_NAME = "knowledge.sqlite"
SHIPPED = Path(__file__).with_name("shipped.sqlite")
SHIPPED_REGRESSION = SHIPPED.with_stem("shipped-regression")

KnowledgeLike: TypeAlias = "Knowledge | str | os.PathLike[str] | None"


@dataclass(frozen=True, eq=False, repr=False)
class Knowledge:
    """Measurements on known data sets. Get one with `Knowledge.of`.

    It is a snapshot that never changes and keeps no file open. Views of it cost almost nothing.

    Attributes
    ----------
    path : Path
        The file that it was read from.
    datasets : tuple of KnownDataset
        The data sets in this view.

    Examples
    --------
    >>> iris = Knowledge.of(None).only("iris")
    >>> iris.results("labels").means("auc").shape  # data sets, kernels
    (1, 11)
    """

    path: Path
    datasets: tuple[KnownDataset, ...]
    _contents: Contents
    _unpacked: dict[tuple[str, str], Unpacked] = field(default_factory=dict)
    _viewed: "Knowledge | None" = None

    @staticmethod
    def of(knowledge: KnowledgeLike = None, task: str | None = None) -> "Knowledge":
        """The shipped base for None; otherwise a file, a run's output folder, or a `Knowledge` as it is.

        `task`, "classification" or "regression", chooses the shipped base, and refuses a base for the other.
        """
        require_choice("task", task, (None, "classification", "regression"))
        found = knowledge if isinstance(knowledge, Knowledge) else _current(file_of(knowledge, task))
        if not found.datasets and found is not knowledge:
            raise InputError(f"{found.path} holds no data sets. Build it with a `knowledge` step.")
        if task and (other := {known.task for known in found.datasets} - {task}):
            raise InputError(
                f"{found.path} holds knowledge of {other.pop()}, not of {task}. Check the task, or choose "
                "another base."
            )
        return found

    @property
    def whole(self) -> "Knowledge":
        """The knowledge that this is a view of, or itself."""
        return self._viewed or self

    @property
    def experiments(self) -> tuple[str, ...]:
        """The names that `results` takes."""
        return self._names(EXPERIMENT)

    @property
    def families_of_meta_features(self) -> tuple[str, ...]:
        """The names that `meta_features` takes."""
        return self._names(META_FEATURES)

    def without_families(self, families: str | Iterable[str]) -> "Knowledge":
        """The data sets outside these families. An unknown family holds nothing out, with a warning."""
        held_out, present = set(_several(families)), {known.family for known in self.whole.datasets}
        for name in sorted(held_out - present):
            hint = suggest(name, sorted(present))
            log.warning(f"There is no family {name!r} to hold out. {hint}")
        return self._where(lambda known: known.family not in held_out)

    def collection(self, name: str) -> "Knowledge":
        """The data sets of one collection, such as "paper"."""
        if name not in (names := dict.fromkeys(known.collection for known in self.datasets)):
            raise InputError(f"{self.path} has no collection {name!r}. {suggest(name, names)}")
        return self._where(lambda known: known.collection == name)

    def only(self, names: str | Iterable[str]) -> "Knowledge":
        """The data sets with these names, in stored order."""
        wanted, present = set(_several(names)), [known.name for known in self.datasets]
        for name in sorted(wanted.difference(present)):
            raise InputError(f"{self.path} has no data set {name!r}. {suggest(name, present)}")
        return self._where(lambda known: known.name in wanted)

    def complete(
        self, experiments: str | Iterable[str] = (), meta_features: str | Iterable[str] = ()
    ) -> "Knowledge":
        """The data sets that have all of these, so that their arrays line up row for row."""
        needed = [self._unpack(EXPERIMENT, name).row for name in _several(experiments)]
        needed += [self._unpack(META_FEATURES, name).row for name in _several(meta_features)]
        return self._where(lambda known: all(known.name in rows for rows in needed))

    def results(self, experiment: str) -> Results:
        """One experiment, on the data sets that have finished it."""
        return Results(self._unpack(EXPERIMENT, experiment), self.datasets)

    def meta_features(self, families: str | Iterable[str] | None = None) -> MetaFeatures:
        """These families side by side (default: all), on the data sets that have them all."""
        names = _several(self.families_of_meta_features if families is None else families)
        stored = [self._unpack(META_FEATURES, name) for name in names]
        return MetaFeatures.of(stored, self.complete(meta_features=names).datasets)

    def __repr__(self) -> str:
        return f"<Knowledge of {len(self.datasets)} data sets from {self.path.name}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Knowledge":
        return self  # scikit-learn copies every parameter when it clones an estimator

    def __reduce__(self) -> tuple[Any, ...]:
        return Knowledge, (self.path, self.datasets, self._contents)

    def _where(self, keep: Callable[[KnownDataset], bool]) -> "Knowledge":
        return replace(self, datasets=tuple(filter(keep, self.datasets)), _viewed=self.whole)

    def _names(self, kind: str) -> tuple[str, ...]:
        return tuple(name for listed, name in self._contents.listings if listed == kind)

    def _unpack(self, kind: str, name: str) -> Unpacked:
        if (listing := self._contents.listings.get((kind, name))) is None:
            what = "experiment" if kind == EXPERIMENT else "meta-features"
            raise InputError(
                f"{self.path} has no {what} called {name!r}. {suggest(name, self._names(kind))} "
                "A recipe's `knowledge` step measures more."
            )
        if (kind, name) not in self._unpacked:
            self._unpacked[kind, name] = Unpacked(self._contents, listing, self.path)
        return self._unpacked[kind, name]


def file_of(knowledge: object, task: str | None = None) -> Path:
    """The existing file that None, a path or an output folder stands for."""
    if not (knowledge is None or isinstance(knowledge, str | os.PathLike)):
        raise InputError(f"knowledge must be the path of a knowledge base or None, not {knowledge!r}.")
    shipped = SHIPPED_REGRESSION if task == "regression" else SHIPPED
    path = shipped if knowledge is None else Path(knowledge)
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(
            f"There is no knowledge base at {path}. Check the path, or build one with a `knowledge` step."
        )
    return path


def merged(paths: Iterable[Path]) -> Contents:
    """All of these files. Where names meet, the later file wins; equal experiments pool their data sets."""
    whole = Contents()
    for path in paths:
        contents = _current(path)._contents  # noqa: SLF001 (a class of this file)
        whole.datasets |= contents.datasets
        for place, listing in contents.listings.items():
            earlier = whole.listings.get(place, listing)
            pooled = earlier.settings if earlier.keys == listing.keys else {}
            whole.listings[place] = listing._replace(settings=pooled | listing.settings)
        for place, batches in contents.batches.items():
            whole.batches.setdefault(place, []).extend(batches)
        if len({known.task for known in whole.datasets.values()}) > 1:
            raise InputError(f"{path} would mix classification with regression. Keep a base for each task.")
    return whole


def _current(path: Path) -> Knowledge:
    """The file is read again only if it has changed."""
    try:
        with path.open("rb") as file:
            # SQLite's count of commits tells apart two states within one tick of the file system's clock.
            status, commits = path.stat(), file.read(28)[24:]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    return _opened(path.absolute(), status.st_ino, status.st_mtime_ns, status.st_size, commits)


@lru_cache(maxsize=4)
def _opened(path: Path, *state: object) -> Knowledge:
    contents = contents_of(path)
    return Knowledge(path, tuple(contents.datasets.values()), contents)


def _several(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
