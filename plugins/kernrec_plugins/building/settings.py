"""The part of a recipe that defines an experiment. It is stored too, so new data can be measured alike."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import Count, Positive, Seed, Several, Text
from kernrec_core.recipes.section import Section
from kernrec_plugins.evaluation import CrossValidation
from kernrec_plugins.svm import Candidate

Score = Literal[
    "auc", "accuracy", "balanced_accuracy", "cost", "support_vectors", "brier", "work", "rmse", "mae"
]


class Grid(Section):
    """Every combination of these."""

    kernels: Annotated[list[Choice], ManyOf("kernels")] = Field("paper", validate_default=True)
    """The kernels, or a preset."""
    widths: Several[Positive] = Field([1.0])
    """Factors on each kernel's width. A kernel with no width is measured once."""
    C: Several[Positive] = Field([1.0])
    """The costs of a margin violation."""
    scalings: Several[Text] = Field(["standard"])
    """How the encoded columns are scaled."""
    balanced: Several[bool] = Field([False])
    """Whether every class weighs the same."""

    def candidates(self) -> Iterator[Candidate]:
        for choice in self.kernels:
            plain = Candidate.of(choice.spec)
            widened = [candidate for factor in self.widths if (candidate := plain.widened(factor))] or [plain]
            for candidate, scaling, balanced, C in product(widened, self.scalings, self.balanced, self.C):
                yield replace(candidate, C=C, scaling=scaling, balanced=balanced)


class ExperimentSettings(CrossValidation, Grid):
    """SVMs to cross-validate on each data set, and how."""

    grids: Several[Grid] | None = None
    """Several grids to pool, in place of the five keys above."""
    comparators: Annotated[list[Choice], ManyOf("comparators")] | None = None
    """Other methods to measure on the same folds, such as `mkl_rbf`."""
    every_row: Several[Text] | None = None
    """Collections that are never sampled."""
    collections: Several[Text] | None = None
    """Measure only these collections."""
    seed: Seed | None = None
    """Draws the samples and folds. Default: the recipe's."""
    calibrated: bool = False
    """Score class probabilities, as `AutoSVC` gives them, in place of votes."""
    keep: Annotated[dict[Score, Annotated[Count, Field(le=23)]], Field(min_length=1)] | None = None
    """The scores to store, each with its bits of mantissa (23 loses nothing). Default: all, without loss."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        beside = [key for key in Grid.model_fields if key in self.model_fields_set]
        if self.grids and beside:
            raise ValueError(f"Move `{beside[0]}` into an entry of `grids`, or leave out `grids`.")
        for choice in self.comparators or ():
            if not hasattr(choice.build(), "measure"):
                raise ValueError(f"{choice.name!r} has nothing to measure. Name it in a `study` step.")
        return self
