"""The paper's experiment as a recipe step, and the methods that it compares the recommender with."""

from kernrec_core.hookspecs import Components, hookimpl

_COMPARATORS = f"{__name__}.comparators"


@hookimpl
def kernrec_steps() -> Components:
    return {"study": f"{__name__}.step:Study"}


@hookimpl
def kernrec_comparators() -> Components:
    return {
        "single_label": f"{_COMPARATORS}.pickers:SingleLabel",
        "ali_ksm": f"{_COMPARATORS}.pickers:AliKSM",
        "mkl_poly": f"{_COMPARATORS}.mkl:PolynomialMKL",
        "mkl_rbf": f"{_COMPARATORS}.mkl:RBFMKL",
        "default_rbf": f"{_COMPARATORS}.pickers:DefaultRBF",
        "best_constant": f"{_COMPARATORS}.pickers:BestConstant",
        "random": f"{_COMPARATORS}.pickers:RandomPick",
        "oracle": f"{_COMPARATORS}.pickers:Oracle",
    }


@hookimpl
def kernrec_meta_features() -> Components:
    return {"ali_smith": f"{_COMPARATORS}.ali_smith:AliSmith"}
