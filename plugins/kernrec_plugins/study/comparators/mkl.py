"""SimpleMKL as a comparator, cross-validated on the folds that the kernels get."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from kernrec_core.catalog import component
from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_plugins.declarations import Positive, check_fields, declared
from kernrec_plugins.evaluation import Protocol
from kernrec_plugins.grouping import held_out_rows, stratified_folds
from kernrec_plugins.study.comparators.base import KernelBuilder
from kernrec_plugins.study.comparators.simple_mkl import SimpleMKL
from kernrec_plugins.svm import ovr_scores, weighted_auc, work_cost

_MOST_VALUES = 2**27  # a GiB of Gram matrices


@declared()
class _MKL(KernelBuilder):
    """A subclass writes `base_kernels`.

    Parameters
    ----------
    C : float, default=1.0
        The SVM's penalty.
    tol : float, default=0.01
        The duality gap at which to stop, as a share of the objective.
    """

    C: Positive = 1.0
    tol: Positive = 0.01

    def __post_init__(self) -> None:
        check_fields(self)
        self.base_kernels()

    @abstractmethod
    def base_kernels(self) -> list[Kernel]:
        """The kernels to combine."""

    def measure(self, data: Dataset, protocol: Protocol) -> dict[str, np.ndarray]:
        data = data.sample(protocol.max_rows, protocol.seed)
        data.require_variation()
        order = np.argsort(data.y, kind="stable")  # as `evaluate` does, so that the folds are the same
        X, y = data.encoded[order], data.y[order]
        kernels = self.base_kernels()
        if len(kernels) * len(y) ** 2 > _MOST_VALUES:
            raise InputError(f"SimpleMKL cannot hold its Gram matrices of {len(y):,} rows. Lower max_rows.")

        started = time.thread_time()
        grams = np.stack([kernel.fit(X)(X, X) for kernel in kernels])
        grams *= len(y) / np.trace(grams, axis1=1, axis2=2)[:, None, None]
        gram_seconds = time.thread_time() - started
        value_cost = kernels[0].cost(X.shape[1]) + sum(kernel.formula_cost for kernel in kernels[1:])

        folds = []
        for held in held_out_rows(stratified_folds(y, protocol.repeats, protocol.folds, protocol.seed)):
            started = time.thread_time()
            problem = SimpleMKL(grams, y, np.where(held, 0.0, self.C))
            solution = problem.solve(self.tol)
            scores = ovr_scores(problem.decision_values(solution, held), len(data.class_counts))
            seconds = gram_seconds + time.thread_time() - started
            trained, support = (~held).sum(), solution.coef.any(axis=0).sum()
            # Each combination passes over half of every Gram matrix twice: to sum them, and for the gradient.
            combining = problem.evaluations * len(kernels) * trained**2
            work = work_cost(value_cost, trained, held.sum(), support, problem.work) + combining
            cost = seconds if protocol.cost == "cpu" else work
            folds.append((weighted_auc(y[held], scores), cost, support))
        return dict(zip(("auc", "cost", "support_vectors"), np.array(folds, np.float32).T, strict=True))


@declared()
class PolynomialMKL(_MKL):
    """SimpleMKL (Rakotomamonjy and others, JMLR 9, 2008) over polynomial kernels.

    Each base kernel is scaled to a mean diagonal of 1, and all pairs of classes share one set of weights.
    Zhang and Song (2015) do not list their base kernels, so these are ours.

    Parameters
    ----------
    degrees : list of int, default=(1, 2, 3)
        One base kernel for each.

    Examples
    --------
    >>> [kernel.degree for kernel in PolynomialMKL().base_kernels()]
    [1, 2, 3]
    """

    degrees: Sequence[int] = (1, 2, 3)

    def base_kernels(self) -> list[Kernel]:
        return _varied("polynomial", "degree", self.degrees)


@declared()
class RBFMKL(_MKL):
    """SimpleMKL (Rakotomamonjy and others, JMLR 9, 2008) over RBF kernels.

    All pairs of classes share one set of weights. Zhang and Song (2015) do not list their base kernels,
    so these are ours.

    Parameters
    ----------
    widths : list of float, default=(0.25, 0.5, 1, 2, 4)
        One base kernel for each, relative to the default width.

    Examples
    --------
    >>> [kernel.width for kernel in RBFMKL(widths=[1, 2]).base_kernels()]
    [1, 2]
    """

    widths: Sequence[float] = (0.25, 0.5, 1, 2, 4)

    def base_kernels(self) -> list[Kernel]:
        return _varied("rbf", "width", self.widths)


def _varied(kernel: str, parameter: str, values: Any) -> list[Kernel]:
    if not (isinstance(values, list | tuple) and values):
        raise InputError(f"{parameter}s must be a list of numbers, such as [1, 2], not {values!r}.")
    return [component("kernels", kernel, **{parameter: value}) for value in values]
