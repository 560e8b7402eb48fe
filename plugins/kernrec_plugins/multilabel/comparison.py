"""Compare methods on one table: on a test file, or by cross-validation."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor
from kernrec_core.metrics import multilabel_measures
from kernrec_core.progress import progress
from kernrec_plugins.multilabel.fitting import LabelPredictions, TrainTest, baseline, fit_and_predict
from kernrec_plugins.multilabel.measures import BASELINE
from kernrec_plugins.multilabel.settings import TunedLearner


def compare(
    methods: Sequence[TunedLearner], splits: Sequence[TrainTest], executor: Executor, seed: int
) -> tuple[dict[str, list[LabelPredictions]], dict[str, str]]:
    """Each method's predictions on each split, the baseline's last, and why the other methods have none."""
    tasks = [((m.name, at), (m, split, seed)) for m in methods for at, split in enumerate(splits)]
    done, failures = {}, {}
    with progress("Training learners", len(tasks)) as advance:
        for (name, at), predictions, error, _ in executor.run(fit_and_predict, tasks):
            done[name, at] = predictions
            if error is not None:
                failures[name] = error
            advance()
    if len(failures) == len(methods):
        raise InputError("\n".join(f"{name} failed: {reason}" for name, reason in failures.items()))
    names = [method.name for method in methods if method.name not in failures]
    found = {name: [done[name, at] for at in range(len(splits))] for name in names}
    return found | {BASELINE: list(map(baseline, splits))}, failures


def pooled(folds: Sequence[LabelPredictions], positions: Sequence[np.ndarray]) -> LabelPredictions:
    """The first splits' predictions as one, given the positions of the rows that each predicts."""
    folds, order = folds[: len(positions)], np.argsort(np.concatenate(positions))
    if len(folds) == 1:
        return folds[0]
    sets, scores = np.vstack([fold.sets for fold in folds]), np.vstack([fold.scores for fold in folds])
    facts = {key: float(np.mean([fold.facts[key] for fold in folds])) for key in folds[0].facts}
    choices = [fold.params for fold in folds]
    warned = next((fold.warnings for fold in folds if fold.warnings), ())
    return LabelPredictions(sets[order], scores[order], facts, max(choices, key=choices.count), warned)


def summary(predicted: LabelPredictions, truth: np.ndarray) -> dict[str, Any]:
    """A method's measures, times and parameters, ready for JSON."""
    found: dict[str, Any] = multilabel_measures(truth, predicted.sets, predicted.scores) | predicted.facts
    if predicted.facts:
        found |= {"seconds": found["fit_seconds"] + found["predict_seconds"], "params": predicted.params}
    return found


def stored_summary(method: TunedLearner, split: TrainTest, truth: np.ndarray, seed: int) -> dict[str, Any]:
    """Fit and predict, and give the summary as bytes of JSON, since only arrays can be stored."""
    predicted = fit_and_predict(method, split, seed)
    text = json.dumps(summary(predicted, truth) | {"warnings": predicted.warnings})
    return {"json": np.frombuffer(text.encode(), np.uint8)}
