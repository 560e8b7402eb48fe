"""Run tasks on the workers of a Dask scheduler."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pkgutil import resolve_name
from queue import Empty, SimpleQueue
from typing import Any

from kernrec_core.errors import InputError
from kernrec_core.execution.executor import Executor, Reply, Task, TaskResult, attempt, pack
from kernrec_core.parameters import require_positive
from kernrec_core.terminal import log

# How often to look for workers that have joined or left.
_LOOK_SECONDS = 1.0
_RESUME = "Finished results are stored: run again to go on."


@dataclass
class DaskCluster(Executor):
    """The workers of a running Dask scheduler. Needs the `dask` extra.

    Data travels with each task and results come back to be stored here, so no file system is shared.
    Workers may join and leave at any time; the tasks of one that dies go to another.

    Parameters
    ----------
    address : str
        The scheduler's, such as "tcp://node17:8786".
    timeout : float
        Seconds to wait for the scheduler to answer.
    worker_timeout : float
        Seconds to wait while there is no worker, before giving up.
    """

    address: str
    timeout: float = 30.0
    worker_timeout: float = 600.0

    def __post_init__(self) -> None:
        if not (isinstance(self.address, str) and self.address.strip()):
            raise InputError(f"address must be like 'tcp://node17:8786', not {self.address!r}.")
        require_positive("timeout", self.timeout)
        require_positive("worker_timeout", self.worker_timeout)
        if find_spec("distributed") is None:
            raise InputError("The dask executor needs Dask. Run: pip install 'dask[distributed]'")

    def run(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[TaskResult]:
        from distributed import Client

        try:
            client = Client(self.address, timeout=self.timeout, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {self.address}: {error}. Start one, or check the address."
            ) from error
        with client:
            yield from self._outcomes(client, function, iter(tasks))

    def _outcomes(
        self, client: Any, function: Callable[..., Any], waiting: Iterator[Task]
    ) -> Iterator[TaskResult]:
        running: dict[Any, Any] = {}
        ended: SimpleQueue[Any] = SimpleQueue()
        checked: set[str] = set()
        while True:
            # One task for each thread: Dask blames a crash on every task that the worker holds, and the
            # data of queued tasks would pile up on the scheduler.
            threads = self._workers(client)
            self._require_kernrec(client, threads.keys() - checked)
            checked |= threads.keys()
            places = sum(threads.values())
            for tag, arguments in islice(waiting, max(0, places - len(running))):
                packed = pack(function, arguments)
                with self._connected(), warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")  # data has no other way there
                    future = client.submit(attempt, packed, pure=False)
                running[future] = tag
                future.add_done_callback(ended.put)
            if not running:
                return
            try:
                future = ended.get(timeout=_LOOK_SECONDS)
            except Empty:
                continue
            yield TaskResult(running.pop(future), *self._reply(future))

    def _workers(self, client: Any) -> dict[str, int]:
        """Each worker's threads, by its address. If there is no worker, wait for one."""
        deadline = None
        while True:
            with self._connected():
                if client.status != "running":
                    raise ConnectionError
                if threads := client.nthreads():
                    return threads
            waiting = f"{self.worker_timeout:g} s for a worker to join {self.address}"
            if deadline is None:
                deadline = time.monotonic() + self.worker_timeout
                log.info(f"There is no worker. Waiting up to {waiting}.")
            elif time.monotonic() > deadline:
                raise InputError(f"Waited {waiting}. Start workers or raise `worker_timeout`. {_RESUME}")
            time.sleep(min(_LOOK_SECONDS, self.worker_timeout))

    def _require_kernrec(self, client: Any, workers: set[str]) -> None:
        """A worker that cannot unpickle a task never reports on it, so ask in a way that needs no kernrec."""
        if not workers:
            return
        with self._connected():
            answers = client.run(
                resolve_name, f"{attempt.__module__}:attempt", workers=[*workers], on_error="return"
            )
        for worker, answer in answers.items():
            if isinstance(answer, ImportError | AttributeError):
                raise InputError(
                    f"The worker {worker} cannot import kernrec ({answer}). Install it there. {_RESUME}"
                )

    def _reply(self, future: Any) -> Reply:
        from distributed import KilledWorker

        try:
            with self._connected():
                return future.result()
        except KilledWorker:
            return None, "Every worker that tried it died. If memory ran out, give workers more.", 0.0

    @contextmanager
    def _connected(self) -> Iterator[None]:
        from distributed.client import ClosedClientError

        try:
            yield
        except (OSError, CancelledError, ClosedClientError) as error:
            raise InputError(
                f"Lost the Dask scheduler at {self.address} ({type(error).__name__}). {_RESUME}"
            ) from error
