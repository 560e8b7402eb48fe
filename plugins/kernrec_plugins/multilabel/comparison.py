"""Compare methods on one table: on a test file, or by cross-validation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor
from kernrec_core.metrics import multilabel_measures
from kernrec_core.progress import progress
from kernrec_plugins.multilabel.measures import BASELINE
from kernrec_plugins.multilabel.settings import Method
from kernrec_plugins.multilabel.trial import Split, Trial, baseline, run_trial


@dataclass(frozen=True)
class Comparison:
    """Each method's trial on each split, the baseline's last, and why the other methods have none."""

    trials: dict[str, list[Trial]]
    failures: dict[str, str]

    @classmethod
    def of(
        cls, methods: Sequence[Method], splits: Sequence[Split], executor: Executor, seed: int
    ) -> "Comparison":
        """Try every method on the same splits. One that refuses the table does not stop the others."""
        tasks = [((m.name, at), (m, split, seed)) for m in methods for at, split in enumerate(splits)]
        done: dict[str, dict[int, Trial]] = defaultdict(dict)
        failures = {}
        with progress("Training learners", len(tasks)) as advance:
            for (name, at), trial, error, _ in executor.run(run_trial, tasks):
                if error is None:
                    done[name][at] = trial
                else:
                    failures[name] = error
                advance()
        if len(failures) == len(methods):
            raise InputError("\n".join(f"{name} failed: {reason}" for name, reason in failures.items()))
        names = [method.name for method in methods if method.name not in failures]
        trials = {name: [done[name][at] for at in range(len(splits))] for name in names}
        return cls(trials | {BASELINE: list(map(baseline, splits))}, failures)

    def pooled(self, positions: Sequence[np.ndarray]) -> dict[str, Trial]:
        """The first splits' trials as one, given the positions of the rows that each predicts."""
        order = np.argsort(np.concatenate(positions))
        return {name: _pooled(trials[: len(positions)], order) for name, trials in self.trials.items()}


def _pooled(trials: list[Trial], order: np.ndarray) -> Trial:
    if len(trials) == 1:
        return trials[0]
    sets, scores = np.vstack([t.sets for t in trials]), np.vstack([t.scores for t in trials])
    facts = {key: float(np.mean([t.facts[key] for t in trials])) for key in trials[0].facts}
    choices = [trial.params for trial in trials]
    warned = next((trial.warnings for trial in trials if trial.warnings), ())
    return Trial(sets[order], scores[order], facts, max(choices, key=choices.count), warned)


def summary(trial: Trial, truth: np.ndarray) -> dict[str, Any]:
    """A method's measures, times and parameters, ready for JSON."""
    found: dict[str, Any] = multilabel_measures(truth, trial.sets, trial.scores) | trial.facts
    if trial.facts:
        found |= {"seconds": found["fit_seconds"] + found["predict_seconds"], "params": trial.params}
    return found
