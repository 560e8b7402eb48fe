"""Exact SVMs: a shortlist of regularisation paths, and then its leaders on more rows."""

import math
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from kernrec_core import registry
from kernrec_plugins.candidates.kind import CandidateKind
from kernrec_plugins.candidates.limits import Limits
from kernrec_plugins.candidates.prior import Prior
from kernrec_plugins.candidates.shortlist import Suggestion, shortlist
from kernrec_plugins.candidates.space import Space
from kernrec_plugins.evaluation import Protocol, SharedFolds
from kernrec_plugins.models import SVMMember
from kernrec_plugins.preprocessing import Scaling, encoder_for
from kernrec_plugins.svm import Candidate, FittedSVM, KernelFailure
from kernrec_plugins.validation import HeldOut, Trial, Validation, best_of_each_path

#: The `reason` of the default kernel's trials.
BASELINE = "the usual default"

_LEADERS = 3
_FEWEST_PATHS = 4  # a budget that allows fewer earns a note


class ExactSVMs(CandidateKind):
    """`paths` is the time to spend on the shortlist, in plain regularisation paths."""

    def __init__(self, table: Validation, space: Space, prior: Prior | None, paths: float) -> None:
        super().__init__("svm", table, space, table.target.loss)
        self._prior, self._paths, self._encoder = prior, paths, encoder_for(space.scaling, table.data)
        # Weights multiply C, so heavy ones call for a smaller C.
        self._unit_of_C *= 1.0 if table.data.weights is None else 1 / float(table.data.weights.mean())

    def cost(self, rows: float) -> float:
        """It grows faster than the square, as ever fewer kernel rows fit in the cache."""
        return 0.08 * (rows / 2000) ** 2.3 + 1e-8 * rows * len(self.table.data.class_counts) ** 2 + 0.001

    def validate(self, validation: Validation, earlier: Sequence[Trial], limits: Limits) -> list[Trial]:
        paths = _Paths(self, validation, limits)
        baseline = self.space.within(_baseline(self.space), self._unit_of_C)
        suggestions = self.space.within(_leaders(earlier)) if earlier else self._shortlist(validation)
        paths.run(chain(islice(suggestions, 1), baseline, suggestions), math.inf if earlier else self._paths)
        if paths.trials and not earlier:
            paths.run([] if self.space.Cs else _larger_Cs(paths.trials), math.inf)
            if paths.out_of_time and len(best_of_each_path(paths.trials)) < _FEWEST_PATHS:
                self.notes.append(f"The budget cut the search short, after {len(paths.trials)} candidates.")
        return paths.trials

    def guess(self) -> Trial:
        first = next(self._shortlist(self.table))
        candidate = self.completed(first.path[-1])
        return self.table.untested(self.method, candidate, first.reason, self._uncalibrated())

    def fit(self, trial: Trial, rows: np.ndarray, limits: Limits) -> SVMMember:
        candidate, data, encoder = trial.candidate, self.table.data, self._encoder
        rows = rows[np.argsort(data.y[rows], kind="stable")]
        y, weights = data.y[rows], None if data.weights is None else data.weights[rows]
        encoded = encoder.encode(data.values[rows])
        scaling, X = Scaling.learn(candidate.scaling, encoded, len(encoder.numeric), y)
        svm, capped = self._solve(
            candidate,
            X,
            rows,
            candidate.row_weights(y, self.class_weights(np.bincount(y, weights)), weights),
            low_precision=not self.space.only_svm and candidate.scaling != "none",
            max_bytes=limits.max_bytes,
            deadline=limits.deadline,
            n_jobs=limits.n_jobs,
        )
        if capped:
            self.notes.append("The solver stopped short of the optimum, so the final fit is approximate.")
        return SVMMember(candidate, 1.0, scaling, svm, trial.calibration)

    def class_weights(self, sample_totals: np.ndarray) -> np.ndarray | None:
        """What multiplies C in each class of a sample. A class that is oversampled is not weighted twice.

        Their mean over the rows is 1, so that the usual values of C suit. With a C of the user's, it is
        as in `SVC`.
        """
        given, totals = self.table.objective.class_weights, self.table.data.class_totals
        if given is None:
            return None
        weights = given * totals / sample_totals
        mean = np.average(given, weights=totals) if self.space.Cs else 1.0
        return weights * mean / np.average(weights, weights=sample_totals)

    @abstractmethod
    def calibrate(self, decisions: np.ndarray, rows: HeldOut) -> Any:
        """What turns decision values into predictions, learned from held-out ones."""

    @abstractmethod
    def _uncalibrated(self) -> Any: ...

    @abstractmethod
    def _solve(
        self, candidate: Candidate, X: Any, rows: np.ndarray, weights: np.ndarray | None, **options: Any
    ) -> tuple[FittedSVM, bool]: ...

    def _shortlist(self, validation: Validation) -> Iterator[Suggestion]:
        if only := self.space.only_svm:
            return iter([Suggestion([only], 1.0, "as it was given")])
        scoring, folds = validation.objective.scoring, max(len(validation.splits.every), 1)
        found = shortlist(validation.data, self.space.kernels, self._prior, scoring, folds)
        return self.space.within(found, self._unit_of_C)


class _Paths:
    """Validates regularisation paths on one sample. All its splits share each Gram matrix."""

    def __init__(self, kind: ExactSVMs, validation: Validation, limits: Limits) -> None:
        data, splits = validation.data, validation.splits.every
        uses = np.array([np.bincount(split.train, minlength=len(data.y)) for split in splits])
        protocol = Protocol(repeats=1, folds=max(len(splits), 2), seed=limits.seed, calibrated=True)
        self._folds = folds = SharedFolds(data, protocol, limits.n_jobs, uses)
        # The solver decides on every row that it does not train on, in an order of its own.
        places = (np.cumsum(folds.held_out).reshape(uses.shape) - 1)[:, np.argsort(folds.order)]
        self._tested = np.concatenate([own[split.test] for own, split in zip(places, splits, strict=True)])
        self._kind, self._validation, self._limits = kind, validation, limits
        self._class_weights, self._seconds_per_cost = kind.class_weights(data.class_totals), 0.0
        self.trials: list[Trial] = []
        self.out_of_time = False

    def run(self, suggestions: Iterable[Suggestion], most: float) -> None:
        """Go down a list until its costs add up to `most`, or the next would end after the deadline."""
        spent = 0.0
        for suggestion in suggestions:
            start = time.monotonic()
            if self.trials and start + suggestion.cost * self._seconds_per_cost > self._limits.deadline:
                self.out_of_time |= spent < most or suggestion.required
                return
            if self.trials and not suggestion.required and spent + suggestion.cost / 2 > most:
                return
            self._run(suggestion)
            rate = (time.monotonic() - start) / suggestion.cost
            # The first path may have paid for compiling, so the lowest rate seen is the one to trust.
            self._seconds_per_cost = min(rate, self._seconds_per_cost or rate)
            spent += 0 if suggestion.required else suggestion.cost

    def _run(self, suggestion: Suggestion) -> None:
        suggestion = replace(suggestion, path=list(map(self._kind.completed, suggestion.path)))
        try:
            found = self._folds.out_of_fold(suggestion.path, self._class_weights)
        except KernelFailure as failure:
            self._kind.failures[suggestion.path[0].label] = str(failure)
            return
        for candidate, decisions, capped in zip(suggestion.path, found.decisions, found.capped, strict=True):
            trial = self._validation.trial(
                "svm", candidate, suggestion.reason, decisions[self._tested], self._kind.calibrate
            )
            self.trials.append(replace(trial, capped=True) if capped.any() else trial)


def _baseline(space: Space) -> list[Suggestion]:
    """The default kernel at C = 1, and at a large C too, in case the classes are an exact but odd rule."""
    label = registry.default("autosvc")["baseline"]
    default = (kernel for kernel in space.kernels if kernel.label == label and space.is_free)
    return [Suggestion([kernel, replace(kernel, C=30.0)], 1.0, BASELINE, required=True) for kernel in default]


def _larger_Cs(trials: Sequence[Trial]) -> list[Suggestion]:
    """Go on along the best path if its last step in C still cut the loss by a twentieth."""
    best = max(trials, key=lambda trial: trial.score)
    *earlier, last = [trial for trial in trials if trial.path == best.path]
    if last is not best or not earlier:
        return []
    if 1 - best.score >= 0.95 * (1 - earlier[-1].score) - best.held_out.target.negligible_loss / 50:
        return []
    path = [replace(best.candidate, C=best.candidate.C * factor) for factor in (10, 100)]
    return [Suggestion(path, 2.0, "still improving with C")]


def _leaders(trials: Sequence[Trial]) -> list[Suggestion]:
    """More rows support a closer fit, so each leader comes with a larger C, and the best with less width."""
    leaders = [trial.candidate for trial in best_of_each_path(trials)[:_LEADERS]]
    if narrower := leaders[0].widened(0.5) if leaders[0].changed_params.keys() <= {"width"} else None:
        leaders.insert(1, narrower)
    paths = ([replace(leader, C=leader.C * factor) for factor in (1 / 3, 1, 3)] for leader in leaders)
    return [Suggestion(path, 1.0, "from a leader of the first round") for path in paths]
