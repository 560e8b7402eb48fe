"""The whole `kernrec fit` in a fresh process, with and without its assessment, against a grid-search script.

    python benchmarks/fit_command.py [DATA_DIR NAME...] [--rows 1500] [--runs 3] [--no-grid]

The script reads the same file, and tunes `SVC` over 25 points in 5 folds. The commands take turns, after an
untimed `kernrec fit` that fills the cache of compiled code. With no names, the table is a made-up one.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import entries, print_row
from sklearn.datasets import make_classification

GRID_SEARCH = """
import sys, pickle, numpy as np, pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC
table = pd.read_csv(sys.argv[1])
y, X = table.pop("label"), pd.get_dummies(table, dtype=float)
X = scale(X.fillna(X.mean()))
grid = {"C": [0.1, 1, 10, 100, 1000], "gamma": np.array([1 / 16, 1 / 4, 1, 4, 16]) / X.var(axis=0).sum()}
pickle.dump(GridSearchCV(SVC(), grid).fit(X, y), open(sys.argv[2], "wb"))
"""


def seconds(arguments: list) -> tuple[float, float]:
    """Elapsed time and CPU time."""
    cpu, start = sum(os.times()[2:4]), time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start, sum(os.times()[2:4]) - cpu


def main(args: argparse.Namespace, folder: Path) -> None:
    tables = {name: entries(args.data_dir)[name].read() for name in args.names}
    tables = tables or {
        "made up": make_classification(args.rows, n_informative=8, flip_y=0.05, random_state=0)
    }
    path, model = folder / "table.csv", folder / "model"
    fit = ["-m", "kernrec_core", "fit", path, "-o", model]
    commands = [fit, [*fit, "--no-assess"], *([] if args.no_grid else [["-c", GRID_SEARCH, path, model]])]
    print_row("table", "rows", "clock", "`fit` (s)", "over `--no-assess`", "script over `fit`", header=True)
    for name, (X, y) in tables.items():
        frame = pd.DataFrame(X).add_prefix("x_").assign(label=y)
        frame.sample(rows := min(args.rows, len(frame)), random_state=0).to_csv(path, index=False)
        seconds(fit)
        medians = np.median([[seconds(command) for command in commands] for _ in range(args.runs)], axis=0)
        for clock, (whole, bare, *grid) in zip(("elapsed", "CPU"), medians.T, strict=True):
            speed_up = f"{grid[0] / whole:.1f}x" if grid else ""
            print_row(name, f"{rows:,}", clock, f"{whole:.1f}", f"{whole / bare:.2f}x", speed_up)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_dir", type=Path, nargs="?")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rows", type=int, default=1500)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-grid", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
