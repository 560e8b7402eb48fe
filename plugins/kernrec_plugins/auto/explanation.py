"""Why the winner won, in words."""

import math
from collections.abc import Sequence

from kernrec_plugins.auto.final_fit import Chosen
from kernrec_plugins.models import LearnedMember, LinearMember, Member
from kernrec_plugins.svm import Candidate
from kernrec_plugins.validation import Trial


def default_is_as_good(winner: Trial, baseline: Trial | None) -> bool | None:
    """Whether the winner's lead over the default is under two standard errors; None if that was not tried."""
    if baseline is None:
        return None
    error = winner.held_out.standard_error(baseline.losses - winner.losses)
    return bool(winner.score - baseline.score <= 2 * error)


def explain(chosen: Sequence[Chosen], count: int, baseline: Trial | None) -> str:
    """A few sentences on the choice among `count` trials."""
    winner, name = chosen[0].trial, _named(chosen[0].member)
    if not count:
        return f"Fitted {name} without cross-validation: {winner.reason}."
    is_asked = winner.scoring and math.isfinite(winner.test_score)
    measure = winner.scoring if is_asked else winner.held_out.target.score_name
    tested = len(set(winner.held_out.positions.tolist()))
    how = "in cross-validation on" if tested >= winner.rows else f"on {tested:,} rows held out from"
    outcome = f"{winner.test_score if is_asked else winner.score:.3f} {how} {winner.rows:,} rows"
    if count == 1:
        sentences = [f"Fitted {name}, {winner.reason}. Its {measure} was {outcome}."]
    else:
        sentences = [f"Of {count} candidates, {name} had the best {measure}: {outcome}."]
    if len(chosen) > 1:
        others = "the runner-up" if len(chosen) == 2 else f"{len(chosen) - 1} runners-up"
        sentences.append(f"The model averages it with {others}.")
    sentences += [_terms(each.member) for each in chosen if isinstance(each.member, LearnedMember)]
    if baseline:
        kernel, is_as_good = baseline.candidate.name.upper(), default_is_as_good(winner, baseline)
        verdict = "is as good, within the noise" if is_as_good else "trails on these folds"
        sentences.append(f"Default {kernel} {verdict}: it scored {baseline.test_score:.3f}.")
    if count > 1 or winner.method != "svm":
        sentences.append(
            "The winner was picked for its score, so that score is optimistic: test on new rows."
        )
    return " ".join(sentences)


def _named(member: Member) -> str:
    if isinstance(member, LinearMember):
        is_ridge = member.candidate.epsilon is not None  # its C is that of the SVR most like it
        return f"linear {member.method}" + f" with C={member.candidate.C:.4g}" * (not is_ridge)
    return member.method if isinstance(member, LearnedMember) else described(member.candidate, member.gamma)


def _terms(member: LearnedMember) -> str:
    """What the learned kernel's model is made of."""
    model = member.model
    paired = max((len(term.paired_columns) for term in model.terms), default=0)
    parts = ["a linear term"] * bool(model.linear and len(model.linear.numeric))
    parts += ["an effect for each column"] * bool(model.effects or paired == 1)
    parts += ["effects for pairs of columns"] * (paired > 1)
    for term in (term for term in model.terms if term.is_local):
        metric = "column weights" if term.candidate.scaling == "learned_weights" else "linear map"
        cells = f" in {len(term.centres):,} cells of nearby rows" if len(term.centres) > 1 else ""
        parts.append(f"{term.candidate.name} with learned {metric}{cells}")
    return f"The learned kernel has {', plus '.join(parts) or 'only a constant'}."


def described(candidate: Candidate, gamma: float | None = None) -> str:
    """Such as "rbf(width=2.5) with C=3, gamma=0.0123, rank scaling, balanced classes"."""
    parts = [f"C={candidate.C:.4g}"]
    parts += [f"epsilon={candidate.epsilon:.4g}"] if candidate.epsilon is not None else []
    parts += [f"gamma={gamma:.4g}"] if gamma and "gamma" not in candidate.changed_params else []
    parts += {"standard": [], "none": ["no scaling"]}.get(candidate.scaling, [f"{candidate.scaling} scaling"])
    parts += ["balanced classes"] if candidate.balanced else []
    return f"{candidate.label} with {', '.join(parts)}"
