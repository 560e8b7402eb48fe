"""AutoSVC and its rivals. Each fits a table, and gives its CPU seconds and what to score."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from released import Released
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, RandomizedSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from kernrec_core import AutoSVC
from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.knowledge import Knowledge

CS, GAMMAS = [0.1, 1, 10, 100, 1000], np.array([1 / 16, 1 / 4, 1, 4, 16])


class Fitted(NamedTuple):
    seconds: float
    for_auc: Any
    for_accuracy: Any


Method = Callable[[Any, np.ndarray, Knowledge], Fitted]


def auc_of(model: Any, X: Any, y: np.ndarray) -> float:
    """One against the rest, from decision values, weighted by size over the classes present."""
    scores, members = model.decision_function(X), y[:, None] == model.classes_
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    usable = members.any(axis=0) & ~members.all(axis=0)
    return (
        float(roc_auc_score(members[:, usable], scores[:, usable], average="weighted"))
        if usable.any()
        else 0.5
    )


def encoded(X: Any) -> tuple[FunctionTransformer, np.ndarray]:
    columns, values = Columns.learn(X)
    encoder = Encoder.learn(values, columns.levels)
    return FunctionTransformer(lambda new: encoder.encode(columns.values(new))), encoder.encode(values)


def default_svc(X: Any, y: np.ndarray, _: Knowledge) -> Fitted:
    start = time.process_time()
    encode, Z = encoded(X)
    model = make_pipeline(encode, SVC().fit(Z, y))
    return Fitted(time.process_time() - start, model, model)


def _search(make: Callable[..., Any], both_scores: bool = True) -> Method:
    """The time is that of tuning for accuracy alone, the cheaper of the two searches."""

    def fit(X: Any, y: np.ndarray, _: Knowledge) -> Fitted:
        start, extra = time.process_time(), [0.0]

        def untimed_auc(model: Any, Z: np.ndarray, labels: np.ndarray) -> float:
            begin = time.process_time()
            auc = auc_of(model, Z, labels)
            extra[0] += time.process_time() - begin
            return auc

        encode, Z = encoded(X)
        folds = StratifiedKFold(min(5, np.bincount(y).max()), shuffle=True, random_state=0)
        scoring = {"scoring": {"accuracy": "accuracy", "auc": untimed_auc}, "refit": "accuracy"}
        search = make(1 / Z.var(axis=0).sum(), cv=folds, **(scoring if both_scores else {})).fit(Z, y)
        seconds, by_auc = time.process_time() - start - extra[0], search.best_estimator_
        if both_scores:
            params = search.cv_results_["params"][search.cv_results_["rank_test_auc"].argmin()]
            by_auc = clone(by_auc).set_params(**params).fit(Z, y)
        return Fitted(seconds, make_pipeline(encode, by_auc), make_pipeline(encode, search.best_estimator_))

    return fit


def svc_grid(unit: float, **options: Any) -> Any:
    """The grid search of every benchmark. `unit` is the gamma in the middle of the grid."""
    return GridSearchCV(SVC(), {"C": CS, "gamma": GAMMAS * unit}, **options)


def _halving(unit: float, **options: Any) -> Any:
    grid = {"C": CS, "gamma": GAMMAS * unit}
    return HalvingGridSearchCV(SVC(), grid, random_state=0, **options)


def _random(unit: float, **options: Any) -> Any:
    space = {"C": loguniform(0.1, 1000), "gamma": loguniform(unit / 16, unit * 16)}
    return RandomizedSearchCV(SVC(), space, n_iter=10, random_state=0, **options)


def auto(**options: Any) -> Method:
    def fit(X: Any, y: np.ndarray, knowledge: Knowledge) -> Fitted:
        start = time.process_time()
        model = AutoSVC(knowledge=knowledge, **options).fit(X, y)
        return Fitted(time.process_time() - start, model, model)

    return fit


def released(python: str) -> Method:
    model = Released(python)
    return lambda X, y, knowledge: Fitted(model.fit(X, y, knowledge).seconds, model, model)


BASELINE = "grid search"
HEADLINE: dict[str, Method] = {
    BASELINE: _search(svc_grid),
    "default SVC": default_svc,
    "AutoSVC": auto(),
    "method='svm'": auto(method="svm"),
}
OTHERS: dict[str, Method] = {
    "halving search": _search(_halving, both_scores=False),
    "random search": _search(_random),
    **{f"AutoSVC, {budget:g} s": auto(budget=budget) for budget in (0.01, 0.03, 0.1, 1)},
}
