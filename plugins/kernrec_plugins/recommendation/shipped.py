"""The default recommenders, already fitted on the shipped knowledge base and kept as plain arrays.

Using them opens no knowledge base. `scripts/fit_recommenders.py` writes the file.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from kernrec_core import registry
from kernrec_core.files import replacing
from kernrec_plugins.knowledge import KnownDataset
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.forecast import Forecast

PATH = Path(__file__).with_name("shipped.npz")
BETAS = (0.01, 0.10, 0.15)
_FACTS = ("datasets", "kernels", "keys", "names", "candidates")
_SHARED = ("features", "cost", "rows")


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
        facts |= {name: arrays[name] for name in _SHARED}
    facts["datasets"] = tuple(KnownDataset(*known) for known in facts["datasets"])
    experience = Experience(**facts, applicable=own.pop("applicable"))
    return experience, Forecast(experience.names, experience.kernels, beta, learned=own)


def save(recommenders: Mapping[float, tuple[Experience, Forecast]]) -> None:
    """Write the recommenders of all betas, whose experience differs only in what is applicable."""
    shared, _ = recommenders[BETAS[0]]
    facts = json.dumps({name: getattr(shared, name) for name in _FACTS})
    arrays = {"facts": np.frombuffer(facts.encode(), np.uint8)} | {n: getattr(shared, n) for n in _SHARED}
    for beta, (experience, forecast) in recommenders.items():
        own = forecast.learned | {"applicable": experience.applicable}
        arrays |= {f"{beta}/{name}": array for name, array in own.items()}
    with replacing(PATH) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
