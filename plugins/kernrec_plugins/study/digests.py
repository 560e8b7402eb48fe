"""Short tables of a study, which the terminal and the report both show."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from kernrec_plugins.study.design import VALIDATIONS, Cell, Method
from kernrec_plugins.study.scoring import HEADLINE, MEASURES
from kernrec_plugins.study.significance import KERNEL_MEASURES, TESTED, comparisons, kernel_comparisons
from kernrec_plugins.study.study_run import StudyRun


class Digest(NamedTuple):
    """A table of text."""

    title: str
    header: list[str]
    rows: list[list[str | None]]


def over_seeds(study: StudyRun) -> Digest:
    """The lead recommender's headline figures, and how far one seed moves them."""
    design, rows = study.design, list[list[str | None]]()
    for beta, validation in product(design.betas, design.validations):
        cell = Cell(beta, validation, design.lead)
        shown = [f"{study.answers[cell].mean(m):.3f} ± {study.spread(cell, m):.3f}" for m in HEADLINE]
        rows.append([f"{beta:g}", VALIDATIONS[validation], *shown])
    title = f"{design.lead.name}: mean ± standard deviation over {len(study.seeds)} seeds"
    return Digest(title, ["beta", "validation", *(MEASURES[name] for name in HEADLINE)], rows)


def own_tables(study: StudyRun, beta: float) -> Iterator[Digest]:
    """Own kernels, and then own components among the lead's other parts. tests.csv has every setting."""
    design, entries = study.design, dict[tuple[str, str], list[str | None]]()
    for test in kernel_comparisons(study):
        if test.beta == beta:
            entries.setdefault((test.kernel, test.rival), []).append(test.difference.shown(design.alpha))
    if entries:
        title = f"Your kernel minus the paper's (p-value); beta = {beta:g}"
        rows = [[*pair, *shown] for pair, shown in entries.items()]
        yield Digest(title, ["kernel", "against", *KERNEL_MEASURES.values()], rows)

    def near_lead(method: Method) -> bool:
        return (
            method in design.lead_rivals if method.comparator else len(method.changes_from(design.lead)) < 2
        )

    if pairs := [(ours, theirs) for ours, theirs in design.challenges if near_lead(ours)]:
        yield pairs_table(study, pairs, beta, "Yours minus the built-in")


def pairs_table(study: StudyRun, pairs: Sequence[tuple[Method, Method]], beta: float, what: str) -> Digest:
    """A row for each pair of methods, under the strictest validation."""
    design, entries = study.design, dict[tuple[Method, Method], dict[str, str]]()
    for cell, rival, measure, difference in comparisons(study, pairs):
        if (cell.beta, cell.validation) == (beta, design.strictest):
            entries.setdefault((cell.method, rival), {})[measure] = difference.shown(design.alpha)
    measures = [name for name in (*TESTED, "sampled_arr") if any(name in row for row in entries.values())]
    return Digest(
        f"{what} (p-value); beta = {beta:g}, {VALIDATIONS[design.strictest]}",
        ["tested", "against", *(MEASURES[name] for name in measures)],
        [
            [ours.beside(theirs), theirs.beside(ours), *map(row.get, measures)]
            for (ours, theirs), row in entries.items()
        ],
    )
