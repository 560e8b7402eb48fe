"""What a knowledge base holds, apart from how a file lays it out.

Results are filed under what produced them: the data's content, a setting (the protocol) and a key (the
candidate). Settings and keys are canonical JSON. Names live apart, in a catalogue of data sets and
experiments that points at results. A change to anything measured points elsewhere, so nothing goes stale.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kernrec_plugins.knowledge import codec

EXPERIMENT = "experiment"
META_FEATURES = "meta_features"


class KnownDataset(NamedTuple):
    """The facts about a measured data set. None of its rows are kept."""

    name: str
    family: str
    collection: str
    digest: str
    rows: int
    columns: int
    classes: int  # 0 if the target is a number
    target: str = ""
    origin: str = ""
    source: str = ""

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"


class Listing(NamedTuple):
    """An experiment, or a family of meta-features, in the catalogue."""

    kind: str
    name: str
    definition: Any  # its part of the recipe, so that new data sets can be measured alike
    labels: tuple[str, ...]
    keys: tuple[str, ...]
    settings: dict[str, str]  # by the name of each data set that takes part


class Result(NamedTuple):
    """One candidate's arrays on one data set, with a JSON-able note such as the reason it failed."""

    key: str
    scores: dict[str, np.ndarray]
    note: dict[str, Any]


class Batch(NamedTuple):
    """Results on one data set under one setting, stacked and compressed score by score."""

    digest: str
    setting: str
    keys: tuple[str, ...]
    notes: dict[str, dict[str, Any]]  # by position, where there is one
    scores: dict[str, bytes]

    def results(self) -> Iterator[Result]:
        """The results that `batches_of` was given."""
        arrays = {name: codec.decode(stored) for name, stored in self.scores.items()}
        for i, key in enumerate(self.keys):
            yield Result(key, {name: array[i] for name, array in arrays.items()}, self.notes.get(str(i), {}))


def batches_of(digest: str, setting: str, results: Iterable[Result]) -> Iterator[Batch]:
    """One batch for each group of results whose arrays can be stacked."""
    alike: dict[tuple[Any, ...], list[Result]] = {}
    for result in results:
        form = tuple(sorted((name, array.dtype.str, array.shape) for name, array in result.scores.items()))
        alike.setdefault(form, []).append(result)
    for form, group in alike.items():
        scores = {name: codec.encode(np.stack([r.scores[name] for r in group])) for name, *_ in form}
        notes = {str(i): result.note for i, result in enumerate(group) if result.note}
        yield Batch(digest, setting, tuple(result.key for result in group), notes, scores)


@dataclass
class Contents:
    """The catalogue, and the batches by data digest and setting."""

    datasets: dict[str, KnownDataset] = field(default_factory=dict)
    listings: dict[tuple[str, str], Listing] = field(default_factory=dict)
    batches: dict[tuple[str, str], list[Batch]] = field(default_factory=dict)

    def add(self, batch: Batch) -> None:
        self.batches.setdefault((batch.digest, batch.setting), []).append(batch)

    def stored(self, digest: str, setting: str) -> set[str]:
        """The keys that have a result."""
        return set().union(*(batch.keys for batch in self.batches.get((digest, setting), ())))

    def finished(self, listing: Listing) -> tuple[KnownDataset, ...]:
        """The data sets that have every result of a listing."""

        def is_finished(known: KnownDataset) -> bool:
            place = known.digest, listing.settings[known.name]
            # An exported file holds each listing as one batch, which spares building a set.
            exact = any(batch.keys is listing.keys for batch in self.batches.get(place, ()))
            return exact or self.stored(*place).issuperset(listing.keys)

        return tuple(d for d in self.datasets.values() if d.name in listing.settings and is_finished(d))
