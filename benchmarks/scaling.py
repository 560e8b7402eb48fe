"""Building knowledge on several cores against one, from the start of the command to its end.

    python benchmarks/scaling.py DATA_DIR

DATA_DIR is a folder of data sets with a manifest, or a folder of such folders. Run it on a quiet machine.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from kernrec_plugins.building.loading import Loaded
from kernrec_plugins.building.manifest import MANIFEST, Entry, read_manifests
from kernrec_plugins.knowledge.base import FILE_NAME
from kernrec_plugins.knowledge.export import export


def sample(folder: Path, count: int, max_rows: int) -> list[Entry]:
    """Data sets of evenly spaced rank in size, so that small and large tasks mix as in a real build."""
    entries = [entry for entry in read_manifests(folder) if entry.file]
    rows = {name: known.rows for name, known in Loaded(entries).datasets.items()}
    fitting = sorted((e for e in entries if 0 < rows.get(e.name, 0) <= max_rows), key=lambda e: -rows[e.name])
    count = min(count, len(fitting))
    return [fitting[i * len(fitting) // count] for i in range(count)]


def build(entries: list[Entry], jobs: int, folder: Path) -> tuple[float, bytes]:
    """The seconds that the default `knowledge` step takes, and its export."""
    folder.mkdir()
    with (folder / MANIFEST).open("w", encoding="utf-8", newline="") as manifest:
        rows = [
            (e.name, e.file.absolute(), e.target, ";".join(e.drop), e.collection) for e in entries if e.file
        ]
        csv.writer(manifest).writerows([("name", "file", "target", "drop", "collection"), *rows])
    recipe = folder / "recipe.yaml"
    recipe.write_text(yaml.safe_dump({"data_dir": ".", "out": ".", "jobs": jobs, "steps": ["knowledge"]}))
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "kernrec_core", "run", recipe], check=True, stdout=subprocess.DEVNULL
    )
    seconds = time.perf_counter() - start
    export([folder / FILE_NAME], folder / "export.sqlite")
    return seconds, (folder / "export.sqlite").read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--sets", type=int, default=90, help="how many data sets to measure")
    parser.add_argument("--max-rows", type=int, default=1500, help="leave out larger data sets")
    given = parser.parse_args()
    entries = sample(given.data_dir, given.sets, given.max_rows)
    with tempfile.TemporaryDirectory() as scratch:
        build(entries[-2:], 1, Path(scratch, "compile"))
        alone, expected = build(entries, 1, Path(scratch, "alone"))
        together, found = build(entries, given.jobs, Path(scratch, "together"))
    print(f"| data sets | 1 job | {given.jobs} jobs | speed-up | same bytes |\n|---:|---:|---:|---:|---|")
    same = "yes" if found == expected else "NO"
    print(f"| {len(entries)} | {alone:.1f} s | {together:.1f} s | {alone / together:.2f}x | {same} |")


if __name__ == "__main__":
    main()
