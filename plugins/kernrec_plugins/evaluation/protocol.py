"""How candidates are cross-validated, with all that a stored result depends on."""

from typing import Any

from pydantic import ValidationError

from kernrec_core.data.encoding import ENCODER_VERSION
from kernrec_core.errors import InputError
from kernrec_core.recipes.fields import Seed
from kernrec_plugins.evaluation.settings import CrossValidation
from kernrec_plugins.svm import SOLVER_VERSION


class Protocol(CrossValidation):
    """Repeated stratified cross-validation, with all that fixes its results.

    With `calibrated`, it is `AutoSVC`'s search: a looser tolerance, and scores from class probabilities.
    """

    seed: Seed = 0
    calibrated: bool = False

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise InputError(" ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())) from None

    def solver_options(self, n_rows: int) -> dict[str, Any]:
        """A search only has to tell good candidates from bad, so it stops sooner than a measurement."""
        if not self.calibrated or self.solver != "smo":
            return {}
        return {"tolerance": 0.1, "max_work": 2_000_000 + 4 * n_rows**2}

    def key(self) -> dict[str, Any]:
        """Everything about the protocol that a result depends on."""
        return self.model_dump() | {"encoder_version": ENCODER_VERSION, "solver_version": SOLVER_VERSION}
