"""Fit a table, and assess the whole procedure, within the time that the user allows."""

import logging
import math
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.threads import job_count
from kernrec_plugins.assessment import Answers, Assessment, Design, Tested, muted, run_splits, usual_folds
from kernrec_plugins.auto import FitResult, FitSettings, Plan, fit_model
from kernrec_plugins.grouping import Split, encode_groups
from kernrec_plugins.models import Model
from kernrec_plugins.preprocessing import training_data
from kernrec_plugins.validation import BUILT_IN, Classes, Scorer

# From this size on, a second fit would cost far more than the few rows that are kept out of the only one.
_FEWEST_ROWS_FITTED_ONCE, _SHARE_KEPT_OUT = 100_000, 0.1
# The same holds under a budget that is too small for two whole fits, at about this pace.
_SECONDS_PER_ROW_FOR_TWO_FITS = 1e-3
_MOST_FOLDS_IF_PRESSED, _FOLDS_BY_SUSPECT = 5, 3
_START_UP_SECONDS, _LEAST_SECONDS = 1.0, 1e-3


@dataclass(frozen=True)
class Assessed:
    """`tested` holds each split's model and rows, for the columns' importance."""

    fitted: FitResult
    assessment: Assessment | None = None
    tested: list[Tested] = field(default_factory=list)


def fit_assessed(X: Any, y: np.ndarray, settings: FitSettings, groups: np.ndarray | None = None) -> Assessed:
    """`fit_model` with an assessment. A table that cannot be assessed is fitted, with a warning."""
    return _AssessedFit(X, y, groups, settings).run()


class _AssessedFit:
    def __init__(self, X: Any, y: np.ndarray, groups: np.ndarray | None, settings: FitSettings) -> None:
        self.X, self.y, self.groups, self.settings = X, y, groups, settings
        self.deadline = time.monotonic() + (settings.budget or math.inf)
        with muted():  # the fit says what there is to say about the columns
            columns, _, data = training_data(X, y)
        data = replace(data, groups=encode_groups(groups, len(data.y)))
        self.design = Design.screened(data, columns.names)
        self.plan: Plan | None = None  # the saved model's, which the assessment's fits follow
        self.folds = usual_folds(self.design, len(columns.names))

    def run(self) -> Assessed:
        rows, budget = len(self.design.y), self.settings.budget
        short_of_time = budget is not None and budget < rows * _SECONDS_PER_ROW_FOR_TWO_FITS
        once = self.folds is None and (rows >= _FEWEST_ROWS_FITTED_ONCE or short_of_time)
        if once and self.design.can_be_split:
            return self._fit_once()
        start = time.monotonic()
        fitted = self._fit(None, self._share_of_budget(0.5))
        try:
            self.plan = fitted.plan
            return self._fit_again(fitted, time.monotonic() - start)
        except InputError as error:
            logging.getLogger("kernrec").warning(
                f"The model was fitted but not assessed, so nothing is known of how good it is. {error}"
            )
            return Assessed(fitted)

    def _fit_once(self) -> Assessed:
        (split,) = self.design.held_out(self.settings.seed, _SHARE_KEPT_OUT)
        note = (
            f"To avoid a second fit, {len(split.test):,} of the {len(self.design.y):,} rows are kept out of "
            "the model, to assess it. --no-assess fits on them too."
        )
        logging.getLogger("kernrec").info(note)
        fitted = self._fit(split.train, self._share_of_budget(0.9))  # the rest is for predicting
        return self._assessed(fitted, [self._test(fitted.model, split)], [note])

    def _fit_again(self, fitted: FitResult, seconds: float) -> Assessed:
        settings, design, folds, notes = self.settings, self.design, self.folds, []
        if folds and (settings.budget or design.suspect):
            folds = min(folds, _MOST_FOLDS_IF_PRESSED)
        splits = design.cross_validation(folds, settings.seed) if folds else design.held_out(settings.seed)
        if settings.budget:
            # A fit searches longer if it may, but a large budget must not more than double the wait.
            allowed = min(0.9 * (self.deadline - time.monotonic()), seconds + _START_UP_SECONDS)
            each = max(allowed / math.ceil(len(splits) / job_count(settings.n_jobs)), _LEAST_SECONDS)
            settings = replace(settings, budget=each)
            if each < seconds / 2:
                notes.append("The budget gave the assessment's fits less time, so its figures may be low.")
        return self._assessed(fitted, self._fit_and_test(splits, settings), notes, self._by_suspect())

    def _by_suspect(self) -> Assessment | None:
        """How the same procedure does on unseen subjects, if a column looks like one and fits are quick."""
        if not (self.design.suspect and self.folds) or self.settings.budget:
            return None
        design = Design(self.design.y, self.design.suspect[1])
        if not design.can_be_split:
            return None
        tests = self._fit_and_test(
            design.cross_validation(_FOLDS_BY_SUSPECT, self.settings.seed), self.settings
        )
        return design.assessment(self.y, [answers for answers, _ in tests])

    def _fit_and_test(self, splits: list[Split], settings: FitSettings) -> list[tuple[Answers, Tested]]:
        cores = job_count(settings.n_jobs)
        each = replace(settings, n_jobs=max(cores // len(splits), 1))
        return run_splits(lambda split: self._test(self._fit(split.train, each).model, split), splits, cores)

    def _share_of_budget(self, share: float) -> FitSettings:
        if self.settings.budget is None:
            return self.settings
        return replace(self.settings, budget=max(share * (self.deadline - time.monotonic()), _LEAST_SECONDS))

    def _fit(self, rows: np.ndarray | None, settings: FitSettings) -> FitResult:
        X, y, groups = self.X, self.y, self.groups
        if rows is not None:
            X, y, groups = _rows_of(X, rows), y[rows], None if groups is None else groups[rows]
            if groups is not None and (groups == groups[0]).all():  # one of two sites can only split its rows
                groups = None
            if isinstance(weights := settings.class_weight, dict):  # a rare class may be missing here
                settings = replace(
                    settings, class_weight={label: weights[label] for label in weights.keys() & set(y)}
                )
        return fit_model(X, y, settings, groups=groups, plan=self.plan)

    def _test(self, model: Model, split: Split) -> tuple[Answers, Tested]:
        values = model.columns.values(_rows_of(self.X, split.test), quiet=True)
        answers = Answers(split.test, model.classes, model.predictions(values))
        return answers, Tested(values, model.classes, model.predictions)

    def _assessed(
        self,
        fitted: FitResult,
        tests: list[tuple[Answers, Tested]],
        notes: list[str],
        by_suspect: Assessment | None = None,
    ) -> Assessed:
        assessment = self.design.assessment(self.y, [answers for answers, _ in tests], notes, by_suspect)
        scoring, held = self.settings.scoring, assessment.predictions
        if held is not None and scoring is not None and scoring not in BUILT_IN:
            # The classes are those of the model, which was fitted on rows of every one.
            target = Classes(fitted.model.classes, self.design.y)
            value = Scorer.of(scoring, target).measure(replace(target, y=held.y), held.scores, None, None)
            if scoring == "neg_log_loss" and assessment.log_loss is not None:
                value = -assessment.log_loss  # which leaves out the rows of a class that a fold never saw
            assessment = replace(assessment, requested={scoring: value} if math.isfinite(value) else {})
        return Assessed(fitted, assessment, [tested for _, tested in tests])


def _rows_of(X: Any, rows: np.ndarray) -> Any:
    part = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
    part.attrs = X.attrs  # a sparse matrix does not pass on how its file was read
    return part
