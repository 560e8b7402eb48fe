"""Keep the warnings of a step, which its model file or its report repeats; or drop them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kernrec_core.terminal import log

_muted = ContextVar("muted", default=False)


@contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """The warnings that are logged inside the block, each once."""
    captured: list[str] = []

    def capture(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.getMessage() not in captured:
            captured.append(record.getMessage())
        return False

    handler = logging.Handler()
    handler.addFilter(capture)
    log.addHandler(handler)
    try:
        yield captured
    finally:
        log.removeHandler(handler)


@contextmanager
def muted() -> Iterator[None]:
    """Drop what this thread logs inside the block."""
    log.addFilter(_is_not_muted)
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def _is_not_muted(_: logging.LogRecord) -> bool:
    return not _muted.get()
