"""Short tables and notes on a study, which the terminal and the report both show."""

from collections.abc import Iterator, Mapping
from itertools import product

from kernrec_core.terminal import ShownTable
from kernrec_plugins.knowledge import Knowledge
from kernrec_plugins.study.design import VALIDATIONS, Cell, Method, StudyDesign
from kernrec_plugins.study.scoring import HEADLINE, MEASURES
from kernrec_plugins.study.significance import KERNEL_MEASURES, TESTED, kernel_tests, method_tests
from kernrec_plugins.study.study_run import StudyRun

_RULES = ("C", "scaling", "meta_feature_scaling", "log_base", "fill_empty", "single_label_hit")


def over_seeds(study: StudyRun) -> ShownTable:
    """The lead recommender's headline figures, and how far one seed moves them."""
    design, rows = study.design, []
    for beta, validation in product(design.betas, design.validations):
        cell = Cell(beta, validation, design.lead)
        shown = [f"{study.answers[cell].mean(m):.3f} ± {study.spread(cell, m):.3f}" for m in HEADLINE]
        rows.append([f"{beta:g}", VALIDATIONS[validation], *shown])
    title = f"{design.lead.name}: mean ± standard deviation over {len(study.seeds)} seeds"
    return ShownTable(["beta", "validation", *(MEASURES[name] for name in HEADLINE)], rows, title)


def own_tables(study: StudyRun, beta: float) -> Iterator[ShownTable]:
    """Own kernels, and then own components among the lead's other parts. tests.csv has every setting."""
    design = study.design
    if tests := kernel_tests(study, beta):
        rows = [[*pair, *(test.shown(design.alpha) for test in each)] for pair, each in tests.items()]
        title = f"Your kernel minus the paper's (p-value); beta = {beta:g}"
        yield ShownTable(["kernel", "against", *KERNEL_MEASURES.values()], rows, title)
    near_lead = {design.lead, *design.rivals_of(design.lead), *(method for method, _ in design.against_lead)}
    if pairs := [(ours, theirs) for ours, theirs in design.against_built_in if ours in near_lead]:
        yield pairs_table(study, pairs, beta, "Yours minus the built-in")


def pairs_table(study: StudyRun, pairs: list[tuple[Method, Method]], beta: float, what: str) -> ShownTable:
    """A row for each pair of methods, under the strictest validation."""
    design, rows = study.design, []
    tests = [method_tests(study, Cell(beta, design.strictest, ours), theirs) for ours, theirs in pairs]
    measures = [name for name in (*TESTED, "sampled_arr") if any(name in each for each in tests)]
    for (ours, theirs), each in zip(pairs, tests, strict=True):
        shown = [each[name].shown(design.alpha) if name in each else None for name in measures]
        rows.append([ours.beside(theirs), theirs.beside(ours), *shown])
    title = f"{what} (p-value); beta = {beta:g}, {VALIDATIONS[design.strictest]}"
    return ShownTable(["tested", "against", *(MEASURES[name] for name in measures)], rows, title)


def notes_on(study: StudyRun, knowledge: Knowledge, failures: Mapping[str, str]) -> Iterator[str]:
    """The data sets and comparators that are left out, and the rules that were changed."""
    design, studied = study.design, {known.name for known in study.corpus.datasets}
    unusable = [known.name for known in knowledge.datasets if known.name not in studied]
    reasons = {**dict.fromkeys(unusable, "It lacks meta-features, or a kernel that worked."), **failures}
    for name, reason in sorted(reasons.items()):
        fate = "lacks some results" if name in studied else "is left out"
        yield f"{name} {fate}: {reason.splitlines()[-1]}"

    for choice in design.comparators:
        for name, label in design.needed_kernels(choice).items():
            if label is None:
                yield f"{choice.label} is left out, as it needs the kernel {name}, which is not in the study."
            elif label != name:
                yield f"{choice.label} takes {label} for {name}."

    changed = [rule for rule in _RULES if getattr(design, rule) != StudyDesign.model_fields[rule].default]
    if changed:
        yield f"Rules that are not the default: {', '.join(f'{r}: {getattr(design, r)}' for r in changed)}."
    if design.single_label_hit == "best":
        yield (
            "In hit rate and precision, a single-label method must pick the best kernel, while a recommender "
            "or a baseline may name any applicable one. The top pick's figures treat all alike."
        )
    if design.builders and {"C", "scaling"}.intersection(changed):
        yield f"The study's C and scaling do not apply to {', '.join(c.label for c in design.builders)}."
