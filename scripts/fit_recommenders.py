"""Fit the default recommenders on the shipped knowledge base, and store them as plain arrays.

    python scripts/fit_recommenders.py

Run it after changing that base, or recommendation/forecast.py.
"""

import json

import numpy as np

from kernrec_core.files import replacing
from kernrec_core.knowledge import Knowledge
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.settings import fitted_forecast

FACTS = ("datasets", "kernels", "keys", "names", "candidates")


def arrays() -> dict[str, np.ndarray]:
    """What `shipped.load` reads. The betas' experience differs only in what is applicable."""
    fitted = {beta: fitted_forecast(Knowledge.of(None), beta) for beta in shipped.BETAS}
    shared, _ = fitted[shipped.BETAS[0]]
    facts = json.dumps({name: getattr(shared, name) for name in FACTS})
    found = {"facts": np.frombuffer(facts.encode(), np.uint8)}
    found |= {name: getattr(shared, name) for name in shipped.SHARED}
    for beta, (experience, forecast) in fitted.items():
        own = forecast.learned | {"applicable": experience.applicable}
        found |= {f"{beta}/{name}": array for name, array in own.items()}
    return found


if __name__ == "__main__":
    with replacing(shipped.PATH) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays())
    print(f"Wrote {shipped.PATH} ({shipped.PATH.stat().st_size:,} bytes)")
