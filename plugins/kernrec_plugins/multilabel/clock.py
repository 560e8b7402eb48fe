"""Time a fit without the compiling that only a first run pays for."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import event

T = TypeVar("T")


class _CompilerClock(event.Listener):
    """Adds up the CPU time under numba's lock, which it takes, nested, to compile or to load its cache."""

    depth, seconds = 0, 0.0

    def on_start(self, started: event.Event) -> None:
        self.seconds -= 0 if self.depth else time.thread_time()
        self.depth += 1

    def on_end(self, ended: event.Event) -> None:
        self.depth -= 1
        self.seconds += 0 if self.depth else time.thread_time()


def timed(function: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """The function's value, and this thread's CPU seconds in it."""
    with event.install_listener("numba:compiler_lock", _CompilerClock()) as compiling:
        started = time.thread_time()
        value = function(*arguments)
        return value, time.thread_time() - started - compiling.seconds
