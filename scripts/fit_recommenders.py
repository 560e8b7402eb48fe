"""Fit the default recommenders on the shipped knowledge base, and store them as plain arrays.

    python scripts/fit_recommenders.py

Run it after changing that base or the default recommender in registry.yaml.
"""

import numpy as np

from kernrec_core.knowledge import Knowledge
from kernrec_plugins.classifiers.forest import Forest
from kernrec_plugins.learners.base_models import Constant
from kernrec_plugins.learners.binary_relevance import BinaryRelevance
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.pipeline import Pipeline
from kernrec_plugins.recommendation.settings import chosen_families, chosen_pipeline


def flattened(pipeline: Pipeline) -> shipped.Forests:
    """The fitted forests, laid out level by level."""
    models = getattr(pipeline.learner_, "estimators_", [])
    n_trees = max((model.n_trees for model in models if isinstance(model, Forest)), default=0)
    if not (isinstance(pipeline.learner_, BinaryRelevance) and n_trees):
        raise SystemExit("Only `br` over `random_forest` can be stored. Extend recommendation/shipped.py.")
    selected = np.flatnonzero(pipeline.selected_)
    queue = [
        (nodes, root) for nodes in (nodes_of(model, n_trees) for model in models) for root in range(n_trees)
    ]
    columns, values = [], []
    for nodes, at in queue:  # grows as tests add their children
        column, _, threshold, left = nodes[at]
        columns.append(selected[int(column)] if column >= 0 else -1)
        values.append(threshold if column >= 0 else positive_share(nodes, at))
        if column >= 0:
            queue += [(nodes, int(left)), (nodes, int(left) + 1)]
    return shipped.Forests(pipeline.scaler_, (len(models), n_trees), np.array(columns), np.array(values))


def nodes_of(model: Forest | Constant, n_trees: int) -> np.ndarray:
    """A kernel that is never applicable has a constant model, which becomes a forest of bare leaves."""
    if isinstance(model, Forest):
        return model.nodes
    return np.tile([-1, 1, model.probabilities(np.empty((1, 0)))[0, 1], 0], (n_trees, 1))


def positive_share(nodes: np.ndarray, leaf: int) -> float:
    """A leaf names its first class, and that class's share."""
    _, label, share, _ = nodes[leaf]
    return share if label == 1 else 1 - share


def main() -> None:
    knowledge, recommenders = Knowledge.of(None), {}
    for beta in shipped.BETAS:
        experience = Experience.of(knowledge, chosen_families(knowledge), beta)
        pipeline = chosen_pipeline().fit(experience.features, experience.applicable)
        recommenders[beta] = experience, flattened(pipeline)
    shipped.save(recommenders)
    print(f"Wrote {shipped.PATH} ({shipped.PATH.stat().st_size:,} bytes)")


if __name__ == "__main__":
    main()
