"""The part of a recipe that defines an experiment. It is stored too, so new data can be measured alike."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from kernrec_core.errors import InputError
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import Count, Flag, Positive, Seed, Several, Text
from kernrec_core.recipes.section import Section
from kernrec_plugins.building.measurables import Experiment
from kernrec_plugins.evaluation import EPSILON, CrossValidation, Protocol
from kernrec_plugins.knowledge import canonical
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
    balanced: Several[Flag] = Field([False])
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
    calibrated: Flag = False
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
                raise ValueError(
                    f"{choice.name!r} has nothing to measure. Name it in a `study` step instead."
                )
        return self

    def experiment(self, name: str, default_seed: int, regression: bool = False) -> Experiment:
        seed = default_seed if self.seed is None else self.seed
        unused = set(Grid.model_fields) if self.grids else None
        how = {"calibrated", *CrossValidation.model_fields}
        candidates = [candidate for grid in self.grids or [self] for candidate in grid.candidates()]
        if regression:
            if self.comparators or self.calibrated or any(c.balanced for c in candidates):
                raise InputError(
                    f"The experiment {name!r} sets `comparators`, `calibrated` or `balanced`, which need "
                    "classes. Leave them out of a regression."
                )
            candidates = [replace(candidate, epsilon=EPSILON) for candidate in candidates]
        distinct = {canonical(candidate.key()): candidate for candidate in candidates}
        return Experiment(
            name,
            self.model_dump(mode="json", exclude=unused, exclude_none=True) | {"seed": seed},
            Protocol(seed=seed, **self.model_dump(include=how)),
            list(distinct.values()),
            self.comparators or (),
            self.collections,
            self.every_row or (),
            {str(score): bits for score, bits in (self.keep or {}).items()},
        )
