"""The two streams of a command: results on standard output; notes, progress and errors on standard error."""

import io
import json
import logging
import math
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, TextIO

from rich.console import Console, RenderableType
from rich.text import Text

from kernrec_core.cli.progress_bars import ProgressBars
from kernrec_core.errors import InputError
from kernrec_core.progress import shown_by
from kernrec_core.recipes.runner import Draft, prepared
from kernrec_core.terminal import log, plain_lines

BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 2, 130, 141
_OUT_OF_MEMORY = (
    "Memory ran out. Lower --jobs, or `memory_mb` or `max_rows` in a recipe; or use fewer rows or columns."
)


class Screen(logging.Handler):
    """Shows results as text or as JSON, and is the handler of kernrec's log."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json
        self.out, self.err = _console(sys.stdout), _console(sys.stderr)
        self._shown = False
        self.warnings: list[str] = []

    def run(self, draft: Draft, dry_run: bool = False) -> list[dict[str, Any]]:
        """Run a recipe, or only plan it, showing each step's results. Gives their objects for `--json`."""
        results = []
        with prepared(draft, on_read=lambda run: self.show(run.data.overview(run.table))) as (run, steps):
            for position, (name, step) in enumerate(steps, start=1):
                if dry_run:
                    plan = [*step.plan(run), *(f"Write {path}." for path in step.outputs.values())]
                    self.show([f"{position}. {name}", *(f"   {line}" for line in plan)])
                    results.append({"step": name, "plan": plan})
                else:
                    outcome = step.run(run)
                    self.show(outcome.view)
                    warnings = dict.fromkeys([*outcome.json.get("warnings", ()), *self.warnings])
                    results.append({"step": name, **outcome.json, "warnings": list(warnings)})
                    self.warnings.clear()
        return results

    def show(self, view: Iterable[RenderableType]) -> None:
        """Print one block of results, unless JSON was asked for."""
        parts = [] if self.as_json else list(view)
        for position, part in enumerate(parts):
            # Blocks and tables stand apart; the lines of a block stand together.
            follows_line = position > 0 and isinstance(parts[position - 1], str)
            if self._shown and not (follows_line and isinstance(part, str)):
                self._write("\n")
            self._shown = True
            self._write(plain_lines(part) + "\n" if isinstance(part, str) else self._rendered(part))

    def answer(self, result: Mapping[str, Any]) -> None:
        """Print the one JSON object, if it was asked for."""
        if self.as_json:
            self._write(json.dumps(_strict(result), indent=2, allow_nan=False) + "\n")

    def say(self, message: str, label: str = "", style: str = "") -> None:
        """Print a message on standard error. It is not wrapped, so that paths can be copied from it."""
        self.err.print(Text.assemble((label, style), plain_lines(message)), soft_wrap=True)

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            self.say(record.getMessage())
        elif record.getMessage() not in self.warnings:  # each fold of an assessment would repeat it
            self.warnings.append(record.getMessage())
            self.say(record.getMessage(), "Warning: ", "yellow")

    def _rendered(self, part: RenderableType) -> str:
        with self.out.capture() as padded:
            self.out.print(part)
        return re.sub(r"(?m) +$", "", padded.get())

    def _write(self, text: str) -> None:
        stream: Any = self.out.file
        try:
            if isinstance(raw := getattr(stream, "buffer", None), io.RawIOBase):
                # Unbuffered, Python drops whatever the system does not take at the first attempt.
                with open(raw.fileno(), "w", -1, stream.encoding, stream.errors, closefd=False) as buffered:
                    buffered.write(text)
            else:
                stream.write(text)
                stream.flush()
        except OSError as error:
            # Python flushes standard output once more as it exits, and would complain then.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            if isinstance(error, BrokenPipeError):
                sys.exit(CLOSED_PIPE)
            raise InputError(f"Cannot write the output: {error.strerror}. Send it elsewhere.") from error


@contextmanager
def screen_for(as_json: bool) -> Iterator[Screen]:
    """Surround a command's work: route its messages, and turn expected endings into exit codes."""
    screen = Screen(as_json)
    with ExitStack() as stack:
        stack.callback(log.setLevel, log.level)
        stack.callback(log.removeHandler, screen)
        log.setLevel(logging.INFO)
        log.addHandler(screen)
        stack.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
        stack.enter_context(shown_by(ProgressBars(screen.err).bar))
        # A plugin's stray print must not get among the results.
        stack.enter_context(redirect_stdout(sys.stderr))
        try:
            yield screen
        except (InputError, MemoryError) as error:
            screen.say(str(error) if isinstance(error, InputError) else _OUT_OF_MEMORY, "Error: ", "bold red")
            sys.exit(BAD_INPUT)
        except KeyboardInterrupt:
            screen.say("Interrupted.")
            sys.exit(INTERRUPTED)


def _console(stream: TextIO) -> Console:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    # A file or pipe has no width, so tables need not be squeezed.
    width = None if stream.isatty() else 200
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def _strict(value: Any) -> Any:
    """What JSON can hold. It has no NaN or infinity, so they become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _strict(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value
