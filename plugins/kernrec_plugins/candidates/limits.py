"""What a fit may use."""

import math
import time
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Limits:
    """`deadline` is on the clock of `time.monotonic`, and infinite without a budget."""

    deadline: float = math.inf
    max_bytes: float = math.inf
    n_jobs: int = 1
    seed: int = 0

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    def share(self, share: float) -> "Limits":
        """With a deadline at which this share of the time left is used up."""
        return replace(self, deadline=time.monotonic() + share * self.seconds_left)
