"""On a large table the learned kernel comes first, and exact SVMs must earn their time on held-out rows."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernrec_core.data.dataset import Dataset, stratified_sample
from kernrec_plugins.autosvc.cross_validation import LEAST_PER_CLASS
from kernrec_plugins.autosvc.explanation import described, learned_sentence, meaning_of_score
from kernrec_plugins.autosvc.final_fit import Choice, FinalFit
from kernrec_plugins.autosvc.goal import Goal
from kernrec_plugins.autosvc.learned import Judge, Learned, favoured, learn
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.model import LearnedMember, Member, svm_probabilities
from kernrec_plugins.autosvc.prior import Prior
from kernrec_plugins.autosvc.scoring import BUILT_IN
from kernrec_plugins.autosvc.search import Search, search
from kernrec_plugins.autosvc.trial import Tests, Trial, best_of
from kernrec_plugins.svm.candidate import Candidate

# Exact SVMs are searched and tried on a sample, and fitted on a larger one only if that helps.
_TRIED_ROWS, _TRIED_ROWS_WITH_BUDGET, _MOST_EXACT_ROWS = 2000, 6000, 20_000
_EFFORT = 1.0  # in plain regularisation paths, besides the default kernel's
_LEAST_SHARE, _LEAST_GAIN = 0.2, 1.0  # of the SVM in the average; in standard errors
_SHARE_OF_BUDGET = 0.85  # for the learned kernel
_TILTS = (0.0, 0.25, 0.5, 0.75, 1.0)  # for a scorer such as F1: powers of a class's rarity


def choose(
    data: Dataset, kernels: Sequence[Candidate] | None, prior: Prior | None, goal: Goal, limits: Limits
) -> Choice | None:
    """`kernels` are the user's, if any. None if the learned kernel could not be fitted and judged."""
    learned = learn(data, kernels, goal, replace(limits, deadline=limits.after_share(_SHARE_OF_BUDGET)))
    if learned is None:
        return None
    held = learned.rows[learned.is_held]
    order = np.argsort(data.y[held], kind="stable")
    held, probabilities = held[order], learned.fit.held_out[order]
    favour = goal.favour(np.bincount(data.y[learned.rows], _weights(data, learned.rows)))
    judge = _judge(data, held, favour, len(learned.rows), goal)
    notes = [f"{name} failed: {reason}" for name, reason in learned.fit.failures.items()]
    if (tilt := _tilt(judge, favoured(probabilities, favour))) is not None:
        favour = favour * tilt
        judge = _judge(data, held, favour, len(learned.rows), goal)
        notes.append(
            f"Rare classes count for more in probabilities and predictions, as that raised {goal.scoring}."
        )
    if len(learned.rows) < len(data.y):
        notes.append(f"The budget allowed a sample of {len(learned.rows):,} of the {len(data.y):,} rows.")
    own = judge.trial(learned.fit.candidate, "learned from the rows", favoured(probabilities, favour))
    member = learned.member(favour)

    sample, found, tried = _try_svms(data, learned, held, prior, judge, limits)
    finalists = [own, *tried]
    winner = best_of(finalists)
    rival = tried[0] if winner is own else winner
    share, gain = judge.best_blend(own, rival.probabilities)
    if winner is rival:
        share = max(share, 0.5)
    elif share < _LEAST_SHARE or gain < _LEAST_GAIN:
        share = 0.0
    baseline = tried[-1] if found.baseline else None
    summary = _summary(member, own, rival, share, len(sample.y))
    record = Search(found.trials + finalists, finalists, baseline, found.failures, [], summary)
    if not share:
        return Choice(record, [member], sample.encoder, notes)
    final = _exact_fit(data, goal, limits)
    members: list[Member | LearnedMember] = [replace(svm, weight=share) for svm in final.members([rival])]
    if share < 1:
        members.insert(0 if winner is own else 1, replace(member, weight=1 - share))
    return Choice(record, members, final.encoder, notes + final.notes)


def _weights(data: Dataset, rows: np.ndarray) -> np.ndarray | None:
    return None if data.weights is None else data.weights[rows]


def _judge(data: Dataset, held: np.ndarray, favour: np.ndarray, rows: int, goal: Goal) -> Judge:
    y, weights = data.y[held], _weights(data, held)
    groups = np.unique(held if data.groups is None else data.groups[held], return_inverse=True)[1]
    shares = favour[y] * (1 if weights is None else weights)
    tests = Tests(y, np.zeros(len(y), np.int64), groups, weights, shares / shares.sum(), rows, goal.scoring)
    return Judge(tests, goal.positions[held], goal)


def _tilt(judge: Judge, probabilities: np.ndarray) -> np.ndarray | None:
    """What each class should count for, if counting rare ones for more raises the user's metric."""
    goal, tests = judge.goal, judge.tests
    if goal.scorer is None or goal.scoring in BUILT_IN or goal.class_weights is not None:
        return None
    tilts = [(goal.class_totals.max() / goal.class_totals) ** power for power in _TILTS]
    scores = np.array(
        [
            goal.scorer(tests.y, favoured(probabilities, tilt), tests.sample_weight, judge.positions)
            for tilt in tilts
        ]
    )
    return tilts[scores.argmax()] if scores.max() > scores[0] + 0.005 else None


def _try_svms(
    data: Dataset, learned: Learned, held: np.ndarray, prior: Prior | None, judge: Judge, limits: Limits
) -> tuple[Dataset, Search, list[Trial]]:
    """Search a sample of the other rows. Judge the winner, and then the default kernel, on the held-out."""
    has_time = 10 < limits.seconds_left < math.inf
    rows, size = learned.rows[~learned.is_held], _TRIED_ROWS_WITH_BUDGET if has_time else _TRIED_ROWS
    if len(rows) > size:
        rows = rows[stratified_sample(data.y[rows], size, limits.seed, LEAST_PER_CLASS)]
    sample = data.take(rows)
    # The user's last split is spent on the held-out rows, and may have been the only one.
    goal = replace(judge.goal, positions=judge.goal.positions[rows], splits=None)
    found = search(
        sample, prior, goal, replace(limits, deadline=limits.after_share(0.5)), None if has_time else _EFFORT
    )
    if len(rows) + len(held) < len(data.y):  # on a sample, the default would only seem to trail
        found = replace(found, baseline=None)
    winner, tried = best_of(found.finalists), []
    for trial in [winner, *([found.baseline] if found.baseline not in (None, winner) else [])]:
        final = FinalFit(sample, goal, replace(limits, deadline=math.inf))
        probabilities = svm_probabilities(final.members([trial]), final.encoder, data.values[held])
        reason = f"{trial.reason}; fitted on {len(rows):,} rows"
        tried.append(judge.trial(trial.candidate, reason, probabilities, trial.calibration))
    return sample, found, tried


def _exact_fit(data: Dataset, goal: Goal, limits: Limits) -> FinalFit:
    sample = data.sample(_MOST_EXACT_ROWS, limits.seed, LEAST_PER_CLASS)
    if sample is not data:
        logging.getLogger("kernrec").info(
            f"An exact SVM helps, so one will be fitted on a sample of {len(sample.y):,} rows."
        )
    return FinalFit(sample, goal, limits)


def _summary(member: LearnedMember, own: Trial, rival: Trial, share: float, tried_rows: int) -> str:
    measure, svm = own.tests.scoring or meaning_of_score(None), described(rival.candidate)
    verdict = (
        "It added nothing, so it was left out."
        if not share
        else "The model is that SVM alone."
        if share == 1
        else f"The model averages the two, with a weight of {share:.1f} for the SVM."
    )
    return (
        f"{learned_sentence(member, own.tests.rows)} On {len(own.tests.y):,} rows that were held out at "
        f"first, its {measure} was {own.merit[0]:.3f}. An exact SVM fitted on {tried_rows:,} rows, {svm}, "
        f"scored {rival.merit[0]:.3f}. {verdict} The held-out rows set C and the weights, so these scores "
        "are a little optimistic."
    )
