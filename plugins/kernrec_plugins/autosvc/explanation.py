"""Why the winner won, in words."""

from collections.abc import Sequence

import numpy as np

from kernrec_plugins.autosvc.model import LearnedMember, Member
from kernrec_plugins.autosvc.scoring import BUILT_IN
from kernrec_plugins.autosvc.search import Search
from kernrec_plugins.autosvc.trial import best_of
from kernrec_plugins.svm.calibration import brier_scores
from kernrec_plugins.svm.candidate import Candidate


def default_is_as_good(search: Search) -> bool | None:
    """Whether the winner's lead over the default is under two standard errors of the Brier score's.

    None if the default was not tried.
    """
    if search.baseline is None:
        return None
    winner = best_of(search.finalists)
    tests = winner.tests
    lead = brier_scores(tests.y, search.baseline.probabilities) - brier_scores(tests.y, winner.probabilities)
    # A group's rows err together. A few rows of a rare class that carry half the weight carry most noise too.
    error = np.linalg.norm(np.bincount(tests.groups, tests.shares * (lead - lead @ tests.shares)))
    return bool(winner.score - search.baseline.score <= 2 * error)


def meaning_of_score(scoring: str | None) -> str:
    """What a trial's `score` is."""
    brier = "1 - Brier score (half the mean squared error of the probabilities)"
    return f"the mean of {scoring} and {brier}" if scoring in BUILT_IN else brier


def explain(search: Search, members: Sequence[Member | LearnedMember]) -> str:
    """A few sentences on the choice."""
    if search.summary:
        return search.summary
    winner, name = best_of(search.finalists), described(members[0].candidate, members[0].gamma)
    if not search.trials:
        return f"Fitted {name} without cross-validation: {winner.reason}."
    measure = winner.tests.scoring or meaning_of_score(None)
    count = len(search.trials)
    outcome = f"{winner.merit[0]:.3f} in cross-validation on {winner.tests.rows:,} rows"
    if count == 1:
        return f"Fitted {name}, {winner.reason}. Its {measure} was {outcome}."
    sentences = [f"Of {count} candidates, {name} had the best {measure}: {outcome} ({winner.reason})."]
    if len(members) > 1:
        others = "the runner-up" if len(members) == 2 else f"{len(members) - 1} runners-up"
        sentences.append(f"The model averages it with {others} that validation could hardly tell from it.")
    if search.baseline:
        verdict = "is as good, within the noise" if default_is_as_good(search) else "trails on these folds"
        default = search.baseline.candidate.name.upper()
        sentences.append(f"Default {default} {verdict}: it scored {search.baseline.merit[0]:.3f}.")
    sentences.append("The winner was picked for its score, so that score is optimistic: test on new rows.")
    return " ".join(sentences)


def learned_sentence(member: LearnedMember, rows: int) -> str:
    """What the learned kernel's model is made of."""
    model = member.model
    parts = ["an effect for each column"] if model.effects else []
    for term in model.terms:
        metric = "column weights" if term.candidate.scaling == "learned_weights" else "linear map"
        cells = f" in {len(term.centres):,} cells of nearby rows" if len(term.centres) > 1 else ""
        parts.append(f"{term.candidate.name} with learned {metric}{cells}")
    return f"Kernel logistic regression was fitted on {rows:,} rows: {', plus '.join(parts) or 'a constant'}."


def described(candidate: Candidate, gamma: float | None = None) -> str:
    """Such as "rbf(width=2.5) with C=3, gamma=0.0123, rank scaling, balanced classes"."""
    parts = [f"C={candidate.C:.4g}"]
    parts += [f"gamma={gamma:.4g}"] if gamma and "gamma" not in candidate.changed_params else []
    parts += {"standard": [], "none": ["no scaling"]}.get(candidate.scaling, [f"{candidate.scaling} scaling"])
    parts += ["balanced classes"] if candidate.balanced else []
    return f"{candidate.label} with {', '.join(parts)}"
