"""`AutoSVC`, and the steps that fit it, predict with it and describe it."""

from kernrec_core.hookspecs import Components, hookimpl

_JOBS = ("fit", "predict", "describe")


@hookimpl
def kernrec_steps() -> Components:
    return {job: f"{__name__}.{job}_step:{job.title()}" for job in _JOBS}


@hookimpl
def kernrec_commands() -> Components:
    return {job: f"{__name__}.{job}_command:{job}" for job in _JOBS}
