"""The learned kernel averages two halves, whose errors differ. Each has a pair term and a local term."""

from typing import NamedTuple


class Half(NamedTuple):
    """What sets one half apart from the other."""

    #: Whether it builds on the additive term, and sees the columns as their effects have stretched them.
    #: If not, it builds on the linear term alone.
    uses_effects: bool
    #: Of the local term: the kernel that its metric is learned for, and the width that stands for sigma = 1.
    kernel: str
    scaling: str
    width: float
    #: Of the pair term: the share of the expected gain to keep, and the Newton steps.
    kept_share: float
    newton_steps: int


ROUGH = Half(True, "manhattan", "learned_weights", width=1, kept_share=0.98, newton_steps=2)
SMOOTH = Half(False, "matern32", "learned_map", width=2, kept_share=0.999, newton_steps=4)
