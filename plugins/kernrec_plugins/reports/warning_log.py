"""Keep the warnings of a step, which its model file or its report repeats."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def captured_warnings() -> Iterator[list[str]]:
    """The warnings that are logged inside the block, each once."""
    captured: list[str] = []

    def capture(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.getMessage() not in captured:
            captured.append(record.getMessage())
        return False

    handler, log = logging.Handler(), logging.getLogger("kernrec")
    handler.addFilter(capture)
    log.addHandler(handler)
    try:
        yield captured
    finally:
        log.removeHandler(handler)
