"""Kernels for fingerprints and histograms. They are meant for unscaled columns: `scaling="none"`.

Both are defined, and positive definite, for negative values too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kernrec_core.kernel import Kernel
from kernrec_plugins.declarations import declared
from kernrec_plugins.kernels.width import Absolute, WidthKernel


@dataclass
class Tanimoto(Kernel):
    """k = x.z / (x.x + z.z - x.z), and 1 if both rows are zero. Use it with the scaling `none`.

    On 0/1 fingerprints it is the share of set bits that two rows have in common, the Jaccard index.

    Examples
    --------
    >>> X = np.array([[1.0, 1.0, 0.0], [0.0, 1.0, 1.0]])
    >>> Tanimoto().fit(X)(X[:1], X[1:]).round(3)
    array([[0.333]])
    """

    width_parameter = None
    expects_unscaled = True

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        both = A @ B.T
        either = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B) - both
        return np.divide(both, either, out=np.ones_like(both), where=either > 0)

    def expression(self) -> str:
        return (
            "both = A @ B.T\neither = (A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - both\n"
            "np.divide(both, either, out=np.ones(both.shape), where=either > 0)"
        )


@declared()
class Chi2(WidthKernel):
    """k = exp(-gamma sum of (x_j - z_j)^2 / (|x_j| + |z_j|)). Use it with the scaling `none`.

    It compares histograms or counts. Unless given, 1 / gamma is w times the mean of that sum between rows.

    Parameters
    ----------
    gamma : float, optional
        The absolute scale, in place of `width`. It is that of scikit-learn's `chi2_kernel`.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 0.5]])
    >>> Chi2(gamma=1.0).fit(X)(X[:1], X[1:]).round(3)
    array([[0.607]])
    """

    gamma: Absolute = None

    expects_unscaled = True

    def fit(self, X: np.ndarray) -> Self:
        some = X[:: -(-len(X) // 256)]
        self.scale_ = float(_chi2_distances(some, some).mean()) or 1.0
        return self

    @property
    def gamma_(self) -> float:
        """The gamma in use, once fitted."""
        return self.gamma or 1 / (self.scale_ * self.width)

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return np.exp(-self.gamma_ * _chi2_distances(A, B))

    def cost(self, n_columns: int) -> float:
        return 6.0 + 2 * n_columns

    def expression(self) -> str:
        terms = "(x - z) ** 2 / (abs(x) + abs(z) + 1e-300) for x, z in zip(A.T[:, :, None], B.T)"
        return f"total = sum({terms})\nnp.exp(-{self.gamma_:.6g} * total)"


def _chi2_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    from kernrec_plugins.kernels.loops import add_chi2_terms

    distances = np.zeros((len(A), len(B)))
    add_chi2_terms(np.ascontiguousarray(A, np.float64), np.ascontiguousarray(B.T, np.float64), distances)
    return distances
