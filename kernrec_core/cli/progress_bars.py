"""Show progress with the time remaining: bars on a terminal, and an occasional line in a log file."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from time import monotonic

from rich import progress
from rich.console import Console

from kernrec_core.progress import Advance, one_off_seconds
from kernrec_core.terminal import plain

_SECONDS_BETWEEN_LINES = 30


def _clock() -> float:
    return monotonic() - sum(seconds() for seconds in one_off_seconds)


class ProgressBars:
    """Jobs may nest; each has its own bar."""

    def __init__(self, console: Console) -> None:
        self._last_line = _clock()
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(30),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            refresh_per_second=4,
            get_time=_clock,
            speed_estimate_period=math.inf,  # tasks differ so much in length that a moving window jumps about
        )

    @contextmanager
    def bar(self, description: str, total: int, done: int) -> Iterator[Advance]:
        job = self._bars.add_task(plain(description), total=total, completed=done)
        self._bars.advance(job, 0)  # rich measures speed from the first advance
        is_outermost = len(self._bars.tasks) == 1
        try:
            with self._bars if is_outermost and self._bars.console.is_interactive else nullcontext():
                yield lambda units=1: self._advance(job, units)
        finally:
            self._bars.remove_task(job)

    def _advance(self, job: progress.TaskID, units: int) -> None:
        self._bars.advance(job, units)
        if not self._bars.console.is_interactive and _clock() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = _clock()
            task = next(task for task in self._bars.tasks if task.id == job)
            left = f", about {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
            line = f"{task.description}: {task.completed:,.0f}/{task.total:,.0f}{left}"
            self._bars.console.print(line, markup=False, soft_wrap=True)
