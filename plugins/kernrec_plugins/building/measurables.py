"""What a build measures on each data set, and how that is cut into tasks.

Both kinds have a `definition`, their part of the recipe, which is stored with the results; and `columns`,
the label of each result by its key.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.choice import Choice
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.encoding import ENCODER_VERSION
from kernrec_core.errors import InputError
from kernrec_plugins.building.settings import ExperimentSettings, Grid
from kernrec_plugins.evaluation import EPSILON, CrossValidation, Protocol
from kernrec_plugins.knowledge import (
    EXPERIMENT,
    META_FEATURES,
    KnownDataset,
    Result,
    canonical,
    component_key,
    rounded,
    source_key,
)
from kernrec_plugins.svm import Candidate

# Effort is counted as rows squared, times fits. Candidates in one task share their distances, while small
# tasks balance better and lose less to a kill. This much takes seconds.
_TASK_EFFORT = 1e10
_SMALL_ROWS = 200  # below this, overheads outweigh the rows
_COMPARATOR_FITS = 30
_META_FEATURE_EFFORT = 5e7
_DESCRIPTION_SETTING = canonical({"encoder": ENCODER_VERSION})

#: The setting and the results, with the keys that the worker's own code gives them.
Measured = tuple[str, list[Result]]
#: The scores to store, each with its bits of mantissa. None keeps all.
Keep = Mapping[Any, int] | None


class Workload(NamedTuple):
    """A task's work on one data set, which can be pickled, and the keys of the results that it gives."""

    work: Callable[[Dataset], Measured]
    keys: Sequence[str]
    effort: float


class Description:
    """One family of meta-features, on every row."""

    kind = META_FEATURES

    def __init__(self, family: Choice) -> None:
        self.family, self.name, self.definition = family, family.label, family.spec
        self.columns = {_key(META_FEATURES, family): family.label}

    def setting(self, known: KnownDataset) -> str:
        return _DESCRIPTION_SETTING

    def workloads(self, known: KnownDataset, missing: set[str]) -> Iterator[Workload]:
        yield Workload(partial(_describe, self.family), list(self.columns), _META_FEATURE_EFFORT)


class Experiment:
    """SVMs and comparators, cross-validated on the same folds. `seed` serves if the settings have none."""

    kind = EXPERIMENT

    def __init__(self, name: str, settings: ExperimentSettings, seed: int, regression: bool = False) -> None:
        self.name, self.settings = name, settings
        seed = seed if settings.seed is None else settings.seed
        unused = set(Grid.model_fields) if settings.grids else None
        self.definition = settings.model_dump(mode="json", exclude=unused, exclude_none=True) | {"seed": seed}
        how = settings.model_dump(include={"calibrated", *CrossValidation.model_fields})
        self.protocol = Protocol(seed=seed, **how)

        candidates = [candidate for grid in settings.grids or [settings] for candidate in grid.candidates()]
        if regression:
            if settings.comparators or settings.calibrated or any(c.balanced for c in candidates):
                raise InputError(
                    f"The experiment {name!r} sets `comparators`, `calibrated` or `balanced`, which need "
                    "classes. Leave them out of a regression."
                )
            candidates = [replace(candidate, epsilon=EPSILON) for candidate in candidates]
        self._candidates = _by_key(candidates)
        self._comparators = {_key("comparator", choice): choice for choice in settings.comparators or ()}
        self.columns = {key: _label(candidate) for key, candidate in self._candidates.items()}
        self.columns |= {key: choice.label for key, choice in self._comparators.items()}

    def setting(self, known: KnownDataset) -> str | None:
        """What this data set's results are filed under; None if it takes no part."""
        if self.settings.collections and known.collection not in self.settings.collections:
            return None
        return _setting(self._protocol(known), self.settings.keep)

    def workloads(self, known: KnownDataset, missing: set[str]) -> Iterator[Workload]:
        """Work that gives at least the missing results."""
        protocol, keep = self._protocol(known), self.settings.keep
        each = ((protocol.max_rows or known.rows) + _SMALL_ROWS) ** 2 * protocol.repeats * protocol.folds
        wanted = [path for path in self._regularisation_paths if not missing.isdisjoint(path)]
        gathered: dict[str, Candidate] = {}
        for path in wanted:
            gathered |= path
            if len(gathered) * each >= _TASK_EFFORT or path is wanted[-1]:
                work = partial(_cross_validate, list(gathered.values()), protocol, keep)
                yield Workload(work, list(gathered), len(gathered) * each)
                gathered = {}
        for key, comparator in self._comparators.items():
            if key in missing:
                yield Workload(partial(_compare, comparator, protocol, keep), [key], _COMPARATOR_FITS * each)

    @cached_property
    def _regularisation_paths(self) -> list[dict[str, Candidate]]:
        """Candidates that differ only in C start from each other's solutions, so they stay together."""
        paths: dict[str, dict[str, Candidate]] = {}
        for key, candidate in self._candidates.items():
            paths.setdefault(candidate.path, {})[key] = candidate
        return list(paths.values())

    def _protocol(self, known: KnownDataset) -> Protocol:
        """A limit that leaves the rows as they are is no part of the key, so raising it repeats nothing."""
        is_small = known.rows <= (self.protocol.max_rows or known.rows)
        whole = is_small or known.collection in (self.settings.every_row or ())
        return self.protocol.model_copy(update={"max_rows": None}) if whole else self.protocol


Measurable = Description | Experiment


def _key(kind: str, component: Choice) -> str:
    return canonical(component_key(kind, component.name, component.build()))


def _label(candidate: Candidate) -> str:
    """Such as `rbf`, or `rbf(width=2), C=10` in a grid."""
    parts = [candidate.label, f"C={candidate.C:g}", candidate.scaling, "balanced"]
    shown = [True, candidate.C != 1, candidate.scaling != "standard", candidate.balanced]
    return ", ".join(compress(parts, shown))


def _by_key(candidates: Sequence[Candidate]) -> dict[str, Candidate]:
    """Each key lists the smaller values of C on its regularisation path: its last digits depend on them."""
    values: dict[str, set[float]] = {}
    for candidate in candidates:
        values.setdefault(candidate.path, set()).add(candidate.C)
    keyed = {}
    for candidate in candidates:
        before = sorted(C for C in values[candidate.path] if C < candidate.C)
        key = candidate.key() | source_key(candidate.kernel) | ({"after": before} if before else {})
        keyed[canonical(key)] = candidate
    return keyed


def _setting(protocol: Protocol, keep: Keep) -> str:
    return canonical(protocol.key() | ({"keep": dict(keep)} if keep else {}))


def _kept(scores: Mapping[str, Any], keep: Keep) -> dict[str, np.ndarray]:
    arrays = {name: np.asarray(values, dtype=np.float32) for name, values in scores.items()}
    if any(array.ndim != 1 for array in arrays.values()):
        raise InputError("Each score must be an array with one value for each fold.")
    return {name: rounded(arrays[name], keep[name]) for name in keep if name in arrays} if keep else arrays


def _cross_validate(candidates: list[Candidate], protocol: Protocol, keep: Keep, data: Dataset) -> Measured:
    from kernrec_plugins.evaluation import measure

    found = {canonical(m.candidate.key()): m for m in measure(data, candidates, protocol, n_jobs=1)}
    results = []
    for key, candidate in _by_key(candidates).items():
        measurement = found[canonical(candidate.key())]
        note = {"capped": int(measurement.capped), "failure": measurement.failure}
        results.append(Result(key, _kept(measurement.scores, keep), {k: v for k, v in note.items() if v}))
    return _setting(protocol, keep), results


def _compare(comparator: Choice, protocol: Protocol, keep: Keep, data: Dataset) -> Measured:
    scores = _kept(comparator.build().measure(data, protocol), keep)
    return _setting(protocol, keep), [Result(_key("comparator", comparator), scores, {})]


def _describe(family: Choice, data: Dataset) -> Measured:
    values = family.build().extract(data)
    if undefined := [name for name, value in values.items() if not np.isfinite(value)]:
        raise InputError(f"{family.label} gave no finite value for {', '.join(undefined)}. Define one.")
    scores = {"values": np.array(list(values.values()), dtype=np.float64)}
    return _DESCRIPTION_SETTING, [Result(_key(META_FEATURES, family), scores, {"names": list(values)})]
