"""What a study says of itself: data sets and comparators that are left out, and rules that were changed."""

from collections.abc import Iterator, Mapping

from kernrec_plugins.knowledge import Knowledge
from kernrec_plugins.study.design import Design
from kernrec_plugins.study.study_run import StudyRun

_RULES = ("C", "scaling", "meta_feature_scaling", "log_base", "fill_empty", "single_label_hit")


def notes_on(study: StudyRun, knowledge: Knowledge, failures: Mapping[str, str]) -> Iterator[str]:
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

    changed = [rule for rule in _RULES if getattr(design, rule) != Design.model_fields[rule].default]
    if changed:
        yield f"Rules that are not the default: {', '.join(f'{r}: {getattr(design, r)}' for r in changed)}."
    if design.single_label_hit == "best":
        yield (
            "In hit rate and precision, a single-label method must pick the best kernel, while a recommender "
            "or a baseline may name any applicable one. The top pick's figures treat all alike."
        )
    if design.builders and {"C", "scaling"}.intersection(changed):
        yield f"The study's C and scaling do not apply to {', '.join(c.label for c in design.builders)}."
