"""Multi-label learners: four transformations over any classifier, and seven adapted algorithms."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.learners.base import MultiLabelLearner
    from kernrec_plugins.learners.inputs import Features, label_matrix, require_dense_fits
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_learners() -> Components:
    return {
        "br": f"{__name__}.transformations:BinaryRelevance",
        "lp": f"{__name__}.transformations:LabelPowerset",
        "clr": f"{__name__}.transformations:CalibratedLabelRanking",
        "ilc": f"{__name__}.transformations:IncludeLabels",
        "mlknn": f"{__name__}.mlknn:MLkNN",
        "rank_cvmz": f"{__name__}.ranking.rank_cvm:RankCVMz",
        "rank_cvm": f"{__name__}.ranking.rank_cvm:RankCVM",
        "rank_svmz": f"{__name__}.ranking.rank_svm:RankSVMz",
        "rank_svm": f"{__name__}.ranking.rank_svm:RankSVM",
        "bp_mll": f"{__name__}.bp_mll:BPMLL",
        "rf_pct": f"{__name__}.rf_pct:RandomForestPCT",
    }
