"""Read and write the file, which is one SQLite database. `docs/knowledge.md` describes the tables."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from kernrec_core.errors import InputError
from kernrec_plugins.knowledge.keys import canonical
from kernrec_plugins.knowledge.records import Batch, Contents, KnownDataset, Listing

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"KREC")

# Small pages, because most rows are blobs of a few kilobytes that would leave large ones half empty.
_SCHEMA = f"""
PRAGMA page_size = 512;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE texts (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE datasets (
    name TEXT, family TEXT, collection TEXT, digest TEXT, rows INTEGER, columns INTEGER, classes INTEGER,
    target TEXT, origin TEXT, source TEXT);
CREATE TABLE listings (
    kind TEXT, name TEXT, definition TEXT, labels TEXT, keys INTEGER REFERENCES texts, settings TEXT);
CREATE TABLE batches (
    id INTEGER PRIMARY KEY, digest TEXT, setting INTEGER REFERENCES texts, keys INTEGER REFERENCES texts,
    notes INTEGER REFERENCES texts);
CREATE TABLE scores (batch INTEGER REFERENCES batches, name TEXT, array BLOB);
CREATE TABLE checksums (name TEXT, total INTEGER);
INSERT INTO checksums VALUES ('texts', 0), ('datasets', 0), ('listings', 0), ('batches', 0), ('scores', 0);
COMMIT;
"""

_PATIENCE_SECONDS = 60


def connect(path: Path, create: bool = False) -> sqlite3.Connection:
    """A connection with no implicit transactions."""
    # Readers ask for "rw" too: undoing a killed writer's last step takes it. Protected files open read-only.
    uri = f"{file_uri(path.absolute())}?mode={'rwc' if create else 'rw'}"
    return sqlite3.connect(uri, uri=True, timeout=_PATIENCE_SECONDS, isolation_level=None)


def file_uri(path: PurePath) -> str:
    """`as_uri` would make a host of a Windows share's server, which SQLite takes only in the path."""
    rooted = "/" + path.as_posix().removeprefix("/")
    return "file://" + quote(os.fsencode(rooted), safe="/:")


def _checksum(row: tuple[Any, ...]) -> int:
    """A row's share of its table's total. SQLite checks its structure, but would not see a changed value."""
    cells = (cell if isinstance(cell, bytes) else f"{type(cell).__name__} {cell}".encode() for cell in row)
    return zlib.crc32(b"\0".join(cells))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the ways in which a file cannot be read or decoded into advice."""
    try:
        yield
    except InputError:
        raise
    except (sqlite3.DatabaseError, ValueError, KeyError, TypeError, AttributeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_IOERR")):
            raise InputError(f"Cannot read {path}: {error}. Check its permissions and try again.") from error
        raise InputError(
            f"{path} is damaged or is not a knowledge base ({error}). Check the path. "
            "If it is right, restore the file, or move it away and build again."
        ) from error


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turns the ways in which a disk refuses into advice."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Cannot write {path}: {getattr(error, 'strerror', None) or error}. What was stored is intact. "
            "Free some space or choose another place, then run again."
        ) from error


def contents_of(path: Path) -> Contents:
    """Everything in a file, as of one moment. It is empty until the file's first write has ended."""
    if not path.exists():
        return Contents()
    with reading(path), closing(connect(path)) as database:
        database.execute("BEGIN")
        if _is_empty(database):
            return Contents()
        _check(database, path)
        return _contents(database)


def _is_empty(database: sqlite3.Connection) -> bool:
    return not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def _check(database: sqlite3.Connection, path: Path) -> None:
    application, version, verdict = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "quick_check(1)")
    )
    if application != APPLICATION_ID:
        raise ValueError("another program wrote it")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this kernrec reads up to {FORMAT_VERSION}. Upgrade kernrec."
        )
    if verdict != "ok":
        raise ValueError(verdict.splitlines()[-1])


def _rows(database: sqlite3.Connection, table: str) -> list[tuple[Any, ...]]:
    rows = database.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
    stated = database.execute("SELECT total FROM checksums WHERE name = ?", (table,)).fetchone()
    if stated != (sum(map(_checksum, rows)),):
        raise ValueError(f"the checksum of its {table} is wrong")
    return rows


def _contents(database: sqlite3.Connection) -> Contents:
    texts: dict[int, str] = dict(_rows(database, "texts"))
    parsed = cache(lambda number: json.loads(texts[number]))
    keys = cache(lambda number: tuple(texts[key] for key in parsed(number)))
    contents = Contents({row[0]: KnownDataset(*row) for row in _rows(database, "datasets")})
    for kind, name, definition, labels, listed, members in _rows(database, "listings"):
        settings = {dataset: texts[number] for dataset, number in json.loads(members).items()}
        described = json.loads(definition), tuple(json.loads(labels))
        contents.listings[kind, name] = Listing(kind, name, *described, keys(listed), settings)
    batches = {
        number: Batch(digest, texts[setting], keys(listed), parsed(notes), {})
        for number, digest, setting, listed, notes in _rows(database, "batches")
    }
    for number, name, array in _rows(database, "scores"):
        batches[number].scores[name] = array
    for batch in batches.values():
        contents.add(batch)
    return contents


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Hold the right to write `path`, or refuse at once. The system frees it when the process dies."""
    from filelock import FileLock, Timeout  # slow to import, and readers need no lock

    with ExitStack() as held:
        with _writing(path):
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
    """A file that is open for writing, and a copy of its batches in `contents`.

    Each write is a transaction: it is all there, or not at all. An error in writing ends the store's use.
    """

    def __init__(self, path: Path, contents: Contents) -> None:
        self.path, self.contents = path, contents
        with _writing(path):
            self._database = connect(path, create=True)
            if _is_empty(self._database):
                with self._database:
                    self._database.executescript(_SCHEMA)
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
        with _writing(self.path):
            self._database.execute("VACUUM")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with _writing(self.path), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def _insert(self, table: str, row: tuple[Any, ...]) -> None:
        self._database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        share = _checksum(row)
        self._database.execute("UPDATE checksums SET total = total + ? WHERE name = ?", (share, table))

    def _text(self, text: str) -> int:
        """The number of a text. Each is stored once, as keys repeat for every data set."""
        if text not in self._texts:
            self._texts[text] = len(self._texts) + 1
            self._insert("texts", (self._texts[text], text))
        return self._texts[text]

    def _keys(self, keys: tuple[str, ...]) -> int:
        return self._text(canonical([self._text(key) for key in keys]))
