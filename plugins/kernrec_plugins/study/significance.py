"""The paper's Table 6: is one method, or one kernel, better than another on the same data sets?"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.stats import wilcoxon

from kernrec_plugins.study.design import Cell, Method, StudyDesign
from kernrec_plugins.study.scoring import HEADLINE
from kernrec_plugins.study.study_run import StudyRun

TESTED = (*HEADLINE, "top_arr")
KERNEL_MEASURES = {"auc": "AUC", "arr": "ARR", "applicable": "applicable"}


class Difference(NamedTuple):
    """Ours minus theirs, over the data sets that both answered."""

    mean: float
    wins: int
    losses: int
    p: float

    @classmethod
    def of(cls, ours: np.ndarray, theirs: np.ndarray) -> "Difference":
        """Wilcoxon's signed-rank test, one-sided as in the paper. Data sets that tie are dropped."""
        differences = (ours - theirs)[~np.isnan(ours - theirs)]
        # Rounding lets 1/3 - 0 and 1 - 2/3 share a rank.
        unequal = differences.round(12)[differences.round(12) != 0]
        # Left to itself, SciPy answers a small sample with ties by a permutation test that is far slower.
        method = "exact" if len(set(abs(unequal))) == len(unequal) <= 50 else "approx"
        p = (
            wilcoxon(unequal, alternative="greater", method=method, correction=True).pvalue
            if len(unequal)
            else 1
        )
        mean = differences.mean() if len(differences) else np.nan
        return cls(float(mean), int((unequal > 0).sum()), int((unequal < 0).sum()), float(p))

    def shown(self, alpha: float) -> str:
        """Such as `+0.052 (.003)*`, where the star marks a gain that is significant."""
        p = f"{self.p:.3f}".removeprefix("0") if self.p >= 0.001 else "<.001"
        return f"{self.mean:+.3f} ({p}){'*' if self.p < alpha else ''}"


class MethodComparison(NamedTuple):
    """A test of the method in `cell`. `measure` is `sampled_arr` against a kernel builder."""

    cell: Cell
    rival: Method
    measure: str
    difference: Difference


class KernelComparison(NamedTuple):
    """A test of one kernel against another. `measure` is one of `KERNEL_MEASURES`."""

    beta: float
    kernel: str
    rival: str
    measure: str
    difference: Difference


def comparisons(study: StudyRun, pairs: Sequence[tuple[Method, Method]]) -> Iterator[MethodComparison]:
    """Each pair's tests, at every beta and under every validation."""
    for beta, validation, (method, rival) in product(study.design.betas, study.design.validations, pairs):
        cell = Cell(beta, validation, method)
        ours, theirs = study.answers[cell].measures, study.answers[Cell(beta, validation, rival)].measures
        for measure in TESTED if "top_arr" in ours and "top_arr" in theirs else ("sampled_arr",):
            yield MethodComparison(cell, rival, measure, Difference.of(ours[measure], theirs[measure]))


def against_comparators(design: StudyDesign) -> list[tuple[Method, Method]]:
    """Each recommender with each comparator, on the same meta-features where it has a choice of them."""
    rivals = [rival for rival in design.rivals if not rival.is_oracle]
    return [
        (m, r) for m, r in product(design.recommenders, rivals) if r.meta_features in ("", m.meta_features)
    ]


def against_lead(design: StudyDesign) -> list[tuple[Method, Method]]:
    """Each recommender that differs from the lead in one part, with the lead."""
    lead = design.lead
    return [(m, lead) for m in design.methods if not m.comparator and len(m.changes_from(lead)) == 1]


def kernel_comparisons(study: StudyRun) -> Iterator[KernelComparison]:
    """Each kernel that is not the paper's against each that is. A failure loses, as it does in `metrics`."""
    labels, own = study.corpus.kernels.labels, study.design.own_kernels
    auc = np.nan_to_num(study.corpus.kernels.auc, nan=0.5)
    for beta, scorer in study.scorers.items():
        tables = auc, np.nan_to_num(scorer.truth.arr), scorer.truth.applicable.astype(np.float64)
        for kernel, rival in product(own, [label for label in labels if label not in own]):
            for measure, table in zip(KERNEL_MEASURES, tables, strict=True):
                ours, theirs = table[:, labels.index(kernel)], table[:, labels.index(rival)]
                yield KernelComparison(beta, kernel, rival, measure, Difference.of(ours, theirs))
