"""Name the kernels that suit a table, without training an SVM on it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernrec_core.choice import Choice
from kernrec_core.data.frames import warn_of_other_order
from kernrec_core.errors import InputError, listed
from kernrec_core.parameters import require_number
from kernrec_core.registry import preset
from kernrec_plugins.evaluation import USUAL_ROWS, is_regression
from kernrec_plugins.knowledge import Knowledge, KnowledgeLike
from kernrec_plugins.preprocessing import dense_data
from kernrec_plugins.recommendation import shipped
from kernrec_plugins.recommendation.experience import Experience
from kernrec_plugins.recommendation.forecast import Forecast
from kernrec_plugins.recommendation.pipeline import Pipeline, never_empty
from kernrec_plugins.recommendation.settings import chosen_families, chosen_pipeline, fitted_forecast
from kernrec_plugins.recommendation.similarity import Neighbourhood, SimilarSet


@dataclass(frozen=True)
class Recommendation:
    """What `recommend` found.

    Attributes
    ----------
    recommended : list of str
        The kernels expected to be applicable, best first. Never empty.
    scores : dict
        Every kernel's score, best first: the probability of being applicable, unless the learner gives none.
    similar : list of SimilarSet
        The nearest known data sets, each with the kernels that were applicable on it.
    warnings : list of str
        Reasons to distrust the recommendation, such as a table unlike anything known.
    beta : float
        The beta that was asked for.
    task : {"classification", "regression"}
        What the target was taken for.
    settings : dict
        What the advice assumes of the first kernel: its `params`, `C`, `scaling` and, for an SVR, `epsilon`.
        An SVR's C and epsilon are in standard deviations of the target.
    """

    recommended: list[str]
    scores: dict[str, float]
    similar: list[SimilarSet]
    warnings: list[str]
    beta: float
    task: str = "classification"
    settings: dict[str, Any] = field(default_factory=dict)


def recommend(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    kernels: Any = None,
    beta: float = 0.01,
    knowledge: KnowledgeLike = None,
    meta_features: Any = None,
    selector: Any = None,
    learner: Any = None,
    classifier: Any = None,
) -> Recommendation:
    """Predict which kernels `evaluate` would find applicable, from what is known about other data sets.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        The table, which may hold text and missing values.
    y : array-like of shape (n_samples,)
        Each row's class, or its number.
    task : {"classification", "regression"}, optional
        Default: a regression if `y` holds fractions, or over 500 different numbers.
    kernels : str or list of str, optional
        Recommend among these kernels or presets, as if there were no others. Default: all that are known.
    beta : float, default=0.01
        The share of AUC worth giving up for ten times the speed, from 0 to 1.
    knowledge : Knowledge or path, optional
        A knowledge base. Default: the shipped one for the task.
    meta_features : str or list of str, optional
        Families or presets in that base.
    selector, learner, classifier : str, dict or estimator, optional
        A component's name, `{name: {parameters}}` or an estimator. `selector="none"` keeps every
        meta-feature. Naming any of these, or `meta_features`, replaces the default forecast by the paper's
        method, with `registry.yaml`'s choices for the rest.

    Returns
    -------
    Recommendation

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> result = recommend(*load_wine(return_X_y=True))
    >>> len(result.scores), result.recommended[0] == max(result.scores, key=result.scores.get)
    (11, True)
    """
    require_number("beta", beta, 0, 1)
    warn_of_other_order(X, y=y)
    regression = is_regression(y, task)
    task = "regression" if regression else "classification"
    data, caveats = dense_data(X, y, regression)
    among = None if kernels is None else [Choice.of("kernels", k).label for k in preset("kernels", kernels)]
    if among == []:
        raise InputError("The list of kernels is empty. Name at least one, or leave the list out.")
    experience, model = _fitted(beta, task, among, knowledge, meta_features, selector, learner, classifier)
    measured = {*experience.kernels, *(key["kernel"] for key in experience.candidates)}
    if unknown := [name for name in among or () if name not in measured]:
        caveats = [*caveats, f"Left out {listed(unknown)}, which the knowledge base has not measured."]
    features = experience.describe(data)
    if isinstance(model, Forecast):
        sets, (scores,) = model.predict(features[None], np.array([min(len(data.y), USUAL_ROWS[regression])]))
    else:
        sets, (scores,) = model.predict(features[None], probabilities=True)
    ranking = np.argsort(-scores, kind="stable")
    chosen = ranking[never_empty(sets, scores[None])[0, ranking]]
    neighbourhood = Neighbourhood(experience, features)
    return Recommendation(
        recommended=[experience.kernels[j] for j in chosen],
        scores={experience.kernels[j]: float(scores[j]) for j in ranking},
        similar=neighbourhood.most_similar(),
        warnings=[*caveats, *neighbourhood.warnings(data)],
        beta=float(beta),
        task=task,
        settings=dict(experience.candidates[chosen[0]]),
    )


def _fitted(
    beta: float, task: str, among: list[str] | None, knowledge: KnowledgeLike, meta_features: Any, *parts: Any
) -> tuple[Experience, Pipeline | Forecast]:
    if all(choice is None for choice in (meta_features, *parts)):
        ready = shipped.load(beta) if (knowledge, among, task) == (None, None, "classification") else None
        if found := ready or fitted_forecast(Knowledge.of(knowledge, task), beta, among):
            return found
    pipeline, base = chosen_pipeline(*parts), Knowledge.of(knowledge, task)
    experience = Experience.of(base, chosen_families(base, meta_features), beta, among)
    return experience, pipeline.fit(experience.features, experience.applicable)
