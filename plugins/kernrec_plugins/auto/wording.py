"""The plan and what came of it, in plain words."""

from collections.abc import Sequence
from typing import Any

from kernrec_core.terminal import counted
from kernrec_plugins.auto.final_fit import Chosen
from kernrec_plugins.auto.plan import Plan
from kernrec_plugins.auto.search import Entrant
from kernrec_plugins.grouping import Split
from kernrec_plugins.validation import Validation

_NAMES = {
    "svm": "Exact SVMs",
    "learned": "The learned kernel",
    "learned_log": "The learned kernel, on the target's logarithm",
    "linear": "A linear model",
    "linear_log": "A linear model, on the target's logarithm",
}


class Account(str):
    """Text that a notebook shows as it is."""

    def __repr__(self) -> str:
        return str(self)


def account(
    plan: Plan,
    table: Validation,
    cv: Any,
    by_time: bool,
    entrants: Sequence[Entrant],
    chosen: Sequence[Chosen],
) -> Account:
    """A line on the splits, and one for each kind of model."""
    lines, fared = [_splits(table, cv, by_time)], {entrant.kind.method: entrant for entrant in entrants}
    if any(not (entrant.dropped or entrant.has_all_splits) for entrant in entrants):
        lines[0] += " But the budget was so short that only the first of those splits decided."
    for method, name in _NAMES.items():
        if method in plan.ruled_out:
            text = f"ruled out, as {plan.ruled_out[method]}."
        elif method not in plan.kinds:
            continue
        else:
            members = [each for each in chosen if each.trial.method == method]
            cause = ", as it failed or even a sample would overrun the budget" * bool(entrants)
            tried = _tried(fared[method], table) if method in fared else f"not tried{cause}."
            text = " ".join(filter(None, [tried, _outcome(plan, table, fared.get(method), members)]))
        lines.append(f"- {name}: {text}")
    return Account("\n".join(lines))


def notes_on_splits(plan: Plan, table: Validation, cv: Any, given: Sequence[Split]) -> list[str]:
    """Where the splits fall short of what was asked for."""
    count, has_groups = len(table.splits.scored), table.data.groups is not None
    if not count:
        cause = "Too few groups hold each class" if has_groups else "One class has a single row"
        cause = "Too few rows or groups differ in their target" if plan.shape.is_regression else cause
        return [f"{cause}, so there was no cross-validation, and no calibration."]
    if left_out := given and len(given) - count:
        return [f"{left_out} of the splits had one class to train on or no row to test, and were left out."]
    if not given and (cv or has_groups) and 1 < count < plan.folds:
        whole = "whole groups and " * has_groups
        mixed = "high and low targets" if plan.shape.is_regression else "two classes"
        return [f"The search used {count} folds, not {plan.folds}, so that every fold holds {whole}{mixed}."]
    return []


def _splits(table: Validation, cv: Any, by_time: bool) -> str:
    scored, rows = table.splits.scored, f"{len(table.data.y):,} rows"
    whole = " of whole groups" if table.data.groups is not None else ""
    if not scored:
        return f"The {rows} cannot be split, so no candidates were compared."
    if by_time:
        later = sum(len(split.test) for split in scored)
        tested = f"{later:,} later rows in {counted(len(scored), 'period')}"
        others = " of other groups" if whole else ""
        return f"Of the {rows}, candidates were compared on {tested}, and fitted on earlier rows{others}."
    if cv is not None:
        return f"Candidates were compared on the {counted(len(scored), 'split')} of the {rows} that cv gave."
    if len(scored) == 1:
        held = f"one held-out part{whole}, {len(scored[0].test):,} of the {rows}"
        return f"Candidates were compared on {held}, which is enough to choose on."
    folds = f"{len(scored)} folds{whole} of the {rows}"
    return f"Candidates were compared in {folds}."


def _tried(entrant: Entrant, table: Validation) -> str:
    first, total = entrant.earlier or entrant.latest, len(table.data.y)

    def rows(count: int) -> str:
        return "all rows" if count == total else f"a sample of {count:,} rows"

    text = f"{len(first)} candidates were tried" if len(first) > 1 else "tried"
    text += f" on {rows(first[0].rows)}" + ("" if entrant.has_all_splits else ", in the first split only")
    if entrant.earlier:
        text += f", then {'the leaders ' * (len(first) > 1)}on {rows(entrant.latest[0].rows)}"
    if entrant.dropped:
        own, rival = entrant.dropped
        outcome = "its lead was within the noise" if own > rival else "it was not ahead"
        return f"{text}, and dropped as {outcome}: there it scored {own:.3f}, and its best rival {rival:.3f}."
    return f"{text}."


def _outcome(plan: Plan, table: Validation, entrant: Entrant | None, members: list[Chosen]) -> str:
    if not members:
        return "" if entrant is None or entrant.dropped else "The blend did better without."
    weight, rows, total = sum(each.member.weight for each in members), members[0].rows, len(table.data.y)
    method = members[0].trial.method
    subject = f"{len(members)} are" if len(members) > 1 else "One is" if method == "svm" else "It is"
    text = f"{subject} in the model with a weight of {weight:.2f}, fitted on "
    if rows == total:
        return f"{text}all rows."
    if rows < plan.kinds[method].final_rows:
        return f"{text}the {rows:,} rows that the budget allowed."
    way_out = "; method='svm' fits on all" * (method == "svm")
    return f"{text}a sample of {rows:,} rows, to save time{way_out}."
