"""How candidates are cross-validated (a protocol), and what comes of it (a measurement)."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kernrec_core.data.encoding import ENCODER_VERSION
from kernrec_core.parameters import (
    require_choice,
    require_whole,
)
from kernrec_plugins.svm import SOLVER_VERSION, SOLVERS
from kernrec_plugins.svm.candidate import Candidate


@dataclass(frozen=True)
class Protocol:
    """Repeated stratified cross-validation, on a stratified sample if there are more than `max_rows`.

    With `calibrated`, it is `AutoSVC`'s search: a looser tolerance, and scores from class probabilities.
    """

    repeats: int = 10
    folds: int = 10
    max_rows: int | None = None
    seed: int = 0
    solver: str = "smo"
    cost: str = "work"
    calibrated: bool = False

    def __post_init__(self) -> None:
        require_whole("repeats", self.repeats, 1)
        require_whole("folds", self.folds, 2)
        require_whole("The seed", self.seed, 0)
        if self.max_rows is not None:
            require_whole("max_rows", self.max_rows, 4)
        require_choice("solver", self.solver, SOLVERS)
        require_choice("cost", self.cost, ("work", "cpu"))

    def solver_options(self, n_rows: int) -> dict[str, Any]:
        """A search only has to tell good candidates from bad, so it stops sooner than a measurement."""
        if not self.calibrated or self.solver != "smo":
            return {}
        return {"tolerance": 0.1, "max_work": 2_000_000 + 4 * n_rows**2}

    def key(self) -> dict[str, Any]:
        """Everything about the protocol that a result depends on."""
        return asdict(self) | {"encoder_version": ENCODER_VERSION, "solver_version": SOLVER_VERSION}


@dataclass(frozen=True)
class Measurement:
    """One candidate's scores, each with a float32 value per fold; or the reason why there are none."""

    candidate: Candidate
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    capped: int = 0  # folds in which the solver stopped short of the optimum
    failure: str | None = None
