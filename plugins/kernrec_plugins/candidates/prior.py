"""What the knowledge base says about each regularisation path: a kernel, width, scaling and weighting."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from kernrec_core import registry
from kernrec_core.catalog import component
from kernrec_core.data.dataset import Dataset
from kernrec_plugins.knowledge import Knowledge, RankScaler

# A known data set's weight falls by a factor of e with this mean squared difference in percentile.
_BANDWIDTH = 0.08


@dataclass(frozen=True)
class Prior:
    """Arrays over (known data sets, paths). A path scores as its best C does, and -inf if it failed."""

    paths: list[list[dict[str, Any]]]  # the keys of each path's candidates
    scores: dict[str, np.ndarray]  # higher is better
    log_effort: np.ndarray  # the solver's work along the path, relative to `usual_work`
    meta_features: np.ndarray | None  # (known data sets, meta-features)
    names: list[str]
    families: np.ndarray  # as numbers
    kernels: np.ndarray  # of each path, like the next
    scalings: np.ndarray

    def of_rows(self, rows: list[int]) -> "Prior":
        """What some of the known data sets say."""
        return replace(
            self,
            scores={name: scores[rows] for name, scores in self.scores.items()},
            log_effort=self.log_effort[rows],
            meta_features=None if self.meta_features is None else self.meta_features[rows],
            names=[self.names[row] for row in rows],
            families=self.families[rows],
        )

    def weights(self, data: Dataset) -> np.ndarray:
        """How much each known data set says about this one. They sum to 1."""
        # Twenty data sets from one source are not twenty witnesses.
        weights = np.bincount(self.families)[self.families] ** -0.5
        if self.meta_features is not None:
            family = component("meta_features", registry.default("autosvc")["meta_features"])
            own = np.array(list(family.extract(data).values()))
            every = np.vstack([self.meta_features, own])
            percentiles = RankScaler.learn(every).transform(every)
            weights *= np.exp(-((percentiles[:-1] - percentiles[-1]) ** 2).mean(axis=1) / _BANDWIDTH)
        return weights / weights.sum()


def usual_work(rows: Any, classes: Any) -> Any:
    """How the solver's work grows: steps in proportion to rows, each over one pair of classes."""
    return rows * (classes - 1) * (2 * rows / classes + 250)


def prior_of(knowledge: Knowledge) -> Prior | None:
    """None if the knowledge has no grid. Nothing is trained, so holding out a family is cheap."""
    whole = _prior_of_whole(knowledge.whole)
    if whole is None or knowledge is knowledge.whole:
        return whole
    kept = {known.name for known in knowledge.datasets}
    rows = [row for row, name in enumerate(whole.names) if name in kept]
    return whole.of_rows(rows) if rows else None


@lru_cache(maxsize=4)
def _prior_of_whole(knowledge: Knowledge) -> Prior | None:
    settings = registry.default("autosvc")
    experiment, family = settings["experiment"], settings["meta_features"]
    if experiment not in knowledge.experiments:
        return None
    described = family in knowledge.families_of_meta_features
    knowledge = knowledge.complete([experiment], [family] if described else [])
    if not knowledge.datasets:
        return None
    results = knowledge.results(experiment)
    paths, columns = _paths(results.candidates)

    def best(name: str, sign: float = 1.0) -> np.ndarray:
        means = (sign * results.means(name)).astype(np.float32)
        return np.ascontiguousarray(np.fmax.reduce(means[:, columns], axis=1, initial=-np.inf))

    sampled = [protocol["max_rows"] or np.inf for protocol in results.protocols]
    rows = np.minimum([known.rows for known in knowledge.datasets], sampled)
    usual = usual_work(rows, np.array([known.classes for known in knowledge.datasets]))
    return Prior(
        paths,
        {"auc": best("auc"), "accuracy": best("accuracy"), "brier": best("brier", -1.0)},
        np.log(np.maximum(best("work"), 1) / usual[:, None]).astype(np.float32),
        knowledge.meta_features([family]).values if described else None,
        [known.name for known in knowledge.datasets],
        np.unique([known.family for known in knowledge.datasets], return_inverse=True)[1],
        *(np.array([path[0][key] for path in paths]) for key in ("kernel", "scaling")),
    )


def _paths(keys: list[dict[str, Any]]) -> tuple[list[list[dict[str, Any]]], np.ndarray]:
    """Each path's keys, and their columns as (Cs, paths). Short paths repeat their last column."""
    grouped: dict[str, list[tuple[float, int, dict[str, Any]]]] = {}
    for column, key in enumerate(keys):
        if "kernel" in key:
            # "after" lists the smaller values of C from which a result was warm-started.
            path = {name: value for name, value in key.items() if name not in ("C", "after")}
            grouped.setdefault(repr(path), []).append((key["C"], column, key))
    whole = [sorted(path) for path in grouped.values()]
    # The largest C is by far the slowest, and no use on noisy data, so each path also comes without it.
    paths = whole + [path[:-1] for path in whole if len(path) > 2]
    longest = max(map(len, paths))
    columns = [[path[min(k, len(path) - 1)][1] for path in paths] for k in range(longest)]
    return [[key for *_, key in path] for path in paths], np.array(columns)
