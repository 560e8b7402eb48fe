"""The paper's Table 6: is one method, or one kernel, better than another on the same data sets?"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.stats import wilcoxon

from kernrec_core.registry import preset
from kernrec_plugins.study.design import Cell, Method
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
        mean = float(differences.mean()) if len(differences) else np.nan
        # Rounding lets 1/3 - 0 and 1 - 2/3 share a rank.
        unequal = differences.round(12)[differences.round(12) != 0]
        if not len(unequal):
            return cls(mean, 0, 0, 1.0)
        # Left to itself, SciPy answers a small sample with ties by a permutation test that is far slower.
        method = "exact" if len(set(abs(unequal))) == len(unequal) <= 50 else "approx"
        p = wilcoxon(unequal, alternative="greater", method=method, correction=True).pvalue
        return cls(mean, int((unequal > 0).sum()), int((unequal < 0).sum()), float(p))

    def shown(self, alpha: float) -> str:
        """Such as `+0.052 (.003)*`, where the star marks a gain that is significant."""
        p = f"{self.p:.3f}".removeprefix("0") if self.p >= 0.001 else "<.001"
        return f"{self.mean:+.3f} ({p}){'*' if self.p < alpha else ''}"


def method_tests(study: StudyRun, cell: Cell, rival: Method) -> dict[str, Difference]:
    """The cell's method against another, by measure. One that builds its kernel has only a sampled ARR."""
    ours, theirs = study.answers[cell].measures, study.answers[cell._replace(method=rival)].measures
    measures = TESTED if "top_arr" in ours and "top_arr" in theirs else ("sampled_arr",)
    return {measure: Difference.of(ours[measure], theirs[measure]) for measure in measures}


def kernel_tests(study: StudyRun, beta: float) -> dict[tuple[str, str], list[Difference]]:
    """Each kernel that is not one of the paper's at its defaults against each that is, in `KERNEL_MEASURES`.

    A failure loses, as it does in `metrics`.
    """
    kernels, scorer = study.corpus.kernels, study.scorers[beta]
    tables = np.nan_to_num(kernels.auc, nan=0.5), np.nan_to_num(scorer.arr), scorer.applicable.astype(float)
    papers = preset("kernels", "paper")
    return {
        (ours, theirs): [Difference.of(table[:, i], table[:, j]) for table in tables]
        for (i, ours), (j, theirs) in product(enumerate(kernels.labels), repeat=2)
        if ours not in papers and theirs in papers
    }
