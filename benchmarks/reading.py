"""Time `read_table` against `pandas.read_csv` on clean files: `python benchmarks/reading.py`.

Each figure is the least CPU time, over all threads, of five runs taken in turns in one process.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from kernrec_core import read_table

BLOCK = 100_000


def numbers(rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(BLOCK, 10)).round(4)).add_prefix("x")
    return frame.assign(kind=rng.choice(["oak", "elm", "ash"], BLOCK))


def mixed(rng: np.random.Generator) -> pd.DataFrame:
    frame = numbers(rng)
    frame["x0"] = frame["x0"].mask(rng.random(BLOCK) < 0.05)
    frame["x1"] = rng.integers(0, 10_000, BLOCK)
    frame["x2"] = rng.choice(["north", "south, far", "east"], BLOCK)
    frame["x3"] = rng.choice([f"plot {k}" for k in range(200)], BLOCK)
    frame["x4"] = np.datetime64("2020-01-01") + rng.integers(0, 1500, BLOCK)
    return frame


def identified(rng: np.random.Generator) -> pd.DataFrame:
    return numbers(rng).assign(x0=[f"S{k:x}" for k in rng.integers(0, 2**60, BLOCK)])


CASES = {
    "10 numbers and a class": (numbers, {}),
    "numbers, missing values, quoted text, dates": (mixed, {}),
    "numbers and a text identifier": (identified, {}),
    "semicolons, decimal commas, CRLF": (numbers, {"sep": ";", "decimal": ","}),
}


def seconds(read: Callable[..., object], path: Path, **options: str) -> float:
    started = time.process_time()
    read(path, **options)
    return time.process_time() - started


def compare(name: str, rows: int, path: Path, **dialect: str) -> None:
    runs = [(seconds(pd.read_csv, path, **dialect), seconds(read_table, path)) for _ in range(5)]
    theirs, ours = np.min(runs, axis=0)
    print(f"| {name} | {rows:,} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.1f} |")


def main() -> None:
    print("| file | rows | `read_csv` (s) | `read_table` (s) | ratio |\n|---|--:|--:|--:|--:|")
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (make, dialect) in CASES.items():
            path.unlink(missing_ok=True)
            end = "\r\n" if dialect else "\n"
            for block in range(1, 11):
                make(rng).to_csv(
                    path, mode="a", header=block == 1, index=False, lineterminator=end, **dialect
                )
                if block in (1, 10):
                    compare(name, block * BLOCK, path, **dialect)
        for rows, columns in ((10_000, 200), (1_000, 2_000)):
            frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("x")
            frame.assign(kind=np.arange(rows) % 2).to_csv(path, index=False)
            compare(f"{columns:,} numbers and a class", rows, path)


if __name__ == "__main__":
    main()
