"""The file format: one SQLite database. `docs/knowledge.md` describes the tables."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from kernrec_core.errors import InputError
from kernrec_plugins.knowledge.records import Batch, Contents, KnownDataset, Listing

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"KREC")

# Small pages, because most rows are blobs of a few kilobytes that would leave large ones half empty.
SCHEMA = f"""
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


def checksum(row: tuple[Any, ...]) -> int:
    """A row's share of its table's total. SQLite checks its structure, but would not see a changed value."""
    cells = (cell if isinstance(cell, bytes) else f"{type(cell).__name__} {cell}".encode() for cell in row)
    return zlib.crc32(b"\0".join(cells))


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged or is not a knowledge base ({cause}). Check the path. "
        "If it is right, restore the file, or move it away and build again."
    )


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the ways in which a disk refuses into advice."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Cannot write {path}: {getattr(error, 'strerror', None) or error}. What was stored is intact. "
            "Free some space or choose another place, then run again."
        ) from error


def read(path: Path) -> Contents:
    """Everything in a file, as of one moment. A file whose first write never ended is empty."""
    try:
        with closing(connect(path)) as database:
            database.execute("BEGIN")
            if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                return Contents()
            _check(database, path)
            return _contents(database)
    except InputError:
        raise
    except (sqlite3.DatabaseError, ValueError, KeyError, TypeError, AttributeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_IOERR")):
            raise InputError(f"Cannot read {path}: {error}. Check its permissions and try again.") from error
        raise damaged(path, error) from error


def _check(database: sqlite3.Connection, path: Path) -> None:
    application, version, verdict = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version", "quick_check(1)")
    )
    if application != APPLICATION_ID:
        raise damaged(path, "another program wrote it")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this kernrec reads up to {FORMAT_VERSION}. Upgrade kernrec."
        )
    if verdict != "ok":
        raise damaged(path, verdict.splitlines()[-1])


def _rows(database: sqlite3.Connection, table: str) -> list[tuple[Any, ...]]:
    rows = database.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
    stated = database.execute("SELECT total FROM checksums WHERE name = ?", (table,)).fetchone()
    if stated != (sum(map(checksum, rows)),):
        raise ValueError(f"the checksum of its {table} is wrong")
    return rows


def _contents(database: sqlite3.Connection) -> Contents:
    texts: dict[int, str] = dict(_rows(database, "texts"))
    parsed = cache(lambda number: json.loads(texts[number]))
    keys = cache(lambda number: tuple(texts[key] for key in parsed(number)))
    contents = Contents({row[0]: KnownDataset(*row) for row in _rows(database, "datasets")})
    for kind, name, definition, labels, listed, members in _rows(database, "listings"):
        settings = {dataset: texts[number] for dataset, number in json.loads(members).items()}
        contents.enter(
            Listing(kind, name, json.loads(definition), tuple(json.loads(labels)), keys(listed), settings)
        )
    batches = {
        number: Batch(digest, texts[setting], keys(listed), parsed(notes), {})
        for number, digest, setting, listed, notes in _rows(database, "batches")
    }
    for number, name, array in _rows(database, "scores"):
        batches[number].scores[name] = array
    for batch in batches.values():
        contents.add(batch)
    return contents
