"""What a recommender learns from: known data sets, their meta-features and their applicable kernels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.catalog import component, require_installed
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError, listed
from kernrec_plugins.evaluation import applicable_kernels, skill
from kernrec_plugins.knowledge import Knowledge, KnownDataset, component_key

EXPERIMENT = "labels"
_REBUILD = "Run the `knowledge` step that built it again; only what is missing is measured."


@dataclass(frozen=True, eq=False)
class Experience:
    """The paper's meta-knowledge for one beta. Rows follow `datasets`."""

    datasets: tuple[KnownDataset, ...]
    kernels: list[str]
    keys: dict[str, dict[str, Any]]  # each meta-feature family's name, version and parameters
    names: list[str]  # of the meta-features
    features: np.ndarray  # (data sets, meta-features)
    applicable: np.ndarray  # (data sets, kernels)
    cost: np.ndarray  # (data sets, kernels) means over the folds
    rows: np.ndarray  # (data sets,) those that the kernels were measured on
    candidates: list[dict[str, Any]]  # each kernel's key: its parameters, C and scaling

    @classmethod
    def of(
        cls, knowledge: Knowledge, families: Sequence[str], beta: float, among: Collection[str] | None = None
    ) -> "Experience":
        """From the data sets of `knowledge` that have both kernel results and these families.

        With `among`, kernels' names or labels, it is as if no others had been measured.
        """
        complete = knowledge.complete(EXPERIMENT, families)
        if not complete.datasets:
            raise InputError(
                f"{knowledge.path} has no data set with both kernel results and meta-features. {_REBUILD}"
            )
        results, described = complete.results(EXPERIMENT), complete.meta_features(families)
        columns = [j for j, key in enumerate(results.candidates) if "comparator" not in key]
        if among is not None:
            known = [results.labels[j] for j in columns]
            columns = [j for j in columns if {results.labels[j], results.candidates[j]["kernel"]} & {*among}]
            if not columns:
                raise InputError(
                    f"The knowledge base has not measured {listed([*among])}. It knows {', '.join(known)}. "
                    "`kernrec evaluate` measures any kernel."
                )
        is_regression = complete.datasets[0].task == "regression"
        auc = (skill(results.scores("rmse")) if is_regression else results.scores("auc"))[:, columns]
        cost = results.scores("cost")[:, columns]
        by_dataset = ((auc[i, :, :n].T, cost[i, :, :n].T) for i, n in enumerate(results.folds))
        applicable = np.array([applicable_kernels(*folds, beta)[1] for folds in by_dataset])
        kernels = [results.labels[j] for j in columns]
        measured = zip(results.datasets, results.protocols, strict=True)
        rows = np.array([protocol["max_rows"] or known.rows for known, protocol in measured])
        facts = complete.datasets, kernels, described.keys, described.names
        keys = [results.candidates[j] for j in columns]
        return cls(*facts, described.values, applicable, results.means("cost")[:, columns], rows, keys)

    def describe(self, data: Dataset) -> np.ndarray:
        """The meta-features of a new data set, measured as those of the known ones were."""
        values: dict[str, float] = {}
        for label, key in self.keys.items():
            name = key["meta_features"]
            require_installed("meta_features", name, "The knowledge base")
            family = component("meta_features", name, **key["params"])
            if component_key("meta_features", name, family) != key:
                raise InputError(
                    f"The knowledge base holds another version of the meta-features {label!r} than the "
                    f"installed one. {_REBUILD}"
                )
            values |= {f"{label}.{measure}": value for measure, value in family.extract(data).items()}
        for name in self.names:
            if not np.isfinite(values.get(name, np.nan)):
                raise InputError(
                    f"The meta-feature {name!r} has no finite value on this table. "
                    "Its family must define one for every table; until it does, leave the family out."
                )
        return np.array([values[name] for name in self.names], dtype=np.float64)
