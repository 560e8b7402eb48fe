"""How good a method's answers are, data set by data set."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kernrec_core import metrics
from kernrec_plugins.evaluation import applicable_kernels, arr_against
from kernrec_plugins.study.corpus import Corpus, Scores

#: The columns of the results, with the names that people see.
MEASURES = {
    "hit_rate": "hit rate",
    "precision": "precision",
    "set_size": "set size",
    "top_hit_rate": "top pick applicable",
    "top_is_best": "top pick best",
    "top_arr": "ARR of top pick",
    "set_arr": "ARR of set",
    "auc_regret": "AUC regret",
    "sampled_arr": "sampled ARR",
    "sampled_auc_regret": "sampled AUC regret",
}
HEADLINE = ("hit_rate", "precision", "top_hit_rate")


class ScoredAnswers(NamedTuple):
    """What one cell said of each data set. A measure that does not apply is absent, or NaN in places."""

    measures: dict[str, np.ndarray]
    sets: np.ndarray | None = None  # (data sets, kernels): recommended, or tied for the one pick
    scores: np.ndarray | None = None

    @classmethod
    def averaged(cls, each: Sequence["ScoredAnswers"]) -> "ScoredAnswers":
        """The mean of each measure, data set by data set."""
        return cls({name: np.mean([one.measures[name] for one in each], axis=0) for name in each[0].measures})

    def mean(self, measure: str) -> float:
        values = self.known(measure)
        return float(values.mean()) if len(values) else np.nan

    def standard_error(self, measure: str) -> float:
        values = self.known(measure)
        return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.nan

    def known(self, measure: str) -> np.ndarray:
        values = self.measures.get(measure, np.empty(0))
        return values[~np.isnan(values)]


class AnswerScorer:
    """Finds the applicable kernels at one beta (the paper's Algorithm 2), and scores answers by them."""

    def __init__(self, corpus: Corpus, beta: float, alpha: float) -> None:
        folds = zip(corpus.kernels.fold_auc, corpus.kernels.fold_cost, strict=True)
        verdicts = [applicable_kernels(auc, cost, beta, alpha) for auc, cost in folds]
        #: Each is (data sets, kernels). The ARR of a kernel that failed is NaN.
        self.arr, self.applicable = map(np.array, zip(*verdicts, strict=True))
        self.best = metrics.top_pick(self.arr)
        self.best_arr = metrics.top_arr(self.arr, self.best)
        self._auc = corpus.kernels.auc
        self._sampled_labels = corpus.sampled.labels if corpus.sampled else ()
        self.sampled = _against_kernels(corpus.sampled, self._auc.shape[1], beta) if corpus.sampled else {}

    def of_sets(self, sets: np.ndarray, scores: np.ndarray) -> ScoredAnswers:
        """A recommender's answers."""
        measures = metrics.recommendation_measures(self.applicable, sets, scores, self.arr, self._auc)
        measures["top_is_best"] = (measures["top_arr"] >= self.best_arr).astype(np.float64)
        rows, picks = np.arange(len(sets)), metrics.top_pick(scores, sets)
        measures |= {name: table[rows, picks] for name, table in self.sampled.items()}
        return ScoredAnswers(measures, sets, scores)

    def of_picks(self, scores: np.ndarray, only_best: bool = False) -> ScoredAnswers:
        """One kernel for each data set. Where scores tie, a measure is its expectation over a fair draw.

        With `only_best`, it hits only with the kernel of the highest ARR.
        """
        ranked = np.nan_to_num(scores, nan=-np.inf)
        tied = ranked == ranked.max(axis=1, keepdims=True)
        measures = {name: table.mean(axis=1, where=tied) for name, table in self._of_each_kernel.items()}
        if only_best:
            measures["hit_rate"] = measures["precision"] = measures["top_is_best"]
        return ScoredAnswers(measures, tied, scores)

    def of_oracle(self) -> ScoredAnswers:
        """The best value of each measure that any one kernel has."""
        best = {name: np.min if "regret" in name else np.max for name in self._of_each_kernel}
        return ScoredAnswers({name: best[name](each, axis=1) for name, each in self._of_each_kernel.items()})

    def of_builder(self, label: str) -> ScoredAnswers:
        """A comparator that makes its own kernel, and so has no hits."""
        column = self._sampled_labels.index(label)
        return ScoredAnswers({name: table[:, column] for name, table in self.sampled.items()})

    @cached_property
    def _of_each_kernel(self) -> dict[str, np.ndarray]:
        """Each measure, (data sets, kernels), if that kernel alone were the answer."""
        shape = self._auc.shape
        constants = [np.broadcast_to(row, shape) for row in np.eye(shape[1], dtype=bool)]
        each = [self.of_sets(always, always.astype(np.float64)).measures for always in constants]
        return {name: np.column_stack([measures[name] for measures in each]) for name in each[0]}


def _against_kernels(sampled: Scores, kernels: int, beta: float) -> dict[str, np.ndarray]:
    """Every column's ARR and regret against the kernels alone, so that comparators do not move the scale."""
    arr, regret = np.full((2, len(sampled.fold_auc), len(sampled.labels)), np.nan)
    columns, shape = np.arange(arr.shape[1]), (arr.shape[1], arr.shape[1])
    for row, (auc, cost) in enumerate(zip(sampled.auc, sampled.cost, strict=True)):
        if np.isfinite(auc[:kernels]).any():
            each = [arr_against(auc[j], cost[j], auc[:kernels], cost[:kernels], beta) for j in columns]
            # Picking each column in turn lets `metrics` say what a failure is worth.
            arr[row] = metrics.top_arr(np.broadcast_to(each, shape), columns)
            regret[row] = metrics.auc_regret(np.broadcast_to(auc, shape), columns)
            regret[row] -= regret[row, :kernels].min()
    return {"sampled_arr": arr, "sampled_auc_regret": regret}
