"""What a fit may use."""

import math
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """`deadline` is on the clock of `time.monotonic`, and infinite without a budget."""

    deadline: float
    max_bytes: float
    n_jobs: int
    seed: int

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    @property
    def rows_in_memory(self) -> float:
        """The most rows whose Gram matrix fits, along with a copy of it for one pair of classes."""
        return math.sqrt(self.max_bytes / 8)

    def after_share(self, share: float) -> float:
        """The moment when this share of the time left is used up."""
        return time.monotonic() + share * self.seconds_left
