"""On a small table, time left in the budget goes to the learned kernel, which joins the SVMs' average."""

from dataclasses import replace

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.autosvc.explanation import explain, learned_sentence
from kernrec_plugins.autosvc.final_fit import Choice
from kernrec_plugins.autosvc.goal import Goal
from kernrec_plugins.autosvc.learned import Judge, favoured, learn
from kernrec_plugins.autosvc.limits import Limits
from kernrec_plugins.autosvc.trial import best_of, weigh
from kernrec_plugins.grouping import grouped_folds

_LEAST_SHARE = 0.2


def with_learned_kernel(choice: Choice, data: Dataset, goal: Goal, limits: Limits) -> Choice:
    """Cross-validate it as the SVMs were. The choice stays as it is if time runs out."""
    found, tests = choice.search, choice.search.finalists[0].tests
    if not found.trials or len(tests.y) != len(data.y) or len(tests.by_split) > 10:
        return choice
    probabilities = np.empty((len(data.y), len(data.class_counts)))
    [folds] = grouped_folds(data.y, data.groups, 1, len(tests.by_split), limits.seed)
    for fold in range(folds.max() + 1):
        is_tested = folds == fold
        # A class that a fold holds whole is trained on too, as a model needs every class.
        is_lost = np.bincount(data.y, ~is_tested)[data.y] == 0
        learned = learn(data.take(np.flatnonzero(~is_tested | is_lost)), None, goal, limits)
        if learned is None:
            return choice
        probabilities[is_tested] = learned.fit.model.probabilities(data.values[is_tested])
    order = np.argsort(data.y, kind="stable")
    # The class weights, and any tilt towards rare classes, that the SVMs were judged with.
    favour = np.bincount(tests.y, tests.shares) / data.class_totals
    if (learned := learn(data, None, goal, limits)) is None:
        return choice
    judge = Judge(tests, goal.positions[order], goal)
    own = judge.trial(learned.fit.candidate, "learned from the rows", favoured(probabilities[order], favour))
    weights = weigh(found.finalists)
    svms = np.average([trial.probabilities for trial in weights], axis=0, weights=list(weights.values()))
    # The SVMs were picked on these rows, and few rows make a noisy choice: both favour an even average.
    best_share = 1 - judge.best_blend(own, svms)[0]
    share = (best_share + 0.5) / 2 if best_share >= _LEAST_SHARE else 0.0
    member, finalists = replace(learned.member(favour), weight=share), [*found.finalists, own]
    if best_of(finalists) is own:
        member = replace(member, weight=(share := max(share, 0.5)))
    verdict = (
        f"It has a weight of {share:.2f} beside the SVMs."
        if share
        else "It added nothing, so it was left out."
    )
    sentence = f"Then, with time to spare: {learned_sentence(member, len(data.y))}"
    summary = f"{explain(found, choice.members)} {sentence} It scored {own.merit[0]:.3f}. {verdict}"
    members = [replace(svm, weight=svm.weight * (1 - share)) for svm in choice.members]
    if share:
        members.insert(0 if best_of(finalists) is own else len(members), member)
    found = replace(found, trials=[*found.trials, own], finalists=finalists, summary=summary)
    return replace(choice, search=found, members=members)
