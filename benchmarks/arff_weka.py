"""Compare every cell of ARFF files with Weka's reading: `python benchmarks/arff_weka.py FOLDER`.

Debian's Weka writes each file again as dense rows, to six decimals, and the csv module reads those.
"""

import csv
import gzip
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from kernrec_plugins.tables.table import read_frame

JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", "/usr/share/java/weka.jar"]
TO_DENSE = "weka.filters.unsupervised.instance.SparseToNonSparse"


def weka_columns(path: Path) -> list[tuple[str, ...]]:
    """Each column's cells; nothing if Weka refuses the file."""
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "plain.arff"
        plain.write_bytes(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        done = subprocess.run([*JAVA, TO_DENSE, "-i", plain], capture_output=True)
    rows = csv.reader(
        io.StringIO(done.stdout.decode().partition("\n@data\n")[2]), quotechar="'", escapechar="\\"
    )
    return list(zip(*filter(None, rows), strict=True))


def agrees(path: Path, theirs: list[tuple[str, ...]]) -> bool:
    frame = read_frame(path)
    if frame.shape != (len(theirs[0]), len(theirs)):
        return False
    for (_, ours), cells in zip(frame.items(), theirs, strict=True):
        if ours.dtype.kind == "f":
            numbers = [np.nan if cell == "?" else float(cell) for cell in cells]
            if not np.allclose(ours, numbers, rtol=1e-9, atol=1e-6, equal_nan=True):
                return False
        elif ours.astype(object).fillna("?").tolist() != list(cells):
            return False
    return True


def main(folder: str) -> None:
    found: dict[str, list[str]] = {"same": [], "different": [], "refused by Weka": []}
    for path in sorted(Path(folder).rglob("*.arff*")):
        theirs = weka_columns(path)
        verdict = "refused by Weka" if not theirs else "same" if agrees(path, theirs) else "different"
        found[verdict].append(path.name)
    print("| reading | files | which |\n|---|--:|---|")
    for verdict, names in found.items():
        print(f"| {verdict} | {len(names)} | {'' if verdict == 'same' else ', '.join(names)} |")


if __name__ == "__main__":
    main(sys.argv[1])
