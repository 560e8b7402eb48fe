"""What the SVM benchmarks share: real data sets from folders with manifests, and Markdown tables."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core import read_table


@dataclass(frozen=True)
class Entry:
    name: str
    family: str
    path: Path
    target: str
    drop: list[str]

    def read(self) -> tuple[Any, np.ndarray]:
        table = read_table(self.path, target=self.target, drop=self.drop, guess=False)
        return table.X, table.y


def entries(folder: Path) -> dict[str, Entry]:
    """The data sets of the manifests in and directly below `folder`, by name."""
    found = {}
    for manifest in sorted([*folder.glob("manifest.csv"), *folder.glob("*/manifest.csv")]):
        with manifest.open(encoding="utf-8", newline="") as lines:
            for row in (row for row in csv.DictReader(lines) if "target" in row):
                drop = [column for column in row["drop"].split(";") if column]
                path = manifest.parent / row["file"]
                found[row["name"]] = Entry(
                    row["name"], row.get("family", row["name"]), path, row["target"], drop
                )
    return found


def print_row(*cells: object, header: bool = False) -> None:
    print("| " + " | ".join(map(str, cells)) + " |" + ("\n" + "|---" * len(cells) + "|" if header else ""))


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))
