"""The measurements that a study rests on, as arrays with a row for each data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_plugins.knowledge import Knowledge, KnownDataset, Results

#: The experiments of a knowledge base that a study reads.
LABELS, SAMPLED = "labels", "mkl"


@dataclass(frozen=True)
class Scores:
    """One experiment: each data set's AUC and cost as (folds, columns). They are NaN where it has none."""

    labels: tuple[str, ...]
    fold_auc: Sequence[np.ndarray]
    fold_cost: Sequence[np.ndarray]
    protocols: Sequence[Mapping[str, Any]] = ()

    @classmethod
    def read(cls, results: Results, labels: Mapping[str, str], datasets: Sequence[KnownDataset]) -> "Scores":
        """`labels` holds the stored label of each column, by the one to show."""
        columns = [results.labels.index(label) for label in labels.values()]
        row = {known: position for position, known in enumerate(results.datasets) if results.folds[position]}
        absent = np.full((1, len(labels)), np.nan)
        auc, cost = (
            [results.of(row[known], score)[:, columns] if known in row else absent for known in datasets]
            for score in ("auc", "cost")
        )
        protocols = [results.protocols[row[known]] for known in datasets if known in row]
        return cls(tuple(labels), auc, cost, protocols)

    @property
    def auc(self) -> np.ndarray:
        """(data sets, columns) means over the folds."""
        return np.array([folds.mean(axis=0) for folds in self.fold_auc])

    @property
    def cost(self) -> np.ndarray:
        """(data sets, columns) means over the folds."""
        return np.array([folds.mean(axis=0) for folds in self.fold_cost])


@dataclass(frozen=True)
class Corpus:
    """`sampled` has the same kernels and then the comparators that build their own, all measured alike."""

    datasets: Sequence[KnownDataset]
    features: Mapping[str, np.ndarray]  # by family
    kernels: Scores
    sampled: Scores | None = None

    @classmethod
    def read(
        cls, knowledge: Knowledge, kernels: Mapping[str, str], families: list[str], builders: list[str]
    ) -> "Corpus":
        """The data sets that have every meta-feature and a kernel that worked.

        They are sorted by name, so that the order of a manifest changes no result.
        """
        knowledge = knowledge.complete(LABELS, families)
        results = knowledge.results(LABELS)
        worked = [np.isfinite(row).any() for row in Scores.read(results, kernels, knowledge.datasets).auc]
        rows = sorted(np.flatnonzero(worked), key=lambda row: knowledge.datasets[row].name)
        datasets = [knowledge.datasets[row] for row in rows]
        features = {family: knowledge.meta_features(family).values[rows] for family in families}
        columns = {**kernels, **{label: label for label in builders}}
        sampled = Scores.read(knowledge.results(SAMPLED), columns, datasets) if builders else None
        return cls(datasets, features, Scores.read(results, kernels, datasets), sampled)
