"""Find the SVM kernels that suit a table, and get the fitted model.

The names below are the whole public API. They load on first use, so that importing the package,
or asking the command line for help, costs neither scikit-learn nor numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kernrec_core.catalog import component as component
    from kernrec_core.data.dataset import Dataset as Dataset
    from kernrec_core.errors import InputError as InputError
    from kernrec_core.hookspecs import hookimpl as hookimpl
    from kernrec_core.kernel import DistanceKernel as DistanceKernel
    from kernrec_core.kernel import DotProductKernel as DotProductKernel
    from kernrec_core.kernel import Kernel as Kernel
    from kernrec_core.meta_features import MetaFeatureFamily as MetaFeatureFamily
    from kernrec_plugins.assessment.estimators import assess as assess
    from kernrec_plugins.autosvc.classifier import AutoSVC as AutoSVC
    from kernrec_plugins.evaluation.evaluate import evaluate as evaluate
    from kernrec_plugins.recommendation.recommend import recommend as recommend
    from kernrec_plugins.svm.classifier import KernelSVC as KernelSVC
    from kernrec_plugins.tables.table import read_table as read_table

_HOMES = {
    "AutoSVC": "kernrec_plugins.autosvc.classifier",
    "Dataset": "kernrec_core.data.dataset",
    "DistanceKernel": "kernrec_core.kernel",
    "DotProductKernel": "kernrec_core.kernel",
    "InputError": "kernrec_core.errors",
    "Kernel": "kernrec_core.kernel",
    "KernelSVC": "kernrec_plugins.svm.classifier",
    "MetaFeatureFamily": "kernrec_core.meta_features",
    "assess": "kernrec_plugins.assessment.estimators",
    "component": "kernrec_core.catalog",
    "evaluate": "kernrec_plugins.evaluation.evaluate",
    "hookimpl": "kernrec_core.hookspecs",
    "read_table": "kernrec_plugins.tables.table",
    "recommend": "kernrec_plugins.recommendation.recommend",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return list(_HOMES)
