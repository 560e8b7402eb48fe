"""Which files make up a collection, where they are published, and the manifest that describes them."""

import csv
import io
from collections.abc import Collection
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from kernrec_core.errors import InputError
from kernrec_core.files import replacing
from kernrec_plugins.building import MANIFEST

ORIGIN = "https://raw.githubusercontent.com"

Row = dict[str, str]


class Download(NamedTuple):
    """A published file. It is kept byte for byte, so that its checksum can be tested again."""

    name: str
    address: str  # what follows the origin
    sha256: str
    size: int


@dataclass(frozen=True)
class Catalogue:
    """A collection's downloads, the manifest's rows for them, and the data sets that have no download."""

    downloads: list[Download]
    rows: list[Row]
    unavailable: list[str]

    @classmethod
    def of(cls, collection: str) -> "Catalogue":
        downloads = {r["file"]: _download(r) for r in _shipped("downloads.csv") if r["folder"] == collection}
        listed = _shipped(f"{collection}-manifest.csv")
        rows = [
            row | {"file": download.name, "sha256": download.sha256}
            for row in listed
            if (download := downloads.get(row["file"]))
        ]
        unavailable = [row["name"] for row in listed if row["file"] not in downloads]
        return cls(list(downloads.values()), rows, unavailable)

    def require_own(self, folder: Path) -> None:
        """Refuse a folder in which downloading would replace somebody's own files."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Name a folder.")
        if (manifest := folder / MANIFEST).exists():
            lines = manifest.read_text("utf-8", errors="replace").splitlines()
            taken = [] if set(lines) <= set(_text(self.rows[0], self.rows).splitlines()) else [manifest]
        else:
            taken = [path for download in self.downloads if (path := folder / download.name).exists()]
        if taken:
            raise InputError(
                f"{taken[0]} is not as `fetch` wrote it, and would be replaced. Name another folder."
            )

    def write_manifest(self, folder: Path, present: Collection[str]) -> list[str]:
        """List the data sets that have all their files among `present`, and return their names."""
        needed = ((row["name"], row[key]) for row in self.rows for key in ("file", "xml") if key in row)
        partial = {name for name, file in needed if file not in present}
        rows = [row for row in self.rows if row["name"] not in partial]
        with replacing(folder / MANIFEST) as scratch:
            scratch.write_text(_text(self.rows[0], rows), encoding="utf-8", newline="")
        return list(dict.fromkeys(row["name"] for row in rows))


def _download(row: Row) -> Download:
    name = row["file"].removesuffix(".gz") + (".xz" if row["url"].endswith(".xz") else "")
    return Download(name, row["url"].removeprefix(ORIGIN), row["sha256"], int(row["bytes"]))


def _shipped(name: str) -> list[Row]:
    return list(csv.DictReader(io.StringIO(files(__package__).joinpath(name).read_text("utf-8"))))


def _text(columns: Collection[str], rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
