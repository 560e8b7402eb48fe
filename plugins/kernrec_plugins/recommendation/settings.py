"""Which meta-features, selector and learner make up a recommender: the user's choices over the defaults."""

from collections.abc import Collection
from typing import Any

from kernrec_core import registry
from kernrec_core.errors import InputError
from kernrec_plugins.knowledge import Knowledge
from kernrec_plugins.recommendation.experience import EXPERIMENT, Experience
from kernrec_plugins.recommendation.forecast import Forecast
from kernrec_plugins.recommendation.pipeline import Pipeline

_FEWEST_FOR_A_FORECAST = 20


def fitted_forecast(
    knowledge: Knowledge, beta: float, among: Collection[str] | None = None
) -> tuple[Experience, Forecast] | None:
    """None if the base lacks its meta-features or enough data sets, or has a kernel that is not rehearsed."""
    families = registry.default("forecast")
    if not set(families) <= set(knowledge.families_of_meta_features):
        return None
    if len(knowledge.complete(EXPERIMENT, families).datasets) < _FEWEST_FOR_A_FORECAST:
        return None
    known = Experience.of(knowledge, families, beta, among)
    if not set(known.kernels) <= set(registry.preset("kernels", "paper")):
        return None
    forecast = Forecast(known.names, known.kernels, beta)
    return known, forecast.fit(known.features, known.rows, known.cost, known.applicable)


def chosen_families(knowledge: Knowledge, meta_features: Any = None) -> list[str]:
    """The families asked for. By default, those of the default ones that `knowledge` holds, or else all."""
    if meta_features is not None:
        names = registry.preset("meta_features", meta_features)
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError(
                f"meta_features must name families in the knowledge base, not {meta_features!r}. "
                "Their parameters are set when the base is built."
            )
        return list(dict.fromkeys(names))
    if not (stored := knowledge.families_of_meta_features):
        raise InputError(
            f"{knowledge.path} holds no meta-features. Give its `knowledge` step `meta_features: paper`."
        )
    wanted = registry.preset("meta_features", registry.default("recommender")["meta_features"])
    return [name for name in wanted if name in stored] or list(stored)


def chosen_pipeline(selector: Any = None, learner: Any = None, classifier: Any = None) -> Pipeline:
    """An unfitted pipeline. A classifier given without a learner is the base of binary relevance."""
    default = registry.default("recommender")
    selector = default["selector"] if selector is None else selector
    if learner is None:
        learner = default["learner"] if classifier is None else "br"
    return Pipeline.of(learner, None if selector == "none" else selector, classifier)
