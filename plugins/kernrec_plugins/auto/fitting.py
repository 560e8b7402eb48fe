"""The whole procedure: table, plan, candidates, shared validation, blend, model.

It imports no scikit-learn, so that the command starts quickly.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernrec_core.data.encoding import MAX_INDICATORS
from kernrec_core.errors import InputError
from kernrec_core.threads import one_blas_thread
from kernrec_plugins.auto import prior_shift
from kernrec_plugins.auto.calibrate_intervals import learn_intervals
from kernrec_plugins.auto.final_fit import Chosen, FinalFit
from kernrec_plugins.auto.plan import Plan
from kernrec_plugins.auto.results import FitResult
from kernrec_plugins.auto.search import Entrant, search
from kernrec_plugins.auto.settings import FitSettings
from kernrec_plugins.auto.training_table import TrainingTable
from kernrec_plugins.auto.wording import account, notes_on_splits
from kernrec_plugins.candidates import (
    CandidateKind,
    EpsilonSVMs,
    ExactSVMs,
    HingeSVMs,
    LearnedKernel,
    LinearModel,
    Space,
    prior_of,
)
from kernrec_plugins.grouping import Dependence, Split
from kernrec_plugins.knowledge import Knowledge
from kernrec_plugins.models import LearnedMember, Model
from kernrec_plugins.preprocessing import encoder_for
from kernrec_plugins.validation import Classes, Trial, Validation, on_common_rows


def fit_model(
    X: Any,
    y: Any,
    settings: FitSettings,
    sample_weight: Any = None,
    groups: Any = None,
    plan: Plan | None = None,
    time: Any = None,
    dependence: Dependence | None = None,
) -> FitResult:
    """What `AutoSVC.fit` does. Several threads may call it at once.

    An assessment passes the `plan` of the whole table, so that its fits on fewer rows follow the same one.
    It also passes the `dependence` that it found among these rows, which then are not searched again.
    """
    limits, space = settings.limits(), Space.of(settings.kernels, settings.C, settings.scaling)
    table = TrainingTable.of(X, y, settings, space, sample_weight, groups, time, dependence)
    plan = plan or table.plan(settings, space)
    validation = table.validation(plan, settings.seed)
    kinds = _kinds(plan, validation, space, settings)
    notes = [*table.notes, *notes_on_splits(plan, validation, settings.cv, table.given_splits)]
    followed = plan
    with one_blas_thread():
        if validation.splits.scored:
            followed = _on_better_scale(plan, kinds, settings.seed) if plan.one_scale else plan
            entrants = search(plan, [kinds[name] for name in kinds if name in followed.kinds], limits)
            finalists = _finalists(entrants, validation, space, table.given_splits, notes)
        else:
            entrants, finalists = [], [kinds.get("svm", next(iter(kinds.values()))).guess()]
        final = FinalFit(plan, kinds, limits)
        chosen = final.members(finalists)
        intervals = learn_intervals(validation, chosen, settings.seed) if plan.shape.is_regression else None
    notes += _notes(table, list(kinds.values()), chosen) + final.notes
    members, svms = [each.member for each in chosen], kinds.get("svm")
    on_samples = (e.earlier + (e.latest if e.dropped and e.has_all_splits else []) for e in entrants)
    labels = table.target.labels if isinstance(table.target, Classes) else table.classes
    return FitResult(
        Model(table.columns, encoder_for(space.scaling, table.data), labels, members, intervals),
        table.classes,
        plan,
        account(followed, validation, settings.cv, table.times is not None, entrants, chosen),
        finalists if entrants else [],
        [trial for trials in on_samples for trial in trials],
        chosen,
        svms.class_weights(table.data.class_totals) if isinstance(svms, ExactSVMs) else None,
        list(dict.fromkeys(notes)),
    )


def _notes(table: TrainingTable, kinds: list[CandidateKind], chosen: list[Chosen]) -> list[str]:
    notes = table.columns.notes
    # The learned kernel has an effect for every category, so only the other members lump rare ones.
    if any(isinstance(each.member, LearnedMember) for each in chosen):
        notes = notes[np.count_nonzero(table.columns.levels > MAX_INDICATORS) :]
    for kind in kinds:
        notes += [*(f"{label} failed: {reason}" for label, reason in kind.failures.items()), *kind.notes]
    if (compared := chosen[0].trial.rows) < (rows := len(table.data.y)):
        notes.append(f"Candidates were compared on a stratified sample of {compared:,} of the {rows:,} rows.")
    return notes


def _kinds(plan: Plan, table: Validation, space: Space, settings: FitSettings) -> dict[str, CandidateKind]:
    target = table.target
    kinds: list[CandidateKind] = [
        LearnedKernel("learned", table, space, target.loss, plan.learned_effort),
        LinearModel("linear", table, space, target.loss),
    ]
    if isinstance(target, Classes):
        kinds.append(HingeSVMs(table, space, prior_of(Knowledge.of(settings.knowledge)), plan.svm_paths))
    else:
        if logs := target.loss_of_logs:
            kinds += [
                LearnedKernel("learned_log", table, space, logs, plan.learned_effort),
                LinearModel("linear_log", table, space, logs),
            ]
        kinds.append(EpsilonSVMs(table, space, plan.svm_paths))
    return {kind.method: kind for kind in kinds if kind.method in plan.kinds}


def _on_better_scale(plan: Plan, kinds: dict[str, CandidateKind], seed: int) -> Plan:
    losses = {name: kind.quick_loss(seed) for name, kind in kinds.items() if isinstance(kind, LearnedKernel)}
    worse = max(losses, key=losses.__getitem__)
    return replace(
        plan,
        kinds={name: allowance for name, allowance in plan.kinds.items() if name != worse},
        ruled_out=plan.ruled_out | {worse: "a quick fit was better on the other scale; a budget tries both"},
    )


def _finalists(
    entrants: list[Entrant], table: Validation, space: Space, given_splits: Sequence[Split], notes: list[str]
) -> list[Trial]:
    """The trials to choose from, all on the same rows."""
    scoring = table.objective.scoring
    trials = [trial for entrant in entrants if not entrant.dropped for trial in entrant.latest]
    trials = on_common_rows(trials, table.objective)
    if all(np.isnan(trial.test_score) for trial in trials):
        if given_splits:
            raise InputError(
                f"scoring={scoring} is undefined on the test rows. Choose another scoring or cv."
            )
        notes.append(f"{scoring} is undefined on the held-out rows, so the default score picked the winner.")
    elif not space.only_svm and (weights := prior_shift.best_class_weights(trials, table)) is not None:
        notes.append(
            f"Rare classes count for more in probabilities and predictions, as that raised {scoring}."
        )
        return [prior_shift.shifted(trial, weights, table) for trial in trials]
    return trials
