"""Executors: where the tasks of a long run are carried out."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_executors() -> Components:
    return {
        "processes": f"{__name__}.processes:Processes",
        "dask": f"{__name__}.dask_cluster:DaskCluster",
    }
