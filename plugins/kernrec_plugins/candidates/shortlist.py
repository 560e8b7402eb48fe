"""Choose the regularisation paths that, together and for their time, served similar data sets best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_core.registry import preset
from kernrec_plugins.candidates.prior import Prior, usual_work
from kernrec_plugins.preprocessing import LEARNED_FROM_CLASSES
from kernrec_plugins.svm import Candidate, work_cost

USUAL_CS = (0.3, 3.0, 30.0)

# The scores on which a shortlist should leave little regret, by `scoring`. Any other is taken as None.
_CRITERIA = {
    None: ("brier",),
    "roc_auc": ("brier", "auc"),
    "accuracy": ("brier", "accuracy"),
    "balanced_accuracy": ("brier", "auc"),
}
# No single data set, however badly served, may decide the shortlist.
_MOST_REGRET = 0.15
# In the unit of `work_cost`: what Python adds to every Gram matrix and call of the solver, and to a path.
_CALL, _PATH = 500_000, 1_000_000
_USUAL_EFFORT = 1.5
# Kernel, width, scaling and balancing. Text wants the first ones, and indicators among numbers the last.
_SPARSE_PATHS = (
    ("rbf", 1.5, "rank", False),
    ("linear", 1, "rank", False),
    ("rbf", 1.5, "rank", True),
    ("linear", 1, "standard", False),
    ("laplace", 1, "standard", False),
)
# For a number, in the order in which they complement each other.
_REGRESSION_PATHS = (
    ("laplace", 2.5, "relevance", False),
    ("rbf", 2.5, "standard", False),
    ("laplace", 1, "standard", False),
    ("rational_quadratic", 1, "rank", False),
    ("polynomial", 2.5, "standard", False),
    ("rbf", 0.4, "relevance", False),
    ("linear", 1, "standard", False),
)


@dataclass(frozen=True)
class Suggestion:
    """A regularisation path: candidates that differ only in C."""

    path: list[Candidate]
    cost: float  # the predicted time to cross-validate them, in plain paths
    reason: str
    required: bool = False  # tried however long the list is, if time allows


def shortlist(
    data: Dataset, kernels: Sequence[Candidate], prior: Prior | None, scoring: str | None, folds: int
) -> Iterator[Suggestion]:
    """Paths in the order in which to try them, for as long as the caller wants more.

    Kernels that the knowledge says nothing about come right after its first choice.
    """
    if not isinstance(data.values, np.ndarray):
        yield from _from_list(kernels, _SPARSE_PATHS, is_sparse=True, may_balance=data.numbers is None)
        return
    if data.numbers is not None:
        yield from _from_list(kernels, _REGRESSION_PATHS, is_sparse=False, may_balance=False)
        return
    costs = _Costs(len(data.y), data.encoded.shape[1], len(data.class_counts), folds)
    measured = set(prior.kernels.tolist()) if prior else set()
    known = {kernel.name: kernel for kernel in kernels if kernel.label in measured}
    unknown = [kernel for kernel in kernels if kernel.label not in measured]
    recommended = _greedy(data, known, prior, scoring, costs) if prior and known else iter(())
    if first := next(recommended, None):
        yield first
    for required, variants in ((True, [(1.0, False)]), (False, [(2.5, True), (0.4, False)])):
        for width, balanced in variants:
            for kernel in unknown:
                # A kernel given with its own parameters is tried as it was given.
                varied = kernel if kernel.changed_params else kernel.widened(width)
                if varied and (balanced or required or varied is not kernel):
                    path = [replace(varied, C=C, balanced=balanced) for C in USUAL_CS]
                    yield Suggestion(path, costs.of_plain(kernel), "not in the knowledge base", required)
        if required and (second := next(recommended, None)):
            yield second
    yield from recommended


def _from_list(
    kernels: Sequence[Candidate],
    paths: Sequence[tuple[str, float, str, bool]],
    is_sparse: bool,
    may_balance: bool,
) -> Iterator[Suggestion]:
    """The knowledge base's grid is of classes in standardised tables, and says little about any others."""
    given, listed = {kernel.label: kernel for kernel in kernels}, {label for label, *_ in paths}
    usual = set(preset("kernels"))
    for label in sorted(given.keys() - listed - (usual if given.keys() >= usual else set())):
        for scaling in ("rank", "standard"):
            path = [replace(given[label], C=C, scaling=scaling) for C in USUAL_CS]
            yield Suggestion(path, 1.0, "as it was given", required=True)
    for label, width, scaling, balanced in paths:
        if label in given and (may_balance or not balanced) and (kernel := given[label].widened(width)):
            sparse_Cs = (0.3, 1.0, 3.0) if kernel.kernel.width_parameter is None else (1.0, 3.0, 10.0)
            path = [
                replace(kernel, C=C, scaling=scaling, balanced=balanced)
                for C in (sparse_Cs if is_sparse else USUAL_CS)
            ]
            reason = "suits sparse tables" if is_sparse else "suits many numeric targets"
            yield Suggestion(path, 1.0, reason, required=is_sparse)


def _greedy(
    data: Dataset, kernels: dict[str, Candidate], prior: Prior, scoring: str | None, costs: "_Costs"
) -> Iterator[Suggestion]:
    criteria = _CRITERIA.get(scoring, _CRITERIA[None])
    is_allowed = np.isin(prior.kernels, list(kernels))
    scores = np.vstack([prior.scores[name] for name in criteria])
    np.maximum(scores, -1, out=scores)  # a failure is bad, but must not make a difference undefined
    scores[:, ~is_allowed] = -1
    regret = np.minimum(scores.max(axis=1, keepdims=True) - scores, _MOST_REGRET, out=scores)
    similarity = prior.weights(data)
    weights = np.tile(similarity / len(criteria), len(criteria)).astype(np.float32)

    value_costs = np.zeros(len(prior.paths))
    for name, kernel in kernels.items():
        value_costs[prior.kernels == name] = kernel.kernel.cost(costs.columns)
    effort = np.exp(similarity.astype(np.float32) @ prior.log_effort)
    cost = costs.of_paths(value_costs, prior.scalings, effort)
    left, remaining, first = np.full((len(weights), 1), _MOST_REGRET, dtype=np.float32), is_allowed, True
    while remaining.any():
        gain = weights @ left - weights @ np.minimum(left, regret)
        # The first path's gain is mostly what any path would gain, so a cost would favour the cheapest.
        worth = gain - 0.002 * cost if first else gain / np.sqrt(cost)
        path = prior.paths[k := int(np.where(remaining, worth, -np.inf).argmax())]
        reason = "best on similar data sets" if first else "complements the candidates tried before it"
        candidate = Candidate.from_key(path[0])
        yield Suggestion([replace(candidate, C=key["C"]) for key in path], float(cost[k]), reason)
        left, first = np.minimum(left, regret[:, k, None]), False
        remaining &= [other[0] is not path[0] for other in prior.paths]  # and its shorter or longer form


@dataclass(frozen=True)
class _Costs:
    """Predicted times to cross-validate a path on one table, relative to a plain kernel of distance."""

    rows: int
    columns: int
    classes: int
    folds: int

    def of_plain(self, kernel: Candidate) -> float:
        return float(self.of_paths(kernel.kernel.cost(self.columns), np.array("standard"), _USUAL_EFFORT))

    def of_paths(
        self, value_cost: np.ndarray | float, scalings: np.ndarray, effort: np.ndarray | float
    ) -> np.ndarray:
        grams = np.where(sum(scalings == name for name in LEARNED_FROM_CLASSES), self.folds, 1)
        rank = min(self.rows, self.columns)
        whitening = (scalings == "whitened") * self.folds * rank * (rank**2 + self.rows * self.columns)
        plain = self._time(6 + self.columns / 4, 1, _USUAL_EFFORT)
        return (self._time(value_cost, grams, effort) + whitening) / plain

    def _time(
        self, value_cost: np.ndarray | float, grams: np.ndarray | int, effort: np.ndarray | float
    ) -> np.ndarray:
        gram = work_cost(value_cost, self.rows, 0, 0, 0)
        solving = work_cost(0, 0, 0, 0, self.folds * effort * usual_work(self.rows, self.classes))
        return _PATH + grams * (_CALL + gram) + solving
