"""Name the kernels that suit a table, without training an SVM on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.parameters import require_number
from kernrec_plugins.knowledge import Knowledge, KnowledgeLike
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.pipeline import Pipeline
from kernrec_plugins.recommendation.settings import chosen_families, chosen_pipeline
from kernrec_plugins.recommendation.similarity import Neighbourhood, SimilarSet


@dataclass(frozen=True)
class Recommendation:
    """What `recommend` found.

    recommended: the kernels expected to be applicable, best first. Never empty.
    scores: every kernel's score, best first. It is the probability of being applicable, unless the learner
        gives none.
    similar: the nearest known data sets, each with the kernels that were applicable on it.
    warnings: reasons to doubt the recommendation, such as a table unlike anything known.
    """

    recommended: list[str]
    scores: dict[str, float]
    similar: list[SimilarSet]
    warnings: list[str]
    beta: float


def recommend(
    X: Any,
    y: Any,
    *,
    beta: float = 0.01,
    knowledge: KnowledgeLike = None,
    meta_features: Any = None,
    selector: Any = None,
    learner: Any = None,
    classifier: Any = None,
) -> Recommendation:
    """Predict which kernels `evaluate` would find applicable, from what is known about other data sets.

    X, y: an array or a DataFrame, which may hold text and gaps, and each row's class.
    beta: the share of AUC worth giving up for ten times the speed, from 0 to 1.
    knowledge: a knowledge base or its path. Default: the shipped one.
    meta_features: a family or preset in that base, or a list of them.
    selector, learner, classifier: a component's name, `{name: {parameters}}` or an estimator.
        `selector="none"` keeps every meta-feature. `registry.yaml` holds the defaults.

    >>> from sklearn.datasets import load_wine
    >>> len(recommend(*load_wine(return_X_y=True)).scores)
    11
    """
    require_number("beta", beta, 0, 1)
    data = Dataset.of(X, y)
    experience, model = _fitted(beta, knowledge, meta_features, selector, learner, classifier)
    features = experience.describe(data)
    (chosen,), (scores,) = model.predict(features[None], probabilities=True)
    ranking = np.argsort(-scores, kind="stable")
    neighbourhood = Neighbourhood(experience, features)
    return Recommendation(
        recommended=[experience.kernels[j] for j in ranking if chosen[j]],
        scores={experience.kernels[j]: float(scores[j]) for j in ranking},
        similar=neighbourhood.most_similar(),
        warnings=neighbourhood.warnings(data),
        beta=float(beta),
    )


def _fitted(
    beta: float, knowledge: KnowledgeLike, meta_features: Any, *parts: Any
) -> tuple[Experience, Pipeline | shipped.Forests]:
    if all(choice is None for choice in (knowledge, meta_features, *parts)) and (ready := shipped.load(beta)):
        return ready
    pipeline, base = chosen_pipeline(*parts), Knowledge.of(knowledge)
    experience = Experience.of(base, chosen_families(base, meta_features), beta)
    return experience, pipeline.fit(experience.features, experience.applicable)
