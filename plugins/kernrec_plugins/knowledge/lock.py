"""Keep a second run away from a file that one is writing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kernrec_core.errors import InputError
from kernrec_plugins.knowledge.sqlite import writing


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Hold the right to write `path`, or refuse at once. The system frees it when the process dies."""
    with ExitStack() as held:
        with writing(path):
            try:
                held.enter_context(FileLock(path.with_name(f".{path.name}.lock"), timeout=0.2))
            except Timeout as error:
                raise InputError(
                    f"Another run is writing {path}. Wait for it to end, or choose another --out."
                ) from error
        yield
