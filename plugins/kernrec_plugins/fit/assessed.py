"""Fit a table, and assess the whole procedure, within the time that the user allows."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.terminal import log, log_warnings
from kernrec_core.threads import job_count
from kernrec_plugins.assessment import (
    LEVEL,
    Answers,
    Assessment,
    Design,
    Importance,
    Test,
    Tested,
    Tester,
    Tests,
    column_importance,
    run_splits,
    usual_folds,
)
from kernrec_plugins.auto import FitResult, FitSettings, Plan, fit_model
from kernrec_plugins.grouping import Split, encode_groups, encode_times
from kernrec_plugins.models import Model
from kernrec_plugins.preprocessing import set_text_aside, training_data
from kernrec_plugins.reports import muted
from kernrec_plugins.validation import BUILT_IN, Classes, Numbers, Scorer

# From this size on, a second fit would cost far more than the few rows that are kept out of the only one.
_FEWEST_ROWS_FITTED_ONCE, _SHARE_KEPT_OUT = 100_000, 0.1
# The same holds under a budget that is too small for two whole fits, at about this pace.
_SECONDS_PER_ROW_FOR_TWO_FITS = 1e-3
_MOST_FOLDS_IF_PRESSED, _FOLDS_BY_SUBJECT = 5, 3
_START_UP_SECONDS, _LEAST_SECONDS = 1.0, 1e-3


@dataclass(frozen=True)
class Assessed:
    """`tested` holds each split's model and rows, for the columns' importance."""

    fitted: FitResult
    suspect_columns: list[str]
    assessment: Assessment | None = None
    tested: list[Tested] = field(default_factory=list)

    def importance(self, seed: int) -> Importance | None:
        if not (held := self.assessment and self.assessment.predictions):
            return None
        return column_importance(held, self.tested, self.fitted.model.columns.names, seed)


def fit_assessed(
    X: Any,
    y: np.ndarray,
    settings: FitSettings,
    groups: np.ndarray | None = None,
    repeats: int | None = None,
    warned_of: Collection[str] = (),
    times: np.ndarray | None = None,
) -> Assessed:
    """`fit_model`, with a search for leaks and an assessment, which 0 `repeats` leave out.

    A table that cannot be assessed is fitted, with a warning. Leaks in `warned_of` were named before.
    """
    deadline = time.monotonic() + (settings.budget or math.inf)
    with muted():  # the fit says what there is to say about the columns
        table, _ = set_text_aside(X, settings.text)
        columns, _, data = training_data(table, y, settings.task == "regression")
    design = Design(y, data.y, encode_groups(groups, len(y)), times=encode_times(times, X, len(y)))
    design = design.screened(data, columns, warned_of)
    del table, data  # each fit encodes its own rows, so that none learns from those that test it
    log_warnings(design.warnings)
    folds = usual_folds(design, len(columns.names))
    return _AssessedFit(X, groups, settings, design, folds, deadline).run(repeats)


@dataclass
class _AssessedFit:
    X: Any
    groups: np.ndarray | None  # the user's, whereas those of the design also keep copies together
    settings: FitSettings
    design: Design
    folds: int | None
    deadline: float
    plan: Plan | None = None  # the saved model's, which the assessment's fits follow

    def run(self, repeats: int | None) -> Assessed:
        if repeats == 0:
            return Assessed(self._fit(None, self._share_of_budget(1)), self.design.suspect_columns)
        rows, budget = len(self.design.y), self.settings.budget
        short_of_time = budget is not None and budget < rows * _SECONDS_PER_ROW_FOR_TWO_FITS
        once = self.folds is None and (rows >= _FEWEST_ROWS_FITTED_ONCE or short_of_time)
        if once and repeats in (None, 1) and self.design.can_be_split:
            return self._fit_once()
        start = time.monotonic()
        fitted = self._fit(None, self._share_of_budget(0.5))
        self.plan = fitted.plan
        try:
            return self._fit_again(fitted, time.monotonic() - start, repeats)
        except InputError as error:
            log.warning(
                f"The model was fitted but not assessed, so nothing is known of how good it is. {error}"
            )
            return Assessed(fitted, self.design.suspect_columns)

    def _fit_once(self) -> Assessed:
        (split,) = self.design.splits(None, self.settings.seed, _SHARE_KEPT_OUT)
        note = (
            f"To avoid a second fit, {len(split.test):,} of the {len(self.design.y):,} rows are kept out of "
            "the model, to assess it. --no-assess fits on them too."
        )
        log.info(note)
        fitted = self._fit(split.train, self._share_of_budget(0.9))  # the rest is for predicting
        return self._assessed(fitted, [self._test(fitted.model, split)], [note], None)

    def _fit_again(self, fitted: FitResult, seconds: float, repeats: int | None) -> Assessed:
        settings, design, folds, notes = self.settings, self.design, self.folds, []
        if folds and (settings.budget or design.dependence.subject):
            folds = min(folds, _MOST_FOLDS_IF_PRESSED)
        repeats = repeats or (1 if settings.budget else None)
        if settings.budget and repeats:
            # A fit searches longer if it may, but a large budget must not more than double the wait.
            allowed = min(0.9 * (self.deadline - time.monotonic()) / repeats, seconds + _START_UP_SECONDS)
            each = max(allowed / math.ceil((folds or 1) / job_count(settings.n_jobs)), _LEAST_SECONDS)
            settings = replace(settings, budget=each)
            if each < seconds / 2:
                notes.append("The budget gave the assessment's fits less time, so its figures may be low.")
        test = partial(self._fit_and_test, settings=settings)
        tests, on_folds = design.repeated(test, folds, settings.seed, repeats)
        return self._assessed(fitted, tests, [*notes, *on_folds], None if settings.budget else test)

    def _on_unseen_subjects(self) -> Assessment | None:
        """How the same procedure does on those, if a column looks like a subject and fits are quick."""
        whole, settings = self.design, self.settings
        if whole.subjects is None or not self.folds or settings.budget:
            return None
        design = Design(whole.y, whole.strata, whole.subjects, times=whole.times)
        if not design.can_be_split:
            return None
        splits = design.splits(_FOLDS_BY_SUBJECT, settings.seed)
        return design.assessment(self._fit_and_test(splits, settings))

    def _fit_and_test(self, splits: list[Split], settings: FitSettings) -> Tests:
        cores = job_count(settings.n_jobs)
        each = replace(settings, n_jobs=max(cores // len(splits), 1))
        return run_splits(lambda split: self._test(self._fit(split.train, each).model, split), splits, cores)

    def _share_of_budget(self, share: float) -> FitSettings:
        if self.settings.budget is None:
            return self.settings
        return replace(self.settings, budget=max(share * (self.deadline - time.monotonic()), _LEAST_SECONDS))

    def _fit(self, rows: np.ndarray | None, settings: FitSettings) -> FitResult:
        X, y, groups = self.X, self.design.y, self.groups
        dependence, times = self.design.dependence, self.design.times
        if rows is not None:
            dependence, times = dependence.among(rows), None if times is None else times[rows]
            X, y, groups = _rows_of(X, rows), y[rows], None if groups is None else groups[rows]
            if groups is not None and (groups == groups[0]).all():  # one of two sites can only split its rows
                groups = None
            if isinstance(weights := settings.class_weight, dict):  # a rare class may be missing here
                present = {label: weights[label] for label in weights.keys() & set(y)}
                settings = replace(settings, class_weight=present)
        return fit_model(X, y, settings, groups=groups, plan=self.plan, time=times, dependence=dependence)

    def _test(self, model: Model, split: Split) -> Test:
        values = model.columns.values(_rows_of(self.X, split.test), quiet=True)
        scores = model.predictions(values)
        if model.intervals:
            with muted():  # the coverage shows it if there were too few errors for this level
                scores = np.column_stack([scores, model.interval(values, scores, LEVEL)])
        return Answers(split.test, model.classes, scores), Tested.of(model, values)

    def _assessed(self, fitted: FitResult, tests: Tests, notes: list[str], test: Tester | None) -> Assessed:
        """`test` runs further fits, if there is time for them."""
        design, scoring, positive = self.design, self.settings.scoring, self.settings.positive
        assessment = design.assessment(tests, notes, positive, self._on_unseen_subjects())
        assessment = design.checked_by_time(assessment, test, self.settings.seed)
        if (held := assessment.predictions) and scoring is not None and scoring not in BUILT_IN:
            # The classes are those of the model, which was fitted on rows of every one.
            classes, scores = fitted.model.classes, held.scores[:, : len(held.classes) or 1]
            target = Classes(classes, design.strata, positive) if len(classes) else Numbers.of(design.y)
            value = Scorer.of(scoring, target).measure(replace(target, y=held.y), scores, None, None)
            if scoring == "neg_log_loss" and (loss := assessment.json()["log_loss"]) is not None:
                value = -loss  # which leaves out the rows of a class that a fold never saw
            assessment = replace(assessment, requested={scoring: value} if math.isfinite(value) else {})
        return Assessed(fitted, design.suspect_columns, assessment, [tested for _, tested in tests])


def _rows_of(X: Any, rows: np.ndarray) -> Any:
    part = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
    part.attrs = X.attrs  # a sparse matrix does not pass on how its file was read
    return part
