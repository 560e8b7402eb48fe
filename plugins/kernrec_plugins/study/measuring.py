"""What a study needs measured: as a `knowledge` step, or as a demand on knowledge that exists."""

from collections.abc import Sequence
from typing import Any

from kernrec_core.errors import InputError
from kernrec_core.recipes.fields import Count
from kernrec_core.recipes.section import Section
from kernrec_plugins.building import ExperimentSettings, KnowledgeStep
from kernrec_plugins.evaluation import CrossValidation, SampleSize
from kernrec_plugins.knowledge import Knowledge, canonical, component_key
from kernrec_plugins.study.corpus import LABELS, SAMPLED
from kernrec_plugins.study.design import StudyDesign

_WAY_OUT = "Give --data-dir, a folder of data sets with a manifest, so that they can be measured."


class Sampling(Section):
    """Where the cheaper cross-validation differs from `measuring`."""

    repeats: Count = 2
    """How often to repeat it."""
    max_rows: SampleSize = 600
    """The size of the stratified sample of larger data sets."""


def knowledge_step(
    design: StudyDesign, measuring: CrossValidation, sampling: Sampling, reuses: Sequence[Any] = ()
) -> KnowledgeStep:
    """The step that measures whatever the design needs."""
    labels = _grid(design) | measuring.model_dump()
    experiments = {LABELS: labels}
    if design.builders:
        experiments[SAMPLED] = labels | sampling.model_dump() | {"comparators": design.builders}
    return KnowledgeStep.model_validate(
        {"meta_features": design.families_needed, "experiments": experiments, "reuses": reuses}
    )


def kernel_labels(design: StudyDesign) -> dict[str, str]:
    """What a knowledge base calls each of the design's kernels, by the label that the recipe gives it."""
    settings = ExperimentSettings.model_validate(_grid(design))
    stored = settings.experiment(LABELS, 0).columns.values()
    if len(stored) < len(design.kernels):
        raise InputError("Two of the kernels are the same, as one only spells out a default. Remove it.")
    return dict(zip((kernel.label for kernel in design.kernels), stored, strict=True))


def require_stored(
    knowledge: Knowledge, design: StudyDesign, measuring: CrossValidation, sampling: Sampling, seed: int
) -> None:
    """Refuse knowledge that lacks something, or that measured it otherwise than the recipe says."""

    def lacking(what: str) -> InputError:
        return InputError(f"{knowledge.path.name} holds no measurements {what}. {_WAY_OUT}")

    for family in design.families_needed:
        wanted = component_key("meta_features", family.name, family.build())
        stored = family.label in knowledge.families_of_meta_features
        if not stored or knowledge.meta_features(family.label).keys[family.label] != wanted:
            raise lacking(f"of the meta-features {family.label} as they are installed")

    given = measuring.model_dump(exclude_unset=True)
    alike = {key: value for key, value in given.items() if key not in Sampling.model_fields}
    demands = {LABELS: given, SAMPLED: alike | sampling.model_dump(exclude_unset=True)}
    for name, settings in (knowledge_step(design, measuring, sampling).experiments or {}).items():
        results = knowledge.results(name) if name in knowledge.experiments else None
        keys = set(map(canonical, results.candidates)) if results else set()
        columns = settings.experiment(name, seed).columns
        if missing := [label for key, label in columns.items() if key not in keys]:
            raise lacking(f"of {', '.join(missing)}{' on samples' if name == SAMPLED else ''}")
        for known, protocol in zip(results.datasets, results.protocols, strict=True) if results else ():
            for key, value in demands[name].items():
                if _effect(key, value, known.rows) != _effect(key, protocol[key], known.rows):
                    raise lacking(
                        f"of {known.name} with {key}: {value}, only with {protocol[key] or 'every row'}"
                    )


def _grid(design: StudyDesign) -> dict[str, Any]:
    return {"kernels": design.kernels, "C": design.C, "scalings": design.scaling}


def _effect(key: str, value: Any, rows: int) -> Any:
    return min(value or rows, rows) if key == "max_rows" else value
