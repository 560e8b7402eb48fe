"""Built-in classifiers: the five that Zhang and Song (2015) put under their multi-label transformations."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.classifiers.c45 import fit_c45
    from kernrec_plugins.classifiers.ib1 import fit_ib1
    from kernrec_plugins.classifiers.naive_bayes import fit_naive_bayes
    from kernrec_plugins.classifiers.parameters import MaxFeatures, draw_seed
    from kernrec_plugins.classifiers.sorted_table import SortedTable
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_classifiers() -> Components:
    return {
        "ib1": f"{__name__}.estimators:IB1",
        "naive_bayes": f"{__name__}.estimators:NaiveBayes",
        "c45": f"{__name__}.estimators:C45",
        "ripper": f"{__name__}.estimators:Ripper",
        "random_forest": f"{__name__}.estimators:RandomForest",
    }
