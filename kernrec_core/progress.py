"""Report how far a long job has come. Nothing is shown unless the command line has asked to see it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[..., None]
Display = Callable[[str, int, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)
#: Each gives the time spent so far on what will not recur, such as compiling. Estimates leave it out.
one_off_seconds: list[Callable[[], float]] = []


def progress(
    description: str, total: int, done: int = 0, shown: bool = True
) -> AbstractContextManager[Advance]:
    """Give a function to call with the number of further units finished (default 1), from any thread.

    `done` counts units finished by an earlier run, which say nothing about the time remaining.
    """
    display = _display.get()
    return display(description, total, done) if display and shown else nullcontext(lambda units=1: None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send the progress of everything in the block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
