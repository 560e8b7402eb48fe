"""`KernelSVR`: support vector regression with any installed kernel."""

from typing import Any, Self

import numpy as np

from kernrec_core.parameters import require_number
from kernrec_plugins.preprocessing import weighted_rows
from kernrec_plugins.svm.estimator import TableRegressor
from kernrec_plugins.svm.regression import fit_svr
from kernrec_plugins.svm.single import SingleSVM


class KernelSVR(TableRegressor, SingleSVM):
    """Epsilon-support vector regression, like scikit-learn's `SVR`.

    It encodes X itself: numbers are scaled, text becomes indicators, and gaps are filled and flagged. The
    target is not scaled, so C and epsilon are in its units.

    Parameters
    ----------
    kernel : str, dict, Kernel or callable, default="rbf"
        An installed kernel's name, `{name: parameters}`, a kernel, or a function that gives the matrix of
        values between two sets of encoded rows. With "precomputed", X holds each row's values against the
        training rows.
    C : float, default=1
        The penalty on each unit by which a row lies outside the tube.
    epsilon : float, default=0.1
        Errors up to this size cost nothing.
    width : float, default=1
        Multiplies the kernel's width, which makes that easy to search.
    scaling : str, default="standard"
        One of `KernelSVC`'s. With "none" the kernel sees numbers as they are, as in `SVR`.
    memory_mb : float, default=512
        The most to use for kernel values.
    **kernel_params
        The kernel's own parameters, such as `gamma` or `degree`.

    Attributes
    ----------
    kernel_ : Kernel
        The fitted kernel.
    n_support_ : ndarray of shape (1,)
        The number of support vectors.
    support_ : ndarray of shape (support vectors,)
        Their positions among the rows of X.
    coef_ : ndarray of shape (1, columns)
        With the linear kernel, each column's weight for one standard deviation, or for one unit if `scaling`
        is "none". A column with indicators, of categories or of gaps, has the root of their summed squares.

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
        max_bytes = self.memory_mb * 2**20
        self._set_svm(
            *fit_svr(kernel, X, data.numbers, self.C, self.epsilon, data.weights, max_bytes=max_bytes), rows
        )
        self.n_support_ = np.diff(self._svm.starts)[:1]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row."""
        return np.concatenate(list(self._decision_blocks(X)))[:, 0]
