"""The base class of executors, and how a task travels to a worker."""

import pickle
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from kernrec_core import catalog
from kernrec_core.errors import InputError

#: What the caller knows a task by, and the arguments of the function.
Task = tuple[Any, tuple[Any, ...]]
#: A task's value, its error and its CPU seconds.
Reply = tuple[Any, str | None, float]


class Traceback(str):
    """The error of a task that met a bug, and not bad input."""


class TaskResult(NamedTuple):
    """How a task ended. `error` is None, a message about bad input, or a `Traceback`."""

    tag: Any
    value: Any
    error: str | None
    seconds: float


Outcome = TaskResult  # the released name


class Executor(ABC):
    """A way to run tasks. Workers need kernrec and its installed plugins, but none of the caller's files."""

    @abstractmethod
    def run(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[TaskResult]:
        """Yield one result per task as each ends. Tasks start in order and are drawn only when needed."""


def pack(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """A call as bytes, with the source of the recipe's own plugin files, which a worker cannot read."""
    return pickle.dumps((catalog.local_plugins(), pickle.dumps((function, arguments))))


def attempt(packed: bytes) -> Reply:
    """Make a packed call, in a worker."""
    from threadpoolctl import threadpool_limits

    started = time.thread_time()
    value, error = None, None
    try:
        plugins, call = pickle.loads(packed)
        catalog.use_local_plugins(plugins)
        function, arguments = pickle.loads(call)
        # The order of BLAS's sums depends on its threads. The limit stays, as other tasks may be running.
        threadpool_limits(1)
        value = function(*arguments)
    except InputError as refusal:
        error = str(refusal)
    except MemoryError:
        error = "Memory ran out. Lower `jobs`, or set `max_rows`."
    except Exception:
        error = Traceback(traceback.format_exc().rstrip())
    return value, error, time.thread_time() - started
