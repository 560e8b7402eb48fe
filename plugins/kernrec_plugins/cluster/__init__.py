"""Executors: where the tasks of a long run are carried out."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl

if TYPE_CHECKING:
    from kernrec_core.execution.executor import Executor
    from kernrec_core.recipes.step import Run


@hookimpl
def kernrec_executors() -> Components:
    return {
        "processes": f"{__name__}.processes:Processes",
        "dask": f"{__name__}.dask_cluster:DaskCluster",
    }


def executor_of(run: "Run") -> "Executor":
    """The executor that a recipe names; by default, as many local processes as its `jobs`."""
    from kernrec_core.choice import Choice

    chosen = run.executor or Choice("executors", "processes")
    return chosen.build(jobs=run.jobs) if chosen.name == "processes" else chosen.build()
