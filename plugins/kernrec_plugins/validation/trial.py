"""A candidate's held-out predictions, and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from kernrec_plugins.svm import Candidate
from kernrec_plugins.validation.objective import BUILT_IN, Objective
from kernrec_plugins.validation.target import Target


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Rows that were predicted by models which had not seen them. A row comes once for each such split."""

    target: Target
    positions: np.ndarray  # in X
    split: np.ndarray
    strata: np.ndarray  # the classes, or ranges of a number
    groups: np.ndarray  # a row with no group is its own
    weights: np.ndarray | None
    class_weights: np.ndarray | None
    #: In a sample, the factor for each class that is part of `weights`.
    sampling_weights: np.ndarray | None = None

    @cached_property
    def shares(self) -> np.ndarray:
        """Each row's part in a mean, under the weights of rows and classes. They sum to 1."""
        shares = np.ones(len(self.split)) if self.weights is None else self.weights
        shares = shares if self.class_weights is None else shares * self.class_weights[self.strata]
        return shares / shares.sum()

    @cached_property
    def independent_rows(self) -> int:
        """How many different rows, or groups, there are."""
        return len(np.unique(self.groups))

    @cached_property
    def by_split(self) -> list[np.ndarray]:
        """The places of each split's rows."""
        order = np.argsort(self.split, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.split[order])) + 1)

    @cached_property
    def keys(self) -> np.ndarray:
        """They tell the same prediction in another set."""
        return self.split.astype(np.int64) << 40 | self.positions

    def take(self, places: np.ndarray) -> "HeldOut":
        """Some of the rows."""
        weights = None if self.weights is None else self.weights[places]
        parts = {name: getattr(self, name)[places] for name in ("positions", "split", "strata", "groups")}
        return replace(self, target=self.target.take(places), weights=weights, **parts)

    def mirroring(self, class_totals: np.ndarray) -> "HeldOut":
        """With weights that give the classes these totals, as a sample may hold more of a rare class."""
        weights = np.ones(len(self.split)) if self.weights is None else self.weights
        own = np.bincount(self.strata, weights, len(class_totals))
        expected = class_totals * own.sum() / class_totals.sum()
        factors = np.divide(expected, own, out=np.ones(len(own)), where=own > 0)
        return replace(self, weights=weights * factors[self.strata], sampling_weights=factors)

    def standard_error(self, values: np.ndarray) -> float:
        """Of the mean of a value for each row. A group's rows err together."""
        terms = self.shares * (values - values @ self.shares)
        return float(np.linalg.norm(np.bincount(np.unique(self.groups, return_inverse=True)[1], terms)))


@dataclass(frozen=True, eq=False)
class Trial:
    """One candidate of the kind `method`, tried on so many `rows`."""

    method: str
    candidate: Candidate
    reason: str
    rows: int
    calibration: Any  # for the model of all rows; it turns the kind's scores into predictions
    held_out: HeldOut
    predictions: np.ndarray
    capped: bool = False  # whether a solver stopped short of the optimum
    scoring: str | None = None
    #: The metric that the user asked for: in each split, and over all. NaN where it is undefined.
    split_scores: np.ndarray | None = None
    asked: float | None = None

    @cached_property
    def losses(self) -> np.ndarray:
        """Half of each row's squared error."""
        errors = self.held_out.target.errors(self.predictions)
        return np.einsum("ij,ij->i", errors, errors) / 2

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Over all held-out rows together."""
        return self.held_out.target.metrics(self.predictions, self.held_out.weights)

    @property
    def path(self) -> tuple[str, str, str, bool]:
        """Names its regularisation path: the same for trials that differ only in C."""
        return self.method, self.candidate.label, self.candidate.scaling, self.candidate.balanced

    @cached_property
    def score(self) -> float:
        """R², or 1 - the Brier score, which rewards ranking and deciding well and is less noisy than either.

        AUC or an accuracy, if the user asked for it, counts equally with it.
        """
        score, metric = 1 - float(self.losses @ self.held_out.shares), BUILT_IN.get(self.scoring or "")
        return score if metric is None else (score + self.metrics[metric]) / 2

    @property
    def test_score(self) -> float:
        """The metric that the user asked for, or else `score`."""
        return self.score if self.asked is None else self.asked

    @property
    def rank(self) -> tuple[float, float]:
        """The higher the better. `score` breaks ties, and decides if the user's metric is undefined."""
        return -np.inf if np.isnan(self.test_score) else self.test_score, self.score

    @property
    def test_score_by_split(self) -> np.ndarray:
        if self.split_scores is not None:
            return self.split_scores
        parts, shares = self.held_out.by_split, self.held_out.shares
        return np.array([1 - np.average(self.losses[part], weights=shares[part]) for part in parts])

    def scored_by(self, objective: Objective) -> "Trial":
        """With the metric that the user asked for, if any."""
        if (scorer := objective.scorer) is None:
            return self

        def measure(part: np.ndarray) -> float:
            rows = self.held_out.take(part)
            return scorer.measure(rows.target, self.predictions[part], rows.weights, rows.positions)

        scores = np.array([measure(part) for part in self.held_out.by_split])
        # Where no single split defines it, as with AUC and one row left out, all together may.
        mean = measure(np.arange(len(self.predictions))) if np.isnan(scores).all() else np.nanmean(scores)
        return replace(self, scoring=scorer.name, split_scores=scores, asked=float(mean))


def best_of(trials: Sequence[Trial]) -> Trial:
    """The winner."""
    return max(trials, key=lambda trial: trial.rank)


def best_of_each_path(trials: Sequence[Trial]) -> list[Trial]:
    """The best C of each regularisation path: the winner, then the others by their steadier `score`."""
    best: dict[tuple[str, str, str, bool], Trial] = {}
    for trial in [best_of(trials), *sorted(trials, key=lambda trial: -trial.score)]:
        best.setdefault(trial.path, trial)
    return list(best.values())


def on_common_rows(trials: Sequence[Trial], objective: Objective) -> list[Trial]:
    """The trials as they did on the predictions that all of them made, so that they can be compared."""
    sets = sorted({trial.held_out for trial in trials}, key=lambda held_out: -len(held_out.keys))
    common = reduce(np.intersect1d, (held_out.keys for held_out in sets))
    if len(common) == len(sets[0].keys):
        return list(trials)
    places = {held_out: np.flatnonzero(np.isin(held_out.keys, common)) for held_out in sets}
    shared = sets[0].take(places[sets[0]]).mirroring(np.bincount(sets[0].strata, sets[0].weights))
    narrowed = (replace(t, held_out=shared, predictions=t.predictions[places[t.held_out]]) for t in trials)
    return [trial.scored_by(objective) for trial in narrowed]
