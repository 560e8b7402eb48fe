"""The options of a fit."""

import math
import time
from dataclasses import dataclass
from typing import Any

from kernrec_core.parameters import require_choice, require_positive, require_whole
from kernrec_core.threads import job_count
from kernrec_plugins.auto.methods import METHODS
from kernrec_plugins.candidates import Limits


@dataclass(frozen=True)
class FitSettings:
    """The parameters of `AutoSVC` or `AutoSVR`, which describe them, with `seed` for `random_state`."""

    kernels: Any = None
    method: str = "auto"
    C: Any = None
    scaling: str | None = None
    scoring: Any = None
    cv: Any = None
    class_weight: Any = None
    budget: float | None = None
    knowledge: Any = None
    memory_mb: float = 1024
    n_jobs: int | None = 1
    seed: int = 0
    task: str = "classification"
    outliers: str = "clip"
    text: Any = None
    date_parts: bool = True
    positive: Any = None  # the class that a scorer such as f1 speaks of

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_choice("outliers", self.outliers, ("clip", "keep"))
        require_positive("memory_mb", self.memory_mb)
        require_whole("random_state", self.seed, 0)
        if self.budget is not None:
            require_positive("budget", self.budget)

    def limits(self) -> Limits:
        """The budget runs from now."""
        deadline = time.monotonic() + (self.budget or math.inf)
        return Limits(deadline, self.memory_mb * 2**20, job_count(self.n_jobs), self.seed)
