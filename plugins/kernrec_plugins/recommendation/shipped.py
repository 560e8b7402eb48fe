"""The default recommenders, already fitted on the shipped knowledge base and kept as plain arrays.

Using them opens no knowledge base. `scripts/fit_recommenders.py` writes the file.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from kernrec_core import registry
from kernrec_plugins.knowledge import KnownDataset
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.forecast import Forecast

PATH = Path(__file__).with_name("shipped.npz")
BETAS = (0.01, 0.10, 0.15)
#: The arrays that all betas share. Those of one beta are named like `0.01/applicable`.
SHARED = ("features", "cost", "rows")


@cache
def load(beta: float) -> tuple[Experience, Forecast] | None:
    """The fitted default for this beta. None if there is none, or `registry.yaml` has another default."""
    if beta not in BETAS:
        return None
    with np.load(PATH, allow_pickle=False) as arrays:
        facts = json.loads(arrays["facts"].tobytes())
        if list(facts["keys"]) != registry.default("forecast"):
            return None
        own = {name.partition("/")[2]: arrays[name] for name in arrays if name.startswith(f"{beta}/")}
        facts |= {name: arrays[name] for name in SHARED}
    facts["datasets"] = tuple(KnownDataset(*known) for known in facts["datasets"])
    experience = Experience(**facts, applicable=own.pop("applicable"))
    return experience, Forecast(experience.names, experience.kernels, beta, learned=own)
