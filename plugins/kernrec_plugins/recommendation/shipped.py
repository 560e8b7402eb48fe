"""The default recommenders, already fitted on the shipped knowledge base and kept as plain arrays.

Using them opens no knowledge base and imports no scikit-learn. `scripts/fit_recommenders.py` writes the file.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kernrec_core import registry
from kernrec_core.files import replacing
from kernrec_plugins.knowledge.ranks import RankScaler
from kernrec_plugins.knowledge.records import KnownDataset
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.pipeline import never_empty

PATH = Path(__file__).with_name("shipped.npz")
BETAS = (0.01, 0.10, 0.15)
_FORMAT = 1


@dataclass(frozen=True)
class Forests:
    """Binary relevance over random forests. It predicts as the `Pipeline` that it was taken from.

    Nodes lie level by level, starting with the roots of each kernel's trees in turn. So the children
    of the k-th test are at `roots + 2 k` and just after, and need not be stored.
    """

    scaler: RankScaler
    shape: tuple[int, int]  # kernels, trees for each
    column: np.ndarray  # the meta-feature that a node tests; -1 for a leaf
    value: np.ndarray  # the highest rank that goes left, or a leaf's probability

    def predict(self, features: np.ndarray, *, probabilities: bool = False) -> tuple[np.ndarray, np.ndarray]:
        ranks, n_roots = self.scaler.transform(features), self.shape[0] * self.shape[1]
        left = n_roots + 2 * (np.cumsum(self.column >= 0) - 1)
        node = np.tile(np.arange(n_roots), (len(ranks), 1))
        while (moving := self.column[node] >= 0).any():
            goes_right = np.take_along_axis(ranks, self.column[node], axis=1) > self.value[node]
            node = np.where(moving, left[node] + goes_right, node)
        votes = self.value[node].reshape(-1, *self.shape).mean(axis=2)
        return never_empty(votes > 0.5, votes), votes if probabilities else votes - 0.5


@cache
def load(beta: float) -> tuple[Experience, Forests] | None:
    """The fitted default for this beta. None if there is none, or `registry.yaml` has another default."""
    if beta not in BETAS:
        return None
    with np.load(PATH, allow_pickle=False) as arrays:
        facts = json.loads(arrays["facts"].tobytes())
        if (facts["format"], facts["recommender"]) != (_FORMAT, registry.default("recommender")):
            return None
        own = {
            name: arrays[f"{beta}.{name}"] for name in ("applicable", "shape", "column", "values", "codes")
        }
        features = arrays["features"]
    datasets = tuple(KnownDataset(*known) for known in facts["datasets"])
    experience = Experience(
        datasets, facts["kernels"], facts["keys"], facts["names"], features, own["applicable"]
    )
    value = own["values"][own["codes"]]
    return experience, Forests(RankScaler.learn(features), tuple(own["shape"]), own["column"], value)


def save(recommenders: Mapping[float, tuple[Experience, Forests]]) -> None:
    """Write the recommenders of all betas, whose experience differs only in what is applicable."""
    shared, _ = recommenders[BETAS[0]]
    facts = {"format": _FORMAT, "recommender": registry.default("recommender")}
    facts |= {name: getattr(shared, name) for name in ("datasets", "kernels", "keys", "names")}
    arrays = {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8), "features": shared.features}
    for beta, (experience, forests) in recommenders.items():
        values, codes = np.unique(forests.value, return_inverse=True)  # midpoints of ranks repeat a lot
        own = {
            "applicable": experience.applicable,
            "shape": np.array(forests.shape),
            "column": forests.column.astype(np.min_scalar_type(-len(shared.names))),
            "values": values,
            "codes": codes.astype(np.min_scalar_type(len(values))),
        }
        arrays |= {f"{beta}.{name}": array for name, array in own.items()}
    with replacing(PATH) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
