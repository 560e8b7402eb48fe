"""The list of data sets to measure: a folder's `manifest.csv`, or those of its subfolders."""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

from kernrec_core.errors import InputError
from kernrec_core.terminal import log

MANIFEST = "manifest.csv"


@dataclass(frozen=True)
class Entry:
    """One row of a manifest. It names a `file` or an `openml` data set. An empty `target` is the default."""

    name: str
    family: str
    collection: str
    file: Path | None
    openml: str
    target: str
    drop: tuple[str, ...]
    origin: str
    source: str
    sha256: str
    task: str = "classification"

    def has_changed(self) -> bool:
        """Whether the file differs from the one that the manifest describes."""
        if not (self.sha256 and self.file):
            return False
        with self.file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest() != self.sha256.lower()


class _NotOurs(InputError):
    """A manifest that lists something other than data sets with one target."""


def read_manifests(folder: Path, announce: bool = False) -> list[Entry]:
    """The rows of the folder's manifest; if it has none, of its subfolders' in alphabetical order.

    A step reads them several times, and sets `announce` once, to say which subfolders are skipped.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds {MANIFEST}.")
    if (folder / MANIFEST).exists():
        entries = _entries(folder / MANIFEST)
    else:
        entries, skipped = [], []
        for manifest in sorted(folder.glob(f"*/{MANIFEST}")):
            try:
                entries += _entries(manifest)
            except _NotOurs as reason:
                skipped.append(str(reason))
                if announce:
                    log.info("Skipping %s: its manifest names no targets or no files.", manifest.parent)
        if not entries:
            raise InputError(
                " ".join(skipped)
                or f"There is no {MANIFEST} in {folder} or its subfolders. Write one with the columns "
                "name, file and target, and a row for each data set."
            )
    seen: dict[str, Entry] = {}
    for entry in entries:
        if (first := seen.setdefault(entry.name, entry)) is not entry:
            where = " and ".join(dict.fromkeys((first.collection, entry.collection)))
            raise InputError(f"Two data sets in {where} are called {entry.name!r}. Give each its own `name`.")
    return entries


def _entries(manifest: Path) -> list[Entry]:
    try:
        with manifest.open(encoding="utf-8-sig", newline="") as lines:
            rows = csv.reader(lines)
            header = [column.strip().lower() for column in next(rows, [])]
            numbered = [(rows.line_num, row) for row in rows if any(cell.strip() for cell in row)]
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"Cannot read {manifest}: {error}. Save it as comma-separated UTF-8.") from error
    if "target" not in header or not {"file", "openml"}.intersection(header):
        raise _NotOurs(
            f"{manifest} needs the columns `target` and `file` (or `openml`), separated by commas. "
            f"Its first line has: {', '.join(header) or 'nothing'}."
        )
    if not numbered:
        raise InputError(f"{manifest} lists no data sets. Add a row for each.")
    for line, row in numbered:
        if any(row[len(header) :]):
            raise InputError(
                f"{manifest}, line {line}, has more cells than the first line. Put a cell with a comma in "
                "quotes, and separate the columns in `drop` with `;`."
            )
    cells = [(line, dict(zip(header, map(str.strip, row), strict=False))) for line, row in numbered]
    return [_entry(manifest, line, row) for line, row in cells]


def _entry(manifest: Path, line: int, row: dict[str, str]) -> Entry:
    file, openml = row.get("file", ""), row.get("openml", "")
    if bool(file) == bool(openml):
        raise InputError(f"{manifest}, line {line}: give either `file` or `openml`.")
    name = row.get("name") or (Path(file.removesuffix(".gz")).stem if file else f"openml-{openml}")
    published = "/".join(filter(None, (row.get("source_repo"), row.get("source_path"))))
    return Entry(
        name=name,
        family=row.get("family") or name,
        collection=row.get("collection") or manifest.parent.resolve().name,
        file=manifest.parent / file if file else None,
        openml=openml,
        target=row.get("target", ""),
        drop=tuple(filter(None, map(str.strip, row.get("drop", "").split(";")))),
        origin=row.get("origin", ""),
        source=row.get("source") or published or (f"openml:{openml}" if openml else ""),
        sha256=row.get("sha256", ""),
    )
