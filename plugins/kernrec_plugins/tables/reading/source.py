"""A file's bytes, unpacked within the size limit, and its text."""

import codecs
import io
import lzma
import os
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO

import numpy as np

from kernrec_core.errors import InputError, suggest
from kernrec_plugins.tables.reading import limits

# RuntimeError: encrypted, or packed by an unknown method.
ARCHIVE_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_PACKED = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9]1AY&SY", "lzma": rb"\xfd7zXZ\x00"}
_MARKS = {  # UTF-32's mark begins with UTF-16's, so it goes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_OPENING = 2**16
_BLOCK = 2**24


@dataclass
class Source:
    """A file to read: `name` for messages, `content` unpacked, and what there is to tell the user."""

    name: str
    content: bytes
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, path: str | os.PathLike[str], content: bytes | None, encoding: str | None) -> "Source":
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
        """The start of the text, roughly decoded, for recognising a format."""
        text = self.content[:_OPENING].decode(self.encoding or self._wide_encoding() or "utf-8", "replace")
        return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def utf8(self) -> bytes:
        """The text in UTF-8, with no byte-order mark and "\\n" for every line end."""
        text = self._recoded()
        while text.startswith(codecs.BOM_UTF8):
            text = text[len(codecs.BOM_UTF8) :]
        text = text.removesuffix(b"\x1a")  # the end-of-file mark of DOS
        if b"\r" in text:
            text = _unix_lines(text)
        if b"\0" in text or len(_CONTROL.findall(text, 0, _OPENING)) > min(len(text), _OPENING) / 50:
            first = _CONTROL.search(text)
            line = text.count(b"\n", 0, first.start() if first else 0) + 1
            raise InputError(
                f"{self.name}, line {line}: this is binary data (NUL or control bytes), not text. "
                "Save the table as CSV, xlsx, ARFF or Parquet, or name its --encoding."
            )
        return text

    @cached_property
    def n_line_ends(self) -> int:
        """As `utf8.count(b"\\n")`, several times faster."""
        text, step = np.frombuffer(self.utf8, dtype=np.uint8), 2**18
        return sum(int(np.count_nonzero(text[k : k + step] == ord("\n"))) for k in range(0, len(text), step))

    def _wide_encoding(self) -> str | None:
        for mark, encoding in _MARKS.items():
            if self.content.startswith(mark):
                return encoding
        even, odd = self.content[0:2000:2], self.content[1:2000:2]
        for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
            if zeros.count(0) > 0.6 * len(zeros) and letters.count(0) < 0.05 * len(letters):
                return encoding
        return None

    def _recoded(self) -> bytes:
        if encoding := self.encoding or self._wide_encoding():
            try:
                return self.content.decode(encoding).encode()
            except UnicodeError as error:
                before = self.content[: getattr(error, "start", 0)]
                line = before.count(b"\n") + 1
                raise InputError(
                    f"{self.name}, line {line}: this is not {encoding} text, or it is cut short. "
                    "Save the file again as UTF-8, or name the right --encoding."
                ) from None
        if self.content.isascii():
            return self.content
        try:
            self.content.decode()
        except UnicodeDecodeError as error:
            return self._from_code_page(error.start)
        return self.content

    def _from_code_page(self, first_fault: int) -> bytes:
        line = self.content.count(b"\n", 0, first_fault) + 1
        opening = self.content[: first_fault + _OPENING]
        accents = len(opening) - len(opening.decode("ascii", "ignore"))
        faults = len(opening) - len(opening.decode("utf-8", "ignore").encode())
        if not self.content[:first_fault].isascii() and faults < accents / 2 and b"\0" not in opening:
            # Either reading would spell one label in two ways, and so split its class.
            raise InputError(
                f"{self.name}, line {line}: the file is UTF-8 up to here, but this line is not. It is cut "
                "short or joins files of two encodings. Save it again as UTF-8, or name its --encoding."
            )
        try:
            encoding, text = "cp1252", self.content.decode("cp1252")
        except UnicodeDecodeError:
            encoding, text = "latin-1", self.content.decode("latin-1")
        self.notes.append(f"Line {line} is not UTF-8, so the text was read as {encoding} (--encoding).")
        return text.encode()


def _unix_lines(text: bytes) -> bytes:
    if not re.search(rb"\r[^\n]", text):
        return text.replace(b"\r", b"")  # the usual case, several times faster
    # Python's csv module, used without newline="" on Windows, ends lines with \r\r\n.
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _file_bytes(name: str) -> bytes:
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    try:
        limits.check_size(name, path.stat().st_size)
        with path.open("rb") as stream:
            return stream.read() if path.is_file() else _bounded(name, stream)
    except FileNotFoundError:
        near = suggest(path.name, (other.name for other in path.parent.glob("*")))
        hint = near if near.startswith("Did") else "Check the path."
        raise InputError(f"{name}: no such file. {hint}") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Give the path of a readable file.") from None


def _bounded(name: str, stream: IO[bytes]) -> bytes:
    held = io.BytesIO()
    while block := stream.read(_BLOCK):
        limits.check_size(name, held.tell() + len(block))
        held.write(block)
    return held.getvalue()


def _measured(name: str, stream: IO[bytes]) -> bytes:
    """Unpack a large stream twice, first keeping nothing, so that refusing it costs no memory."""
    opening = stream.read(_BLOCK)
    if len(opening) < _BLOCK:
        limits.check_size(name, len(opening))
        return opening
    size, lines = len(opening), opening.count(b"\n")
    while block := stream.read(_BLOCK):
        size, lines = size + len(block), lines + block.count(b"\n")
        limits.check_size(name, size)
        limits.check_shape(name, lines - limits.MAX_COLUMNS, 0)  # ARFF spends a line on each column
    stream.seek(0)
    return _bounded(name, stream)


def _unpacked(name: str, content: bytes) -> bytes:
    limits.check_size(name, len(content))
    module = next((module for module, magic in _PACKED.items() if re.match(magic, content)), None)
    if module is None and not content.startswith(b"PK\x03\x04"):
        return content
    try:
        if module is None:
            return _only_member(name, content)
        with import_module(module).open(io.BytesIO(content)) as stream:
            return _measured(name, stream)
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
            return _measured(name, stream)
