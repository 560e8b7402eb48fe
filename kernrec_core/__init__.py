"""Find the SVM kernels that suit a table, and get the fitted model.

The names below, with `knowledge`, `metrics` and `testing`, are the public API. They load on first use, so
that importing the package, or asking the command line for help, costs neither scikit-learn nor numba.
"""

from typing import TYPE_CHECKING

from kernrec_core import lazy

if TYPE_CHECKING:
    from kernrec_core.catalog import component
    from kernrec_core.data.dataset import Dataset
    from kernrec_core.errors import InputError
    from kernrec_core.hookspecs import hookimpl
    from kernrec_core.kernel import DistanceKernel, DotProductKernel, Kernel
    from kernrec_core.meta_features import MetaFeatureFamily
    from kernrec_plugins.assessment.estimators import assess
    from kernrec_plugins.auto.classifier import AutoSVC
    from kernrec_plugins.auto.regressor import AutoSVR
    from kernrec_plugins.evaluation.evaluate import evaluate
    from kernrec_plugins.recommendation.recommend import recommend
    from kernrec_plugins.svm.classifier import KernelSVC
    from kernrec_plugins.svm.regressor import KernelSVR
    from kernrec_plugins.tables.table import read_table
else:
    __getattr__, __all__ = lazy.import_on_use(__name__), list(lazy.offered_names(__name__))

    def __dir__() -> list[str]:
        return __all__
