"""The search: cross-validate a shortlist on a sample, and on a large table its leaders again on more rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from kernrec_core import registry
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_plugins.autosvc.cross_validation import LEAST_PER_CLASS, CrossValidator
from kernrec_plugins.autosvc.goal import Goal
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.prior import Prior
from kernrec_plugins.autosvc.shortlist import USUAL_CS, Suggestion, shortlist
from kernrec_plugins.autosvc.trial import Tests, Trial, best_of_each_path
from kernrec_plugins.grouping import count_folds
from kernrec_plugins.svm.calibration import UNTESTED_SLOPE, Calibration
from kernrec_plugins.svm.candidate import Candidate

# How many plain regularisation paths' worth of time to spend: with no budget, and at most with one.
_EFFORT, _EFFORT_WITH_BUDGET = 8.0, 40.0
FIRST_ROUND_ROWS, _SECOND_ROUND_ROWS = 2000, 6000
_FEWEST_ROWS = 200
_LEAST_GROWTH = 1.5  # in rows, for a second round to be worth its time
_BYTES_FOR_DECISIONS = 2**30
_LEADERS = 3
_BASELINE = "the usual default"
# A first guess at what a plain path takes, for sizing the sample to a small budget.
_SECONDS_PER_PAIR_OF_ROWS = 2e-8


@dataclass(frozen=True)
class Search:
    """What was tried. `finalists` are the last round's trials, which alone can be compared for the choice."""

    trials: list[Trial]
    finalists: list[Trial]
    baseline: Trial | None  # the default kernel at C = 1, among the finalists
    failures: dict[str, str]
    notes: list[str]
    summary: str = ""  # the explanation, if the learned kernel took part


def search(
    data: Dataset, prior: Prior | None, goal: Goal, limits: Limits, effort: float | None = None
) -> Search:
    """Find the candidates worth fitting. `effort` is in plain regularisation paths."""
    rows, space = len(data.y), goal.space
    affordable = math.sqrt(limits.seconds_left / 10 / _SECONDS_PER_PAIR_OF_ROWS)
    most_rows = _most_rows(data, limits)
    size = int(max(_FEWEST_ROWS, 2 * len(data.class_counts), min(FIRST_ROUND_ROWS, most_rows, affordable)))
    chosen = data.sample_rows(size, limits.seed, LEAST_PER_CLASS)
    sample = data.take(chosen)
    # Weights multiply C, so heavy ones call for a smaller C.
    unit_of_C = 1.0 if data.weights is None else 1 / float(data.weights.mean())
    entries = space.within(_suggestions(sample, prior, goal), unit_of_C)
    if goal.splits is None and count_folds(sample.y, sample.groups, 2) < 2:
        return _without_folds(next(entries), sample, goal)

    validator = CrossValidator(sample, goal.positions[chosen], goal, limits)
    effort = effort or (_EFFORT if limits.deadline == math.inf else _EFFORT_WITH_BUDGET)
    baseline = list(space.within(_baseline(space.kernels), unit_of_C)) if space.is_free else []
    second_round_rows = math.inf if space.only_svm else _LEAST_GROWTH * len(sample.y)
    share = 0.7 if rows < second_round_rows else 0.15
    validator.run_all(chain(islice(entries, 1), baseline, entries), effort, limits.after_share(share))
    if not validator.trials:
        raise InputError(" ".join(["No kernel works on this table.", *validator.failures.values()]))
    if not space.Cs:
        validator.run_all(_larger_Cs(validator.trials), math.inf, limits.after_share(share))
    trials, failures, notes = list(validator.trials), validator.failures, []
    if validator.out_of_time and len(best_of_each_path(trials)) < _EFFORT / 2:
        notes.append(f"The budget cut the search short, after {len(trials)} candidates.")

    affordable = len(sample.y) * math.sqrt(limits.seconds_left / 50 / max(validator.seconds_per_price, 1e-6))
    size = int(min(rows, _SECOND_ROUND_ROWS, most_rows, affordable))
    if size >= second_round_rows:
        chosen = data.sample_rows(size, limits.seed, LEAST_PER_CLASS)
        second = CrossValidator(data.take(chosen), goal.positions[chosen], goal, limits)
        leaders = list(space.within(_leaders(trials)))
        second.run_all([leaders[0], *baseline, *leaders[1:]], math.inf, limits.after_share(0.3))
        trials, failures = trials + second.trials, failures | second.failures
        validator = second if second.trials else validator
    default = next((trial for trial in validator.trials if trial.reason == _BASELINE), None)
    return Search(trials, validator.trials, default, failures, notes + _notes_on(validator, data))


def _suggestions(sample: Dataset, prior: Prior | None, goal: Goal) -> Iterable[Suggestion]:
    if only := goal.space.only_svm:
        return [Suggestion([only], 1.0, "as it was given")]
    return shortlist(sample, goal.space.kernels, prior, goal.scoring)


def _notes_on(validator: CrossValidator, data: Dataset) -> list[str]:
    goal, seen, notes = validator.goal, validator.tests.rows, []
    if seen < len(data.y):
        notes.append(
            f"Candidates were compared on a stratified sample of {seen:,} of the {len(data.y):,} rows."
        )
    asked = goal.folds or (0 if data.groups is None else validator.validation.protocol.folds)
    if goal.splits is not None:
        if left_out := len(goal.splits.train) - len(validator.tests.by_split):
            notes.append(
                f"{left_out} of the splits had one class to train on or no row to test, and were left out."
            )
    elif (folds := len(validator.tests.by_split)) < asked:
        whole = "" if data.groups is None else "whole groups and "
        notes.append(
            f"The search used {folds} folds, not {asked}, so that every fold holds {whole}two classes."
        )
    if validator.tilted:
        notes.append(
            f"Rare classes count for more in probabilities and predictions, as that raised {goal.scoring}."
        )
    return notes


def _most_rows(data: Dataset, limits: Limits) -> float:
    """What memory allows. Validation holds a Gram matrix, and a value for each row, C and pair of classes."""
    classes = len(data.class_counts)
    row_bytes = 8 * len(USUAL_CS) * math.comb(classes, 2)
    rows = max(limits.max_bytes, _BYTES_FOR_DECISIONS) / row_bytes
    if rows < (needed := min(len(data.y), 2 * classes)):
        raise InputError(
            f"A search among {classes} classes needs a memory_mb of {math.ceil(needed * row_bytes / 2**20)} "
            "or more. Raise it, merge rare classes, or use KernelSVC, which does not search."
        )
    return min(rows, limits.rows_in_memory)


def _baseline(kernels: Sequence[Candidate]) -> list[Suggestion]:
    """The default kernel at C = 1, and at a large C too, in case the classes are an exact but odd rule."""
    default = (kernel for kernel in kernels if kernel.label == registry.default("autosvc")["baseline"])
    return [
        Suggestion([kernel, replace(kernel, C=30.0)], 1.0, _BASELINE, required=True) for kernel in default
    ]


def _larger_Cs(trials: Sequence[Trial]) -> list[Suggestion]:
    """Go on along the best path if its last step in C still cut the loss by a twentieth."""
    best = max(trials, key=lambda trial: trial.score)
    *earlier, last = [trial for trial in trials if trial.path == best.path]
    if last is not best or not earlier or 1 - best.score >= 0.95 * (1 - earlier[-1].score) - 1e-4:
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


def _without_folds(entry: Suggestion, sample: Dataset, goal: Goal) -> Search:
    """With a single row or group outside the largest class, no fold can be judged: trust the prior."""
    rows, classes = len(sample.y), len(sample.class_counts)
    pairs = math.comb(classes, 2)
    calibration = Calibration(
        np.full(pairs, UNTESTED_SLOPE), np.zeros(pairs), follows_votes=bool(goal.space.only_svm)
    )
    tests = Tests(
        sample.y, np.zeros(rows, int), np.arange(rows), None, np.full(rows, 1 / rows), rows, goal.scoring
    )
    trial = Trial(
        entry.path[-1], entry.reason, calibration, tests, np.full((rows, classes), 1 / classes), 0.25
    )
    cause = "One class has a single row" if sample.groups is None else "Too few groups hold each class"
    return Search([], [trial], None, {}, [f"{cause}, so there was no cross-validation, and no calibration."])
