"""Compare multi-label learners on any table, or on a folder of benchmarks."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {
        "multilabel": f"{__name__}.step:Multilabel",
        "multilabel_study": f"{__name__}.study_step:MultilabelStudy",
    }


@hookimpl
def kernrec_commands() -> Components:
    return {"multilabel": f"{__name__}.command:multilabel"}
