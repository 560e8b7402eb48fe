"""The one writer of a knowledge base. Each write is a transaction: it is all there, or not at all."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kernrec_core.errors import InputError
from kernrec_plugins.knowledge import sqlite
from kernrec_plugins.knowledge.keys import canonical
from kernrec_plugins.knowledge.records import Batch, Contents, KnownDataset, Listing


def contents_of(path: Path) -> Contents:
    """What is stored so far, which is nothing if there is no file yet."""
    return sqlite.read(path) if path.exists() else Contents()


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Hold the right to write `path`, or refuse at once. The system frees it when the process dies."""
    with ExitStack() as held:
        with sqlite.writing(path):
            try:
                held.enter_context(FileLock(path.with_name(f".{path.name}.lock"), timeout=0.2))
            except Timeout as error:
                raise InputError(
                    f"Another run is writing {path}. Wait for it to end, or choose another --out."
                ) from error
        yield


@contextmanager
def open_store(path: Path) -> Iterator["Store"]:
    """Open or create a file for writing, unless another run has it."""
    with only_writer(path), closing(Store(path, contents_of(path))) as store:
        yield store


class Store:
    """An open file, and a copy of its batches in `contents`. An error in writing ends its use."""

    def __init__(self, path: Path, contents: Contents) -> None:
        self.path, self.contents = path, contents
        with sqlite.writing(path):
            self._database = sqlite.connect(path, create=True)
            if not self._database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                with self._database:
                    self._database.executescript(sqlite.SCHEMA)
            self._texts: dict[str, int] = dict(self._database.execute("SELECT json, id FROM texts"))

    def add(self, batches: Iterable[Batch]) -> None:
        """Store results."""
        with self._transaction():
            (last,) = self._database.execute("SELECT coalesce(max(id), 0) FROM batches").fetchone()
            for number, batch in enumerate(batches, last + 1):
                texts = self._text(batch.setting), self._keys(batch.keys), self._text(canonical(batch.notes))
                self._insert("batches", (number, batch.digest, *texts))
                for name, array in batch.scores.items():
                    self._insert("scores", (number, name, array))
                self.contents.add(batch)

    def set_catalogue(self, datasets: Iterable[KnownDataset], listings: Iterable[Listing]) -> None:
        """Replace the names. Results that lose theirs stay, and serve again if a recipe asks for them."""
        with self._transaction():
            for table in ("datasets", "listings"):
                self._database.execute(f"DELETE FROM {table}")
                self._database.execute("UPDATE checksums SET total = 0 WHERE name = ?", (table,))
            for known in datasets:
                self._insert("datasets", known)
            for kind, name, definition, labels, keys, settings in listings:
                members = canonical({dataset: self._text(setting) for dataset, setting in settings.items()})
                described = kind, name, json.dumps(definition), canonical(labels)
                self._insert("listings", (*described, self._keys(keys), members))

    def compact(self) -> None:
        """Rewrite the file with no free space."""
        with sqlite.writing(self.path):
            self._database.execute("VACUUM")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with sqlite.writing(self.path), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def _insert(self, table: str, row: tuple[Any, ...]) -> None:
        self._database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        share = sqlite.checksum(row)
        self._database.execute("UPDATE checksums SET total = total + ? WHERE name = ?", (share, table))

    def _text(self, text: str) -> int:
        """The number of a text. Each is stored once, as keys repeat for every data set."""
        if text not in self._texts:
            self._texts[text] = len(self._texts) + 1
            self._insert("texts", (self._texts[text], text))
        return self._texts[text]

    def _keys(self, keys: tuple[str, ...]) -> int:
        return self._text(canonical([self._text(key) for key in keys]))
