"""Keep a second run away from a file that one is writing."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from kernrec_core.errors import InputError
from kernrec_plugins.knowledge.sqlite import writing


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Hold the right to write `path`, or refuse at once. Readers are not kept out.

    The lock is an open transaction on an empty database beside `path`. That works wherever SQLite does,
    and the system lets go of it when the process dies, so there is never a stale lock to remove.
    """
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(path.with_name(f".{path.name}.lock"), timeout=0.2, isolation_level=None)
    with closing(lock):
        with writing(path):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                raise InputError(
                    f"Another run is writing {path}. Wait for it to end, or choose another --out."
                ) from error
        yield
