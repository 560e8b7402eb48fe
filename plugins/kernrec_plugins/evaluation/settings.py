"""The settings of a cross-validation, for every recipe step and function that runs one."""

from typing import Annotated, Literal

from pydantic import Field

from kernrec_core.recipes.fields import Count
from kernrec_core.recipes.section import Section

#: The half-width of an SVR's tube, in deviations of the target.
EPSILON = 0.1
#: The default sample, for classes and for numbers. An SVR's problem has two copies of each row.
USUAL_ROWS = {False: 20_000, True: 5_000}

SampleSize = Annotated[Count, Field(ge=4)]


class CrossValidation(Section):
    """How each SVM is cross-validated."""

    repeats: Count = 10
    """Repeats of the cross-validation."""
    folds: Annotated[Count, Field(ge=2)] = 10
    """Folds in each repeat. Fewer are used if a fold would hold only one class."""
    max_rows: SampleSize | None = None
    """A larger table is measured on a stratified sample of this size. `null` uses every row."""
    solver: Literal["smo", "libsvm"] = "smo"
    """kernrec's own solver, or scikit-learn's LIBSVM."""
    cost: Literal["work", "cpu"] = "work"
    """`work` is a count that is the same in every run; `cpu` is measured time."""
