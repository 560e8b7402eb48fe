"""A folder of multi-label benchmarks, each split into a training file and a test file."""

import csv
import hashlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.errors import InputError
from kernrec_plugins.multilabel.rows import TrainTest, split_of
from kernrec_plugins.tables import read_table, read_test

_COLUMNS = ("name", "split", "file")


@dataclass(frozen=True)
class Benchmark:
    """Without `xml`, the training file itself must show which columns are labels."""

    name: str
    train: Path
    test: Path
    xml: Path | None
    drop: tuple[str, ...]

    def key(self) -> dict[str, Any]:
        """What its results depend on."""
        files = filter(None, (self.train, self.test, self.xml))
        return {"files": [hashlib.sha256(file.read_bytes()).hexdigest() for file in files], "drop": self.drop}

    def read(self) -> tuple[TrainTest, np.ndarray]:
        """Its split, and the labels of the test rows."""
        table = read_table(self.train, labels=self.xml or "auto", drop=self.drop, guess=False)
        X_test, Y_test = read_test(self.test, table, guess=False)
        if Y_test is None:
            raise InputError(f"{self.test} has no labels. Add them, or take {self.name} out of the manifest.")
        return split_of(table, X_test), Y_test


def read_manifest(folder: Path) -> list[Benchmark]:
    """The benchmarks that the folder's `manifest.csv` lists, or else its subfolder `multilabel`'s."""
    places = [place for place in (folder / "multilabel", folder) if (place / "manifest.csv").is_file()]
    if not places:
        raise InputError(f"There is no manifest.csv in {folder}. `kernrec fetch multilabel DIR` writes one.")
    manifest = places[-1] / "manifest.csv"
    try:
        with manifest.open(encoding="utf-8-sig", newline="") as lines:
            rows = list(csv.DictReader(lines, restval=""))
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"Cannot read {manifest}: {error}. Save it as comma-separated UTF-8.") from error
    if not rows or not rows[0].keys() >= set(_COLUMNS):
        raise InputError(f"{manifest} needs the columns {', '.join(_COLUMNS)}, and a row for each file.")
    by_name = defaultdict(list)
    for row in rows:
        by_name[row["name"]].append(row)
    return [_benchmark(manifest, name, its_rows) for name, its_rows in by_name.items()]


def _benchmark(manifest: Path, name: str, rows: list[dict[str, str]]) -> Benchmark:
    rows = sorted(rows, key=lambda row: row["split"])
    if [row["split"] for row in rows] != ["test", "train"]:
        raise InputError(f"{manifest} must give {name!r} one row whose split is `train`, and one `test`.")
    test, train = (manifest.parent / row["file"] for row in rows)
    xml = manifest.parent / rows[1]["xml"] if rows[1].get("xml") else None
    for file in filter(None, (train, test, xml)):
        if not file.is_file():
            raise InputError(f"{manifest} lists {file.name}, which is not there. Fetch it, or remove {name}.")
    return Benchmark(name, train, test, xml, tuple(filter(None, rows[1].get("drop", "").split(";"))))
