"""The measurements that a study rests on, as arrays with a row for each data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kernrec_core.metrics import top_pick
from kernrec_plugins.evaluation import applicable_kernels
from kernrec_plugins.knowledge import Knowledge, KnownDataset

#: The experiments of a knowledge base that a study reads.
LABELS, SAMPLED = "labels", "mkl"


class Truth(NamedTuple):
    """Algorithm 2's verdict at one beta."""

    arr: np.ndarray  # (data sets, kernels); NaN for a kernel that failed
    applicable: np.ndarray  # (data sets, kernels) mask
    best: np.ndarray  # (data sets,) the kernel with the highest ARR


@dataclass(frozen=True)
class Scores:
    """One experiment: each data set's AUC and cost as (folds, columns). They are NaN where it has none."""

    labels: tuple[str, ...]
    fold_auc: Sequence[np.ndarray]
    fold_cost: Sequence[np.ndarray]
    protocols: Sequence[Mapping[str, Any]] = ()

    @classmethod
    def read(
        cls,
        knowledge: Knowledge,
        experiment: str,
        labels: Mapping[str, str],
        datasets: Sequence[KnownDataset],
    ) -> "Scores":
        """`labels` holds the stored label of each column, by the one to show."""
        results = knowledge.results(experiment)
        columns = [results.labels.index(label) for label in labels.values()]
        row = {known.name: position for position, known in enumerate(results.datasets)}
        row = {name: position for name, position in row.items() if results.folds[position]}
        absent = np.full((1, len(labels)), np.nan)
        auc, cost = (
            [results.of(row[d.name], score)[:, columns] if d.name in row else absent for d in datasets]
            for score in ("auc", "cost")
        )
        return cls(
            tuple(labels), auc, cost, [results.protocols[row[d.name]] for d in datasets if d.name in row]
        )

    @property
    def auc(self) -> np.ndarray:
        """(data sets, columns) means over the folds."""
        return np.array([folds.mean(axis=0) for folds in self.fold_auc])

    @property
    def cost(self) -> np.ndarray:
        """(data sets, columns) means over the folds."""
        return np.array([folds.mean(axis=0) for folds in self.fold_cost])

    def truth(self, beta: float, alpha: float) -> Truth:
        verdicts = [
            applicable_kernels(*folds, beta, alpha)
            for folds in zip(self.fold_auc, self.fold_cost, strict=True)
        ]
        arr, applicable = (np.array(rows) for rows in zip(*verdicts, strict=True))
        return Truth(arr, applicable, top_pick(arr))


@dataclass(frozen=True)
class Corpus:
    """`sampled` has the same kernels and then the comparators that build their own, all measured alike."""

    datasets: Sequence[KnownDataset]
    features: Mapping[str, np.ndarray]  # by family
    kernels: Scores
    sampled: Scores | None = None

    @classmethod
    def read(
        cls,
        knowledge: Knowledge,
        kernels: Mapping[str, str],
        families: Sequence[str],
        builders: Sequence[str],
    ) -> "Corpus":
        """The data sets that have every meta-feature and a kernel that worked.

        They are sorted by name, so that the order of a manifest changes no result.
        """
        knowledge = knowledge.complete(LABELS, families)
        auc = Scores.read(knowledge, LABELS, kernels, knowledge.datasets).auc
        worked = [d.name for d, row in zip(knowledge.datasets, auc, strict=True) if np.isfinite(row).any()]
        knowledge = knowledge.only(worked)
        order = sorted(range(len(worked)), key=worked.__getitem__)
        datasets = [knowledge.datasets[position] for position in order]
        return cls(
            datasets,
            {family: knowledge.meta_features(family).values[order] for family in families},
            Scores.read(knowledge, LABELS, kernels, datasets),
            Scores.read(knowledge, SAMPLED, {**kernels, **{b: b for b in builders}}, datasets)
            if builders
            else None,
        )
