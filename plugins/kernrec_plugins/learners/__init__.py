"""Multi-label learners: four transformations over any classifier, and seven adapted algorithms."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_learners() -> Components:
    return {
        "br": f"{__name__}.binary_relevance:BinaryRelevance",
        "lp": f"{__name__}.label_powerset:LabelPowerset",
        "clr": f"{__name__}.calibrated_label_ranking:CalibratedLabelRanking",
        "ilc": f"{__name__}.include_labels:IncludeLabels",
        "mlknn": f"{__name__}.mlknn:MLkNN",
        "rank_cvmz": f"{__name__}.rank_cvm:RankCVMz",
        "rank_cvm": f"{__name__}.rank_cvm:RankCVM",
        "rank_svmz": f"{__name__}.rank_svm:RankSVMz",
        "rank_svm": f"{__name__}.rank_svm:RankSVM",
        "bp_mll": f"{__name__}.bp_mll:BPMLL",
        "rf_pct": f"{__name__}.rf_pct:RandomForestPCT",
    }
