"""What a user passes to `fit`, checked, and turned into what a search needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Number
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError, listed
from kernrec_core.parameters import require_whole
from kernrec_core.terminal import counted, log, log_warnings
from kernrec_plugins.auto.plan import Plan, Shape, make_plan
from kernrec_plugins.auto.settings import FitSettings
from kernrec_plugins.candidates import Space
from kernrec_plugins.grouping import (
    SHARE_IN_PERIODS,
    Dependence,
    Split,
    encode_times,
    find_dependence,
    joined,
    random_splits,
    with_groups,
)
from kernrec_plugins.preprocessing import (
    checked_sample_weight,
    set_text_aside,
    training_data,
    weighted_rows,
    weights_of_classes,
    with_derived,
    with_model_encoder,
    without_ranges,
    without_wild_values,
)
from kernrec_plugins.validation import (
    Classes,
    Numbers,
    Objective,
    Scorer,
    Splits,
    Target,
    Validation,
    splits_of_cv,
    warn_of_split_groups,
)


@dataclass(frozen=True)
class TrainingTable:
    """What a user passes to `fit`, checked. Rows of weight 0 are left out of `data`."""

    columns: Columns
    classes: np.ndarray  # even those whose rows all have a weight of 0
    data: Dataset
    target: Target
    objective: Objective
    positions: np.ndarray  # of the rows in X
    given_splits: Sequence[Split]
    times: np.ndarray | None
    notes: list[str]

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        settings: FitSettings,
        space: Space,
        sample_weight: Any,
        groups: Any,
        time: Any = None,
        dependence: Dependence | None = None,
    ) -> "TrainingTable":
        table, texts = set_text_aside(X, settings.text)
        columns, classes, data = training_data(table, y, settings.task == "regression")
        if len(data.y) == 1:
            raise InputError("X has 1 sample, and a model needs more to learn from.")
        weights = checked_sample_weight(sample_weight, data.y, classes)
        data = replace(with_groups(data, columns.names, groups), weights=weights)
        times = encode_times(time, X, len(data.y))
        if times is not None and times.dtype.kind == "f" and not columns.sparse:
            columns = without_ranges(columns, (data.values == times[:, None]).all(axis=0))
        splits: list[Split] = []
        if isinstance(settings.cv, Number):
            require_whole("cv", settings.cv, 2)
        elif settings.cv is not None and times is not None:
            raise InputError("With time, cv can only be a number of periods. Leave out one of the two.")
        elif settings.cv is not None:
            labels = classes[data.y] if data.numbers is None else data.numbers
            splits = splits_of_cv(settings.cv, X, labels, groups)
            if data.groups is not None:
                warn_of_split_groups(splits, data.groups)
        class_weight, rows, notes = settings.class_weight, len(data.y), []
        if class_weight is None and settings.scoring == "balanced_accuracy" and not space.only_svm:
            class_weight = "balanced"
            notes.append(
                "For balanced_accuracy, probabilities and predictions count every class as equally common. "
                "A class_weight overrules that."
            )
        class_weights = weights_of_classes(class_weight, classes, data.class_totals)

        data, positions, trained = weighted_rows(data)
        if data.numbers is None:
            target: Target = Classes(classes[trained], data.y, settings.positive)
            if weightless := np.delete(classes, trained).tolist():
                notes.append(f"{listed(weightless)} had no weight, and is never predicted.")
        else:
            target = _numbers(data.numbers, positions, settings)
            data = replace(data, numbers=target.y)
        dependence = dependence or find_dependence(data, columns.names)
        log_warnings(dependence.warnings)
        if not splits:  # the user's own splits are left as they are
            data = _with_found_groups(data, dependence, notes)
        texts = {j: cells.iloc[positions] for j, cells in texts.items()}
        columns, data = with_derived(columns, data, texts, settings.date_parts, settings.seed)
        (data := with_model_encoder(data)).require_variation()
        scoring = settings.scoring
        scorer = None if scoring is None else Scorer.of(scoring, target, X, weights is not None)
        objective = Objective(scorer, None if class_weights is None else class_weights[trained])
        splits = [split.among(positions, rows) for split in splits]
        times = None if times is None else _if_splittable(times[positions], data, settings.seed)
        notes += scorer.notes if scorer else ()
        return cls(columns, classes, data, target, objective, positions, splits, times, notes)

    def plan(self, settings: FitSettings, space: Space) -> Plan:
        data = self.data
        shape = Shape(
            rows=len(data.y),
            groups=None if data.groups is None else len(np.unique(data.groups)),
            columns=len(data.encoder.sources),
            classes=len(data.class_counts),
            outside_largest_class=len(data.y) - int(data.class_counts.max()),
            is_sparse=self.columns.sparse,
            is_regression=isinstance(self.target, Numbers),
            has_long_tail=isinstance(self.target, Numbers) and self.target.loss_of_logs is not None,
        )
        folds = int(settings.cv) if isinstance(settings.cv, Integral) else None
        max_bytes = settings.memory_mb * 2**20
        return make_plan(shape, settings.method, tuple(space.narrowed_by), folds, settings.budget, max_bytes)

    def validation(self, plan: Plan, seed: int) -> Validation:
        if self.times is not None:
            count, share = (1, plan.held_out_share) if plan.held_out_share else (plan.folds, SHARE_IN_PERIODS)
            splits = Splits.forward(self.data, self.times, count, share, seed)
        else:
            held_out_rows = int((plan.held_out_share or 0) * len(self.data.y))
            splits = Splits(random_splits(self.data.y, self.data.groups, plan.folds, held_out_rows, seed))
        if self.given_splits:
            splits = Splits.given(self.given_splits, self.data, splits, seed)
        return Validation(self.data, self.target, self.objective, splits, self.positions)


def _with_found_groups(data: Dataset, found: Dependence, notes: list[str]) -> Dataset:
    """Otherwise the search would pick the candidate that best remembers its training rows."""
    groups = data.groups
    if found.copies:
        notes.append("The copies of each row were kept in one fold.")
        groups = found.copies.groups
    if data.groups is None and found.subject and found.subject.is_measurement:
        notes.append(
            f"Rows with the same {found.subject.name!r} were kept in one fold of the search, as they seem to "
            "be one subject's. Give groups, or splits of your own as cv, to overrule that."
        )
        subjects = found.subject.groups(data.values)
        groups = subjects if groups is None else joined(subjects, groups)
    return data if groups is data.groups else replace(data, groups=groups)


def _if_splittable(times: np.ndarray, data: Dataset, seed: int) -> np.ndarray | None:
    """An assessment's earliest rows may all have one time, and still need a model."""
    try:
        Splits.forward(data, times, 1, SHARE_IN_PERIODS, seed)
    except InputError as error:
        log.warning(f"{error} The candidates were compared on random rows instead.")
        return None
    return times


def _numbers(y: np.ndarray, positions: np.ndarray, settings: FitSettings) -> Numbers:
    if not np.ptp(y):
        log.warning(
            f"The target is {y[0]:g} in every row, so the model always answers that. Check the target."
        )
    tamed = without_wild_values(y) if settings.outliers == "clip" else y
    if len(wild := np.flatnonzero(tamed != y)):
        log.warning(
            f"The target lies far from all its other values in {counted(len(wild), 'row')}, such as "
            f"{y[wild[0]]:g} in row {positions[wild[0]] + 1:,}. So that these do not decide the model, they "
            f"were clipped to the others' range, {tamed.min():g} to {tamed.max():g}. Check them for slips. "
            "If they are real, give --outliers keep (in Python, outliers='keep')."
        )
    return Numbers.of(tamed)
