"""The default executor: worker processes on this machine.

A process pool of the standard library breaks as a whole when one worker dies and cannot say which task
did it. Its workers also outlive a killed parent, and import the caller's script again.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, cast

from kernrec_core.execution.executor import Executor, Reply, Task, TaskResult, pack
from kernrec_core.parameters import require_whole
from kernrec_core.threads import job_count

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@dataclass
class Processes(Executor):
    """Worker processes on this machine, with one BLAS thread each. They end when their parent does.

    A task that crashes its worker fails alone, and a new worker takes over.

    jobs: the number of workers. Default: the recipe's `jobs`, or one per core.
    """

    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            require_whole("jobs", self.jobs, 1)

    def run(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[TaskResult]:
        workers = [_Worker() for _ in range(job_count(self.jobs))]
        waiting = iter(tasks)
        running: dict[Future[Reply], tuple[Any, _Worker]] = {}

        def feed(worker: _Worker) -> None:
            for tag, arguments in islice(waiting, 1):
                worker.start()
                running[threads.submit(worker.call, pack(function, arguments))] = tag, worker

        threads = ThreadPoolExecutor(len(workers))
        try:
            for worker in workers:
                feed(worker)
            while running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    tag, worker = running.pop(future)
                    feed(worker)  # first, so that it works while the caller stores the result
                    yield TaskResult(tag, *future.result())
        finally:
            for worker in workers:
                worker.kill()
            threads.shutdown()
            for worker in workers:
                worker.close()


class _Worker:
    """One child process, spoken to through its standard input and output."""

    process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Make sure that a live process is there."""
        if self.process is None or self.process.poll() is not None:
            self.close()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "kernrec_plugins.cluster.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # Ctrl-C is the parent's business
            )

    def call(self, packed: bytes) -> Reply:
        process = cast(subprocess.Popen[bytes], self.process)
        requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        try:
            pickle.dump(packed, requests)
            requests.flush()
            return pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            code = process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        return None, f"The worker process {how}. If memory ran out, lower `jobs` or set `max_rows`.", 0.0

    def kill(self) -> None:
        if self.process is not None:
            self.process.kill()

    def close(self) -> None:
        if self.process is not None:
            with contextlib.suppress(BrokenPipeError), self.process:
                self.process = None
