"""`KernelSVR`: support vector regression with any installed kernel."""

from typing import Any, Self

import numpy as np

from kernrec_core.parameters import require_number
from kernrec_plugins.declarations import documented
from kernrec_plugins.preprocessing import weighted_rows
from kernrec_plugins.svm.estimator import TableRegressor
from kernrec_plugins.svm.regression import fit_svr
from kernrec_plugins.svm.single import SingleSVM


@documented
class KernelSVR(TableRegressor, SingleSVM):
    """Epsilon-support vector regression, like scikit-learn's `SVR`.

    It encodes X itself: numbers are scaled, text becomes indicators, and gaps are filled and flagged. The
    target is not scaled, so C and epsilon are in its units.

    Parameters
    ----------
    C : float, default=1
        The penalty on each unit by which a row lies outside the tube.
    epsilon : float, default=0.1
        Errors up to this size cost nothing.

    Attributes
    ----------
    n_support_ : ndarray of shape (1,)
        The number of support vectors.

    Examples
    --------
    >>> KernelSVR("linear", C=100, epsilon=0).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(2)
    array([7.])
    """

    def __init__(
        self,
        kernel: Any = "rbf",
        C: float = 1.0,
        *,
        epsilon: float = 0.1,
        width: float = 1.0,
        scaling: str = "standard",
        memory_mb: float = 512,
        **kernel_params: Any,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.width = width
        self.scaling = scaling
        self.memory_mb = memory_mb
        self._kernel_params = kernel_params

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the SVR.

        Parameters
        ----------
        X : table of shape (rows, columns)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Multiplies C in each row. Rows of weight 0 are left out.
        """
        require_number("epsilon", self.epsilon, 0)
        candidate = self._candidate(X, epsilon=self.epsilon)
        data, rows, _ = weighted_rows(self._training_data(X, y, sample_weight, regression=True)[1])
        assert data.numbers is not None
        kernel = candidate.fitted_kernel(X := self._learn_scaling(data, candidate.scaling))
        y, max_bytes = data.numbers, self.memory_mb * 2**20
        svm, capped = fit_svr(kernel, X, y, self.C, self.epsilon, data.weights, max_bytes=max_bytes)
        self._set_svm(svm, capped, rows)
        self.n_support_ = np.diff(self._svm.starts)[:1]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row."""
        return np.concatenate(list(self._decision_blocks(X)))[:, 0]
