"""What the search tried and why the winner won, as plain data and in words."""

from typing import Any

import numpy as np

from kernrec_core.parameters import parameters_of
from kernrec_plugins.autosvc.cross_validation import Trial
from kernrec_plugins.autosvc.model import Member
from kernrec_plugins.autosvc.search import Search
from kernrec_plugins.svm.calibration import brier_scores
from kernrec_plugins.svm.candidate import Candidate


def settings_of(candidate: Candidate) -> dict[str, Any]:
    """All that sets a candidate apart, besides its kernel's name."""
    kernel = {name: value for name, value in parameters_of(candidate.kernel).items() if value is not None}
    return kernel | {"C": candidate.C, "scaling": candidate.scaling, "balanced": candidate.balanced}


def trial_table(search: Search, members: list[Member]) -> list[dict[str, Any]]:
    """A row per trial: the last round's first, the best first."""
    weights = {id(member.calibration): member.weight for member in members}
    return [
        {
            "kernel": trial.candidate.name,
            "label": trial.candidate.label,
            "params": settings_of(trial.candidate),
            "score": trial.score,
            **trial.metrics,
            "weight": weights.get(id(trial.calibration), 0.0),
            "rows": len(trial.y),
            "capped": trial.capped,
            "reason": trial.reason,
            "default": trial is search.baseline,
        }
        for trial in sorted(search.trials, key=lambda trial: (-len(trial.y), -trial.score))
    ]


def default_is_as_good(search: Search) -> bool | None:
    """Whether the winner's lead over the default is under two standard errors of the Brier score's.

    None if the default was not tried.
    """
    if search.baseline is None:
        return None
    winner = _winner(search)
    lead = brier_scores(winner.y, search.baseline.probabilities) - brier_scores(
        winner.y, winner.probabilities
    )
    # Where a few rows of a rare class carry half the weight, they also carry most of the noise.
    error = np.linalg.norm(search.row_weights * (lead - lead @ search.row_weights))
    return bool(winner.score - search.baseline.score <= 2 * error)


def explain(search: Search, members: list[Member]) -> str:
    """A few sentences on the choice."""
    winner = _winner(search)
    name = _described(winner.candidate)
    if not search.trials:
        return f"Fitted {name} without cross-validation: {winner.reason}."
    sentences = [
        f"Of {len(search.trials)} candidates, {name} scored best in cross-validation on "
        f"{len(winner.y):,} rows ({winner.reason})."
    ]
    if len(members) > 1:
        others = "the runner-up" if len(members) == 2 else f"{len(members) - 1} runners-up"
        sentences.append(f"The model averages it with {others} that validation could hardly tell from it.")
    if search.baseline:
        verdict = "is as good, within the noise" if default_is_as_good(search) else "trails on these folds"
        sentences.append(
            f"Default {search.baseline.candidate.name.upper()} {verdict}: it scored "
            f"{search.baseline.score:.3f} against {winner.score:.3f}."
        )
    sentences.append("The winner was picked for its score, so that score is optimistic: test on new rows.")
    return " ".join(sentences)


def _described(candidate: Candidate) -> str:
    """Such as "laplace(width=2.5) with C=3, rank scaling, balanced classes"."""
    parts = [f"C={candidate.C:.4g}"]
    parts += [f"{candidate.scaling} scaling"] if candidate.scaling != "standard" else []
    parts += ["balanced classes"] if candidate.balanced else []
    return f"{candidate.label} with {', '.join(parts)}"


def _winner(search: Search) -> Trial:
    return max(search.finalists, key=lambda trial: trial.score)
