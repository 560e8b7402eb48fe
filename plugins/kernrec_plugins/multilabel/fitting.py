"""Train one method on some rows and predict others. Whatever it learns or tunes comes from the first."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing as take  # documented by scikit-learn, despite its underscore
from sklearn.utils import get_tags

from kernrec_core.choice import Choice
from kernrec_core.metrics import multilabel_measures
from kernrec_plugins.learners import Features, MultiLabelLearner
from kernrec_plugins.multilabel.clock import timed
from kernrec_plugins.multilabel.rows import TrainTest
from kernrec_plugins.multilabel.settings import TunedLearner, sign
from kernrec_plugins.reports import muted


@dataclass(frozen=True)
class LabelPredictions:
    """A method's predictions, and what is worth knowing about the model that made them."""

    sets: np.ndarray
    scores: np.ndarray
    facts: dict[str, float] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    def summary(self, truth: np.ndarray) -> dict[str, Any]:
        """The measures, times and parameters, ready for JSON."""
        found: dict[str, Any] = multilabel_measures(truth, self.sets, self.scores) | self.facts
        if self.facts:
            found |= {"seconds": found["fit_seconds"] + found["predict_seconds"], "params": self.params}
        return found


def pooled(folds: Sequence[LabelPredictions], rows: Sequence[np.ndarray]) -> LabelPredictions:
    """The folds' predictions as one, given the positions of the rows that each predicts."""
    if len(folds) == 1:
        return folds[0]
    order = np.argsort(np.concatenate(rows))
    sets, scores = np.vstack([fold.sets for fold in folds]), np.vstack([fold.scores for fold in folds])
    facts = {key: float(np.mean([fold.facts[key] for fold in folds])) for key in folds[0].facts}
    choices = [fold.params for fold in folds]
    warned = next((fold.warnings for fold in folds if fold.warnings), ())
    return LabelPredictions(sets[order], scores[order], facts, max(choices, key=choices.count), warned)


def baseline(split: TrainTest) -> LabelPredictions:
    """What can be said without looking at a row."""
    frequencies = np.tile(split.Y.mean(axis=0), (split.X_new.shape[0], 1))
    return LabelPredictions((frequencies > 0.5).astype(np.int64), frequencies)


# A fold often lacks a category. Those that only the test file has were pointed out when it was read.
@muted()
def fit_and_predict(method: TunedLearner, split: TrainTest, seed: int) -> LabelPredictions:
    """Tune, fit and predict."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # such a variant is scored as it stands
        chosen, tuning = timed(_best_variant, method, split, seed)
    selected, selecting = timed(_selected, method, split, seed)
    learner = _build(chosen, method, split.X, seed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        fitting = timed(learner.fit, selected.X, selected.Y)[1]
        (sets, scores), predicting = timed(_predict, learner, selected.X_new)
    facts = {"fit_seconds": selecting + fitting, "predict_seconds": predicting}
    facts |= {"tune_seconds": tuning if len(method.variants) > 1 else 0.0}
    if method.selector:
        facts["columns"] = selected.X.shape[1]
    if hasattr(learner, "support_"):
        facts["support_vectors"] = len(learner.support_)
    params = chosen.params | ({"scale": True} if getattr(learner, "scale", None) is True else {})
    return LabelPredictions(sets, scores, facts, params, tuple(str(warning.message) for warning in caught))


def _build(choice: Choice, method: TunedLearner, X: Any, seed: int) -> Any:
    """A new estimator, which takes the run's seed and scaling unless the recipe gave it its own."""
    return choice.build(random_state=seed, scale=method.scale and not sparse.issparse(X))


def _best_variant(method: TunedLearner, split: TrainTest, seed: int) -> Choice:
    if len(method.variants) == 1:
        return method.variants[0]
    folds = split.folds(method.tune_folds, seed)
    truth = np.vstack([split.Y[held] for held, _ in folds])
    parts = [_selected(method, part, seed) for _, part in folds]

    def loss(variant: Choice) -> float:
        answers = [_predict(_build(variant, method, p.X, seed).fit(p.X, p.Y), p.X_new) for p in parts]
        sets, scores = map(np.vstack, zip(*answers, strict=True))
        return sign(method.tune_for) * multilabel_measures(truth, sets, scores)[method.tune_for]

    return min(method.variants, key=loss)


def _selected(method: TunedLearner, split: TrainTest, seed: int) -> TrainTest:
    """The split as the learner gets it."""
    X, X_new = split.X, split.X_new
    selector = _build(method.selector, method, X, seed) if method.selector else None
    learner = method.variants[0].build()
    # A plugin need only take arrays of numbers.
    takes_tables = isinstance(learner, MultiLabelLearner)
    if not (takes_tables and (selector is None or get_tags(selector).input_tags.string)):
        features, X = Features.learn(X, keep_missing=False, keep_sparse=False, scale=False)
        X_new = features(X_new)
    if selector is not None:
        kept = np.flatnonzero(selector.fit(X, split.Y).get_support())
        X, X_new = take(X, kept, axis=1), take(X_new, kept, axis=1)
    return TrainTest(X, split.Y, split.groups, X_new)


def _predict(learner: Any, X: Any) -> tuple[np.ndarray, np.ndarray]:
    if hasattr(learner, "predict_with_scores"):
        return learner.predict_with_scores(X)
    return np.asarray(learner.predict(X), dtype=np.int64), np.asarray(learner.decision_function(X))
