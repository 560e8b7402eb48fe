"""Support vector machines on Gram matrices: the solver, calibration, `KernelSVC` and `KernelSVR`."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.svm.calibration import (
        Calibration,
        MeanCorrection,
        brier_scores,
        led_by,
        prior_shifted,
    )
    from kernrec_plugins.svm.calibration_fit import learn_power
    from kernrec_plugins.svm.candidate import Candidate, candidates_for
    from kernrec_plugins.svm.cost import work_cost
    from kernrec_plugins.svm.estimator import TableClassifier, TableEstimator, TableRegressor
    from kernrec_plugins.svm.fitted import FittedSVM, fit_svm, pair_places
    from kernrec_plugins.svm.gram import GramBuilder
    from kernrec_plugins.svm.regression import fit_svr, train_svr
    from kernrec_plugins.svm.scores import METRICS, class_metrics, ovr_scores, split_metrics, weighted_auc
    from kernrec_plugins.svm.solvers.decomposition import OutOfTime
    from kernrec_plugins.svm.solvers.one_vs_one import (
        BinarySVMs,
        class_starts,
        list_held_out,
        pair_bytes,
        trainer,
    )
    from kernrec_plugins.svm.solvers.smo import solve_binary
    from kernrec_plugins.svm.tiles import KernelFailure, SupportVectors, kernel_block, unusable_values
else:
    __getattr__ = import_on_use(__name__)


SOLVERS = ("smo", "libsvm")

#: Part of every stored result's key. Raise it when a change to the solver or the cost changes results.
SOLVER_VERSION = 2
