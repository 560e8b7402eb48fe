"""Stored results as arrays over data sets."""

import json
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.errors import InputError, suggest
from kernrec_plugins.knowledge import codec
from kernrec_plugins.knowledge.records import Batch, Contents, KnownDataset, Listing
from kernrec_plugins.knowledge.sqlite import reading


class Unpacked:
    """One listing over all of its finished data sets. Each score is decoded once, and all views share it."""

    def __init__(self, contents: Contents, listing: Listing, path: Path) -> None:
        self.listing, self.path = listing, path
        self.datasets = contents.finished(listing)
        self.row = {known.name: row for row, known in enumerate(self.datasets)}
        self.scores, self.means = cache(self._scores), cache(self._means)
        # Each batch, with its row, and the column of each of its results (-1 if it is not listed).
        self._placed: list[tuple[Batch, int, np.ndarray]] = []
        column = {key: position for position, key in enumerate(listing.keys)}
        places: dict[int, np.ndarray] = {}
        for row, known in enumerate(self.datasets):
            for batch in contents.batches[known.digest, listing.settings[known.name]]:
                if id(batch.keys) not in places:
                    places[id(batch.keys)] = np.array([column.get(key, -1) for key in batch.keys])
                if places[id(batch.keys)].max() >= 0:
                    self._placed.append((batch, row, places[id(batch.keys)]))

    @cached_property
    def score_names(self) -> list[str]:
        return sorted({name for batch, _, _ in self._placed for name in batch.scores})

    @cached_property
    def notes(self) -> dict[tuple[int, int], dict[str, Any]]:
        """By row and column."""
        return {
            (row, int(columns[int(position)])): note
            for batch, row, columns in self._placed
            for position, note in batch.notes.items()
            if columns[int(position)] >= 0
        }

    @cached_property
    def folds(self) -> np.ndarray:
        folds = np.zeros(len(self.datasets), dtype=np.int64)
        for batch, row, _ in self._placed:
            if batch.scores:
                folds[row] = max(folds[row], self._decode(min(batch.scores.values(), key=len)).shape[1])
        return folds

    def _scores(self, name: str) -> np.ndarray:
        if self._placed and name not in self.score_names:
            hint = suggest(name, self.score_names)
            raise InputError(f"{self.listing.name!r} in {self.path} has no score {name!r}. {hint}")
        parts = [(self._decode(b.scores[name]), r, c) for b, r, c in self._placed if name in b.scores]
        width = max((array.shape[1] for array, *_ in parts), default=0)
        dtype = np.result_type(np.float32, *{array.dtype for array, *_ in parts})
        # The spare column at the end takes the results that are not wanted.
        table = np.full((len(self.datasets), len(self.listing.keys) + 1, width), np.nan, dtype)
        for array, row, columns in parts:
            table[row, columns, : array.shape[1]] = array
        return table[:, :-1]

    def _means(self, name: str) -> np.ndarray:
        scores = self.scores(name)
        with np.errstate(invalid="ignore"):
            return np.nansum(scores, axis=2, dtype=np.float64) / (~np.isnan(scores)).sum(axis=2)

    def _decode(self, stored: bytes) -> np.ndarray:
        with reading(self.path):
            return codec.decode(stored)


class Results:
    """One experiment. Rows follow `datasets`; columns follow `labels` and `candidates`."""

    def __init__(self, unpacked: Unpacked, datasets: Sequence[KnownDataset]) -> None:
        self._all = unpacked
        self.datasets = tuple(known for known in datasets if known.name in unpacked.row)
        self.labels = list(unpacked.listing.labels)
        self._rows = np.array([unpacked.row[known.name] for known in self.datasets], dtype=np.int64)

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        """The key of each column."""
        return [json.loads(key) for key in self._all.listing.keys]

    @cached_property
    def protocols(self) -> list[dict[str, Any]]:
        """How each data set was measured. `max_rows` is None where every row was used."""
        return [json.loads(self._all.listing.settings[known.name]) for known in self.datasets]

    @property
    def score_names(self) -> list[str]:
        return self._all.score_names

    @property
    def folds(self) -> np.ndarray:
        """(data sets,) the number of folds, over all repeats."""
        return self._all.folds[self._rows]

    def scores(self, name: str) -> np.ndarray:
        """(data sets, candidates, folds). NaN for a failed candidate, and after a data set's last fold."""
        return self._all.scores(name)[self._rows]

    def means(self, name: str) -> np.ndarray:
        """(data sets, candidates) means over the folds. NaN for a failed candidate."""
        return self._all.means(name)[self._rows]

    def of(self, position: int, name: str) -> np.ndarray:
        """(folds, candidates) for one data set."""
        row = self._rows[position]
        return self._all.scores(name)[row, :, : self._all.folds[row]].T.astype(np.float64, order="C")

    @property
    def capped(self) -> np.ndarray:
        """(data sets, candidates) the number of fits that stopped at the solver's limit."""
        counts = np.zeros((len(self._all.datasets), len(self.labels)), dtype=np.int64)
        for place, note in self._all.notes.items():
            counts[place] = note.get("capped", 0)
        return counts[self._rows]

    @property
    def failures(self) -> dict[tuple[str, str], str]:
        """The reasons, by data set and label."""
        rows = set(self._rows.tolist())
        return {
            (self._all.datasets[row].name, self.labels[column]): note["failure"]
            for (row, column), note in sorted(self._all.notes.items())
            if row in rows and "failure" in note
        }


class MetaFeatures(NamedTuple):
    """A (data sets, meta-features) matrix, with each column's name and family, and each family's key."""

    datasets: tuple[KnownDataset, ...]
    values: np.ndarray
    names: list[str]
    families: list[str]
    keys: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, stored: Sequence[Unpacked], datasets: tuple[KnownDataset, ...]) -> "MetaFeatures":
        blocks, names, families = [np.empty((len(datasets), 0))], [], []
        for family in stored:
            label, notes = family.listing.name, list(family.notes.values())
            if any(note != notes[0] for note in notes):
                raise InputError(
                    f"The meta-features {label!r} in {family.path} differ in name between data sets. "
                    "A family must give the same names, in the same order, for every data set."
                )
            own = notes[0]["names"] if notes else []
            blocks.append(family.scores("values")[[family.row[known.name] for known in datasets], 0])
            names += [f"{label}.{name}" for name in own]
            families += [label] * len(own)
        keys = {family.listing.name: json.loads(family.listing.keys[0]) for family in stored}
        return cls(datasets, np.hstack(blocks), names, families, keys)
