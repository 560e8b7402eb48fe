"""A file's bytes, unpacked within the size limit, and its text."""

import codecs
import io
import lzma
import math
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO

import charset_normalizer
import numpy as np

from kernrec_core.errors import InputError, nearest
from kernrec_core.terminal import log_warnings
from kernrec_plugins.tables.reading import limits

# RuntimeError: encrypted, or packed by an unknown method.
ARCHIVE_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_PACKED = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9]1AY&SY", "lzma": rb"\xfd7zXZ\x00"}
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_OPENING = 2**16


@dataclass
class TableFile:
    """A file to read: `name` for messages, `content` unpacked, and what there is to tell the user."""

    name: str
    content: bytes
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: The columns that a warning names as flattering a score.
    suspects: list[str] = field(default_factory=list)
    #: Rows to predict. Each must get its answer, so none of the right length is taken for a footer.
    is_new: bool = False
    #: What a model makes of the first two rows: 1 if names come first, 0 if data does, None if in doubt.
    header_line: Callable[[list[list[str]]], int | None] | None = None

    def log_warnings(self) -> None:
        """Pass the warnings on, once the whole file has been read."""
        log_warnings(self.warnings)

    def skipped(self, note: str) -> None:
        """Say that rows were left out. Among rows to predict, that puts the answers out of step."""
        (self.warnings if self.is_new else self.notes).append(note)

    @classmethod
    def load(cls, path: str | os.PathLike[str], content: bytes | None, encoding: str | None) -> "TableFile":
        """From `content` if given, else from the file."""
        name = os.fspath(path)
        content = _unpacked(name, _file_bytes(name) if content is None else content)
        if not content or content.isspace():
            raise InputError(f"{name} is empty. Give a table with one row for each example.")
        return cls(name, content, encoding)

    @property
    def suffix(self) -> str:
        """The name's ending in lower case, not counting that of a compressed file."""
        return PurePath(re.sub(r"\.(gz|bz2|xz|zip)$", "", self.name.lower())).suffix

    @cached_property
    def opening(self) -> str:
        """The start of the text, for recognising a format."""
        return _unix_lines(self._decoded[0][:_OPENING]).decode(errors="ignore")

    @cached_property
    def utf8(self) -> bytes:
        """The text in UTF-8, with no byte-order mark and "\\n" for every line end."""
        text, encoding = self._decoded
        if b"\0" in text or len(_CONTROL.findall(text, 0, _OPENING)) > min(len(text), _OPENING) / 50:
            raise InputError(
                f"{self.name} is binary data (NUL or control bytes), or text that is cut short. "
                "Save the table as CSV, xlsx, ARFF or Parquet, or name its --encoding."
            )
        if encoding not in ("ascii", "utf_8", self.encoding):
            self.notes.append(f"The text is not UTF-8, and was read as {encoding} (--encoding).")
        return _unix_lines(text)

    @cached_property
    def n_line_ends(self) -> int:
        """As `utf8.count(b"\\n")`, several times faster."""
        text, step = np.frombuffer(self.utf8, dtype=np.uint8), 2**18
        return sum(int(np.count_nonzero(text[k : k + step] == ord("\n"))) for k in range(0, len(text), step))

    @cached_property
    def _decoded(self) -> tuple[bytes, str]:
        if self.encoding:
            try:
                return self.content.decode(self.encoding).encode(), self.encoding
            except UnicodeError as error:
                raise InputError(f"{self.name}: {error}. Name the right --encoding.") from None
        matches = charset_normalizer.from_bytes(
            self.content, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        # By its scores alone, UTF-8 that is rich in symbols would pass for cp1252, and cp1252 for Latin-1.
        best = min(matches, key=lambda match: (match.encoding != "utf_8", match.encoding == "latin_1"))
        return self.content if best.encoding in ("ascii", "utf_8") else best.output(), best.encoding


def _unix_lines(text: bytes) -> bytes:
    while text.startswith(codecs.BOM_UTF8):
        text = text.removeprefix(codecs.BOM_UTF8)
    text = text.removesuffix(b"\x1a")  # the end-of-file mark of DOS
    if b"\r" not in text or not re.search(rb"\r[^\n]", text):
        return text.replace(b"\r", b"")  # the usual cases, several times faster
    # Python's csv module, used without newline="" on Windows, ends lines with \r\r\n.
    return re.sub(rb"\r{1,2}\n|\r", b"\n", text)


def _file_bytes(name: str) -> bytes:
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    try:
        limits.check_size(name, path.stat().st_size)
        with path.open("rb") as stream:
            return stream.read() if path.is_file() else b"".join(_blocks(name, stream))
    except FileNotFoundError:
        near = nearest(path.name, (other.name for other in path.parent.glob("*")))
        hint = f"Did you mean {near[0]!r}?" if near else "Check the path."
        raise InputError(f"{name}: no such file. {hint}") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Give the path of a readable file.") from None


def _blocks(name: str, stream: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while block := stream.read(2**24):
        size += len(block)
        limits.check_size(name, size)
        yield block


def _unpacked(name: str, content: bytes) -> bytes:
    limits.check_size(name, len(content))
    try:
        for module, magic in _PACKED.items():
            if re.match(magic, content):
                with import_module(module).open(io.BytesIO(content)) as stream:
                    # Measure first, keeping nothing, so that refusing the file costs no memory.
                    lines = sum(block.count(b"\n") for block in _blocks(name, stream))
                    limits.check_shape(name, lines - limits.MAX_COLUMNS, 0)  # ARFF has a line per column
                    stream.seek(0)
                    return stream.read()
        return _only_member(name, content) if content.startswith(b"PK\x03\x04") else content
    except InputError:
        raise
    except ARCHIVE_ERRORS as error:
        raise InputError(
            f"{name} cannot be unpacked: it is cut short or damaged ({error}). Save or download it again."
        ) from None


def _only_member(name: str, content: bytes) -> bytes:
    """The one file in a zip archive. A workbook, which is an archive too, stays whole."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
        limits.check_size(name, sum(member.file_size for member in files))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return content
        if len(files) != 1:
            raise InputError(f"{name} is an archive of {len(files)} files. Unpack it and name the table.")
        with archive.open(files[0]) as stream:
            return stream.read(files[0].file_size)
