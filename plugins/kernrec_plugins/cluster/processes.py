"""The default executor: worker processes on this machine."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass
from itertools import islice
from multiprocessing import Pipe
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from kernrec_core.execution.executor import Executor, Task, TaskResult, attempt, pack
from kernrec_core.threads import job_count

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@dataclass
class Processes(Executor):
    """Worker processes on this machine, with one BLAS thread each. They end when their parent does.

    A task that crashes its worker fails alone, and a new worker takes over.

    Parameters
    ----------
    jobs : int, optional
        The number of workers. Default: the recipe's `jobs`, or one per core.
    """

    jobs: int | None = None

    def __post_init__(self) -> None:
        job_count(self.jobs)

    def run(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[TaskResult]:
        lifeline, parents_end = Pipe(duplex=False)
        waiting = iter(tasks)
        pools: list[ProcessPoolExecutor] = []
        running: dict[Any, tuple[Any, ProcessPoolExecutor]] = {}

        def feed(pool: ProcessPoolExecutor | None) -> None:
            for tag, arguments in islice(waiting, 1):
                if pool is None:  # a pool breaks as a whole, so each worker has its own
                    pool = ProcessPoolExecutor(1, initializer=_begin, initargs=(lifeline,), env=_ONE_THREAD)
                    pools.append(pool)
                running[pool.submit(attempt, pack(function, arguments))] = tag, pool

        try:
            for _ in range(job_count(self.jobs)):
                feed(None)
            while running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    tag, pool = running.pop(future)
                    died = isinstance(error := future.exception(), BrokenProcessPool)
                    feed(None if died else pool)  # first, so that it works while the caller stores the result
                    death = f"{' '.join(str(error).split())}. If memory ran out, lower `jobs` or `max_rows`."
                    yield TaskResult(tag, None, death, 0.0) if died else TaskResult(tag, *future.result())
        finally:
            for pool in pools:
                pool.shutdown(kill_workers=True)
            parents_end.close()


def _begin(lifeline: Any) -> None:
    def end_with_parent() -> None:
        # loky's workers would outlive a killed parent. Its end of the pipe closes however it dies.
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    os.dup2(2, 1)  # what a plugin prints must not get among the results
