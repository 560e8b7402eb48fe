"""What a fit gives: the model, and its search as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernrec_core.parameters import parameters_of
from kernrec_plugins.autosvc import explanation
from kernrec_plugins.autosvc.model import Model
from kernrec_plugins.autosvc.notebook import CVResults, Trials
from kernrec_plugins.autosvc.search import Search
from kernrec_plugins.autosvc.trial import Trial, best_of
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.scores import METRICS


def settings_of(candidate: Candidate) -> dict[str, Any]:
    """All that sets a candidate apart, besides its kernel's name."""
    kernel = {name: value for name, value in parameters_of(candidate.kernel).items() if value is not None}
    return kernel | {"C": candidate.C, "scaling": candidate.scaling, "balanced": candidate.balanced}


@dataclass(frozen=True)
class Fitted:
    """Its properties are the attributes of `AutoSVC`, which describes them."""

    model: Model
    search: Search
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
    def scoring(self) -> str | None:
        """The name of the metric that the user asked for."""
        return self.search.finalists[0].tests.scoring

    @property
    def best_index(self) -> int | None:
        """The winner's place among the trials; None if there was no cross-validation."""
        return self._ranked.index(best_of(self.search.finalists)) if self.search.trials else None

    @property
    def best_score(self) -> float:
        return best_of(self.search.finalists).merit[0] if self.search.trials else np.nan

    @property
    def explanation(self) -> str:
        return explanation.explain(self.search, self.model.members)

    @property
    def default_is_as_good(self) -> bool | None:
        return explanation.default_is_as_good(self.search)

    @property
    def trials(self) -> Trials:
        return Trials(
            {
                "kernel": trial.candidate.name,
                "label": trial.candidate.label,
                "params": self._params_of(trial.candidate),
                "score": trial.score,
                "metric": trial.asked,
                **trial.metrics,
                "weight": self._weight_of(trial),
                "rows": trial.tests.rows,
                "capped": trial.capped,
                "reason": trial.reason,
                "default": trial is self.search.baseline,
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
        by_split = [trial.merit_by_split for trial in trials]
        for split in range(max(map(len, by_split), default=0)):
            scores = [each[split] if split < len(each) else np.nan for each in by_split]
            results[f"split{split}_test_score"] = np.array(scores)
        keys = [(trial.tests.rows, trial.merit[0]) for trial in trials]
        columns = {
            "mean_test_score": [trial.merit[0] for trial in trials],
            "std_test_score": [np.nan if np.isnan(each).all() else np.nanstd(each) for each in by_split],
            "rank_test_score": [keys.index(key) + 1 for key in keys],
            **{f"mean_test_{name}": [trial.metrics[name] for trial in trials] for name in METRICS},
            "n_resources": [trial.tests.rows for trial in trials],
            "weight": [self._weight_of(trial) for trial in trials],
        }
        return CVResults(results | {name: np.array(values) for name, values in columns.items()})

    @property
    def _ranked(self) -> list[Trial]:
        """The last round's first, the best first."""
        return sorted(self.search.trials, key=lambda trial: (trial.tests.rows, trial.merit), reverse=True)

    def _weight_of(self, trial: Trial) -> float:
        members = self.model.members if trial in self.search.finalists else []
        return next((member.weight for member in members if member.candidate is trial.candidate), 0.0)

    def _params_of(self, candidate: Candidate) -> dict[str, Any]:
        if self.class_weights is None or candidate.balanced:
            return settings_of(candidate)
        weights = dict(zip(self.model.classes.tolist(), self.class_weights.tolist(), strict=True))
        return settings_of(candidate) | {"class_weight": weights}
