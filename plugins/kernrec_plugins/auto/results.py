"""What a fit gives: the model, and its search as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_plugins.auto import explanation
from kernrec_plugins.auto.final_fit import Chosen
from kernrec_plugins.auto.notebook import CVResults, Trials
from kernrec_plugins.auto.plan import Plan
from kernrec_plugins.candidates import BASELINE
from kernrec_plugins.models import Model
from kernrec_plugins.svm import Candidate
from kernrec_plugins.validation import Trial


@dataclass(frozen=True)
class FitResult:
    """`AutoSVC` describes these properties as its attributes. `fit/step.py` reads some by name."""

    model: Model
    classes: np.ndarray  # the model's, and those whose rows had no weight
    plan: Plan
    account: str
    finalists: list[Trial]  # which were compared on the same rows
    others: list[Trial]  # of a first round on a sample
    chosen: list[Chosen]
    class_weights: np.ndarray | None  # what multiplied C, unless a candidate is balanced
    notes: list[str]

    @property
    def kernel(self) -> str:
        return self.model.members[0].candidate.name

    @property
    def params(self) -> dict[str, Any]:
        return self._params_of(self.model.members[0].candidate)

    @property
    def gamma(self) -> float | None:
        return self.model.members[0].gamma

    @property
    def best_index(self) -> int | None:
        """The winner's place among the trials; None if there was no cross-validation."""
        return self._ranked.index(self.chosen[0].trial) if self.finalists else None

    @property
    def best_score(self) -> float:
        return self.chosen[0].trial.test_score

    @property
    def explanation(self) -> str:
        return explanation.explain(self.chosen, len(self._ranked), self._baseline)

    @property
    def default_is_as_good(self) -> bool | None:
        return explanation.default_is_as_good(self.chosen[0].trial, self._baseline)

    @property
    def trials(self) -> Trials:
        return Trials(
            {
                "method": trial.method,
                "kernel": trial.candidate.name,
                "label": trial.candidate.label,
                "params": self._params_of(trial.candidate),
                "score": trial.score,
                "metric": trial.asked,
                **trial.metrics,
                "weight": self._weight_of(trial),
                "rows": trial.rows,
                "finalist": trial in self.finalists,
                "capped": trial.capped,
                "reason": trial.reason,
                "default": trial is self._baseline,
            }
            for trial in self._ranked
        )

    @property
    def cv_results(self) -> CVResults:
        trials = self._ranked
        params = [{"kernel": trial.candidate.name} | self._params_of(trial.candidate) for trial in trials]
        results: dict[str, Any] = {"params": params}
        for name in dict.fromkeys(name for each in params for name in each):
            values = np.fromiter((each.get(name) for each in params), dtype=object)
            results[f"param_{name}"] = np.ma.masked_array(values, [name not in each for each in params])
        by_split = [trial.test_score_by_split for trial in trials]
        for split in range(max(map(len, by_split), default=0)):
            scores = [each[split] if split < len(each) else np.nan for each in by_split]
            results[f"split{split}_test_score"] = np.array(scores)
        keys = [self._rank(trial)[:3] for trial in trials]
        columns = {
            "mean_test_score": [trial.test_score for trial in trials],
            "std_test_score": [np.nan if np.isnan(each).all() else np.nanstd(each) for each in by_split],
            "rank_test_score": [keys.index(key) + 1 for key in keys],
            **{
                f"mean_test_{name}": [trial.metrics[name] for trial in trials]
                for name in (trials[0].metrics if trials else ())
            },
            "method": [trial.method for trial in trials],
            "n_resources": [trial.rows for trial in trials],
            "weight": [self._weight_of(trial) for trial in trials],
        }
        return CVResults(results | {name: np.array(values) for name, values in columns.items()})

    @property
    def _ranked(self) -> list[Trial]:
        return sorted(self.finalists + self.others, key=self._rank, reverse=True)

    def _rank(self, trial: Trial) -> tuple[float, ...]:
        """The finalists first, then those that had most rows; among those, the best first."""
        is_finalist = trial in self.finalists
        return is_finalist, 0 if is_finalist else trial.rows, *trial.rank

    @property
    def _baseline(self) -> Trial | None:
        """The default kernel at C = 1. On fewer rows than the winner had, it would only seem to trail."""
        rows = self.chosen[0].trial.rows
        return next((t for t in self.finalists if t.reason == BASELINE and t.rows >= rows), None)

    def _weight_of(self, trial: Trial) -> float:
        return next((each.member.weight for each in self.chosen if each.trial is trial), 0.0)

    def _params_of(self, candidate: Candidate) -> dict[str, Any]:
        if self.class_weights is None or candidate.balanced:
            return candidate.settings
        weights = dict(zip(self.model.classes.tolist(), self.class_weights.tolist(), strict=True))
        return candidate.settings | {"class_weight": weights}
