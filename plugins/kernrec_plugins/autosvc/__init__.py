"""`AutoSVC`, and the steps that fit it and predict with it."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {"fit": f"{__name__}.fit_step:Fit", "predict": f"{__name__}.predict_step:Predict"}


@hookimpl
def kernrec_commands() -> Components:
    return {"fit": f"{__name__}.fit_command:fit", "predict": f"{__name__}.predict_command:predict"}
