"""What both steps compare, and by which measures."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from kernrec_core.choice import Choice
from kernrec_core.parameters import require_choice
from kernrec_core.recipes.choices import ManyOf
from kernrec_core.recipes.fields import Count, Several
from kernrec_core.recipes.section import Section

#: Each key of `multilabel_measures`, and its heading.
HEADINGS = {
    "hamming_loss": "Hamming loss",
    "accuracy": "accuracy",
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "subset_accuracy": "subset accuracy",
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "ranking_loss": "ranking loss",
    "one_error": "one-error",
    "coverage": "coverage",
    "average_precision": "average precision",
}
OF_RANKINGS = ("ranking_loss", "one_error", "coverage", "average_precision")
OF_SETS = tuple(name for name in HEADINGS if name not in OF_RANKINGS)
LOSSES = ("hamming_loss", "ranking_loss", "one_error", "coverage")
BASELINE = "baseline"
ABOUT_BASELINE = "The baseline ranks labels by their training frequency, and predicts those of most rows."

Folds = Annotated[Count, Field(ge=2)]


def sign(measure: str) -> int:
    """Times this, a lower value is always better."""
    return 1 if measure in LOSSES else -1


@dataclass(frozen=True)
class TunedLearner:
    """A selector or None, and the variants of a learner among which cross-validation chooses."""

    name: str
    selector: Choice | None
    variants: tuple[Choice, ...]
    tune_for: str
    tune_folds: int
    scale: bool


class Methods(Section):
    """Every learner is tried with every selector."""

    learners: Annotated[list[Choice], ManyOf("learners")] = Field(
        ["br", "mlknn", "rank_cvmz", "rank_svm"], validate_default=True
    )
    """Learners and presets to compare."""
    selectors: Annotated[list[Choice | None], ManyOf("selectors", none=True)] = Field(
        "none", validate_default=True
    )
    """Selectors to try with each learner. `none` keeps every column."""
    scale: bool = True
    """The default of `scale` for the learners that have it. Sparse tables are not scaled."""
    tune: dict[str, dict[str, Several[Any]]] = Field(default_factory=dict)
    """Values to try in every combination, as in `{mlknn: {k: [5, 10]}}`. Only training rows score them."""
    tune_for: str = "accuracy"
    """The measure that chooses among those values."""
    tune_folds: Folds = 3
    """Folds of the cross-validation that chooses."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_choice("tune_for", self.tune_for, tuple(HEADINGS))
        for name in self.tune.keys() - {learner.name for learner in self.learners}:
            raise ValueError(f"`tune` names {name!r}, which is not in `learners`. Add it, or remove it.")
        self.methods()
        return self

    def methods(self) -> list[TunedLearner]:
        """What is compared, in the order of the learners."""
        methods = []
        for learner, selector in product(self.learners, self.selectors):
            name = f"{selector.label} + {learner.label}" if selector else learner.label
            variants = self._variants(learner)
            methods.append(TunedLearner(name, selector, variants, self.tune_for, self.tune_folds, self.scale))
        return methods

    def _variants(self, learner: Choice) -> tuple[Choice, ...]:
        grid = self.tune.get(learner.name, {})
        for key in grid.keys() & learner.params.keys():
            raise ValueError(f"{learner.name} has {key} in both `learners` and `tune`. Remove one.")
        settings = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        return tuple(Choice.of("learners", {learner.name: learner.params | each}) for each in settings)
