"""The whole procedure, from a table to a model. It imports no scikit-learn, so the command starts quickly."""

import logging
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.parameters import require_choice, require_positive, require_whole
from kernrec_core.threads import job_count, one_blas_thread
from kernrec_plugins.autosvc.final_fit import Choice, FinalFit
from kernrec_plugins.autosvc.goal import Goal, Space
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.model import Model
from kernrec_plugins.autosvc.prior import Prior, prior_of
from kernrec_plugins.autosvc.results import Fitted
from kernrec_plugins.autosvc.scoring import Scorer
from kernrec_plugins.autosvc.search import FIRST_ROUND_ROWS, search
from kernrec_plugins.autosvc.splits import Splits
from kernrec_plugins.grouping import find_dependence, with_groups
from kernrec_plugins.knowledge import Knowledge
from kernrec_plugins.svm import SCALINGS
from kernrec_plugins.svm.candidate import candidates_for
from kernrec_plugins.svm.training import training_data
from kernrec_plugins.svm.weights import checked_sample_weight, weights_of_classes

# Above these the learned kernel comes first. Who names kernels wants their exact SVMs, for as long as can be.
_MOST_EXACT_ROWS, _MOST_EXACT_ROWS_WITH_KERNELS = 1500, 20_000
_FEWEST_ROWS_TO_LEARN, _MOST_CLASSES_TO_LEARN, _LEAST_SECONDS_TO_LEARN = 100, 300, 2.0


@dataclass(frozen=True)
class Settings:
    """The parameters of `AutoSVC`, which describes them, with `seed` for `random_state`."""

    kernels: Any = None
    C: Any = None
    scaling: str | None = None
    scoring: Any = None
    cv: Any = None
    class_weight: Any = None
    budget: float | None = None
    knowledge: Any = None
    memory_mb: float = 1024
    n_jobs: int | None = 1
    seed: int = 0

    def limits(self) -> Limits:
        """The budget runs from now."""
        require_positive("memory_mb", self.memory_mb)
        require_whole("random_state", self.seed, 0)
        if self.budget is not None:
            require_positive("budget", self.budget)
        deadline = time.monotonic() + (self.budget or math.inf)
        return Limits(deadline, self.memory_mb * 2**20, job_count(self.n_jobs), self.seed)

    def space(self) -> Space:
        """The SVMs that may be tried."""
        require_choice("scaling", self.scaling, (None, *SCALINGS))
        listed = isinstance(self.C, Iterable) and not isinstance(self.C, str)
        Cs = list(self.C) if listed else [] if self.C is None else [self.C]
        if listed and not Cs:
            raise InputError("The list of values for C is empty. Give at least one, or leave C out.")
        for C in Cs:
            require_positive("C", C)
        return Space(candidates_for(self.kernels), sorted(set(map(float, Cs))), self.scaling)


def fit_model(X: Any, y: Any, settings: Settings, sample_weight: Any = None, groups: Any = None) -> Fitted:
    """What `AutoSVC.fit` does. Several threads may call it at once."""
    limits, space = settings.limits(), settings.space()
    prior = prior_of(Knowledge.of(settings.knowledge))
    columns, classes, data = training_data(X, y)
    weights = checked_sample_weight(sample_weight, data.y, classes)
    data = replace(with_groups(data, columns.names, groups), weights=weights)
    goal = _goal(settings, space, data, classes, X, groups)
    if len(goal.positions) < len(data.y):
        data = data.take(goal.positions)
    data.require_variation()
    data, notes = _with_copies_grouped(data, columns, goal)
    with one_blas_thread():
        choice = _choose(data, settings.kernels is not None, prior, goal, limits)
    notes += [
        *columns.notes,
        *([] if prior else ["The knowledge base has no grid of results, so the search had no guide."]),
        *(f"{label} failed: {reason}" for label, reason in choice.search.failures.items()),
        *(goal.scorer.notes if goal.scorer else ()),
        *choice.search.notes,
        *choice.notes,
    ]
    model = Model(columns, choice.encoder, classes, choice.members)
    return Fitted(model, choice.search, goal.training_weights(data.class_totals), notes)


def _choose(data: Dataset, has_kernels: bool, prior: Prior | None, goal: Goal, limits: Limits) -> Choice:
    """The learned kernel's modules are imported only when needed, as small tables are in a hurry."""
    rows, classes = len(data.y), len(data.class_counts)
    may_learn = (
        goal.space.is_free and isinstance(data.values, np.ndarray) and classes <= _MOST_CLASSES_TO_LEARN
    )
    # The learned kernel takes rows as independent and is judged on one split, which suits neither a few
    # subjects nor a user who gives `cv`.
    few_subjects = data.groups is not None and len(np.unique(data.groups)) <= _MOST_EXACT_ROWS
    wants_exact = has_kernels or few_subjects or goal.folds or goal.splits
    is_large = rows > (_MOST_EXACT_ROWS_WITH_KERNELS if wants_exact else _MOST_EXACT_ROWS)
    if may_learn and is_large and limits.seconds_left > _LEAST_SECONDS_TO_LEARN:
        from kernrec_plugins.autosvc.large_tables import choose

        if choice := choose(data, goal.space.kernels if has_kernels else None, prior, goal, limits):
            return choice
    if rows > FIRST_ROUND_ROWS:
        logging.getLogger("kernrec").info(
            f"Candidates will first be compared on a sample of the {rows:,} rows."
        )
    found, final = search(data, prior, goal, limits), FinalFit(data, goal, limits)
    members = final.members(found.finalists)
    found = replace(found, finalists=final.usable(found.finalists), failures=found.failures | final.failures)
    choice = Choice(found, members, final.encoder, final.notes)
    has_time = _LEAST_SECONDS_TO_LEARN < limits.seconds_left < math.inf
    if may_learn and has_time and rows >= _FEWEST_ROWS_TO_LEARN and not (is_large or wants_exact):
        from kernrec_plugins.autosvc.spare_time import with_learned_kernel

        return with_learned_kernel(choice, data, goal, limits)
    return choice


def _goal(settings: Settings, space: Space, data: Dataset, classes: np.ndarray, X: Any, groups: Any) -> Goal:
    scorer = None if settings.scoring is None else Scorer.of(settings.scoring, classes, data.y, X)
    class_weight = settings.class_weight
    if class_weight is None and settings.scoring == "balanced_accuracy" and not space.only_svm:
        class_weight = "balanced"
    folds: Any = None
    splits = None
    if isinstance(settings.cv, Number):
        require_whole("cv", folds := settings.cv, 2)
    elif settings.cv is not None:
        splits = Splits.of(settings.cv, X, classes[data.y], groups)
        if data.groups is not None:
            splits.warn_of_split_groups(data.groups)
    class_weights = weights_of_classes(class_weight, classes, data.class_totals)
    positions = np.arange(len(data.y)) if data.weights is None else np.flatnonzero(data.weights)
    return Goal(space, scorer, class_weights, data.class_totals, folds, splits, positions)


def _with_copies_grouped(data: Dataset, columns: Columns, goal: Goal) -> tuple[Dataset, list[str]]:
    """Warn of rows that are not independent. Splits of the user's own are left as they are."""
    found = find_dependence(data, columns.names)
    for warning in found.warnings:
        logging.getLogger("kernrec").warning(warning)
    if not found.copies or goal.splits:
        return data, []
    return replace(data, groups=found.copies.groups), ["The copies of each row were kept in one fold."]
