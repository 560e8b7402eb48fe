"""Wall time, peak memory and test score of the whole `kernrec fit`, beside 500 LightGBM trees.

python benchmarks/large_tables.py [ROWS...] [--regression] [--interrupt]

The tables are synthetic, with 20 columns: clusters with 5% of the labels drawn at random, or Friedman's first
function with noise of deviation 1. Both use every core; LightGBM is handed an array, while the command's time
includes starting, reading, assessing and saving.
It needs `pip install lightgbm`, and Linux or macOS.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
from corpus import print_row
from lightgbm import LGBMClassifier, LGBMRegressor
from pyarrow.csv import write_csv
from sklearn.datasets import make_classification, make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import accuracy_score, root_mean_squared_error

from kernrec_core import AutoSVC, AutoSVR

TEST_ROWS, COLUMNS = 50_000, [f"x{number}" for number in range(20)]


# A child's peak memory starts from its parent's, so the command is started by a small process.
LAUNCHER = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))"""


def measured(command: list[str]) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak GiB."""
    start = time.perf_counter()
    cpu_seconds, peak = map(
        float, subprocess.check_output([sys.executable, "-c", LAUNCHER, *command]).split()
    )
    return time.perf_counter() - start, cpu_seconds, peak / (2**30 if sys.platform == "darwin" else 2**20)


def seconds_to_stop(command: list[str], after: float) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    time.sleep(after)
    process.send_signal(signal.SIGINT)
    start = time.perf_counter()
    if not process.wait():
        raise SystemExit(f"{command} ended before it was interrupted")
    return time.perf_counter() - start


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--interrupt", action="store_true", help="also time Ctrl-C on the last table")
    parser.add_argument("--regression", action="store_true")
    args = parser.parse_args()
    if args.regression:
        X, y = make_friedman1(1_000_000 + TEST_ROWS, 20, noise=1, random_state=0)
        ours, peer, trivial, score = AutoSVR, LGBMRegressor, DummyRegressor, root_mean_squared_error
    else:
        X, y = make_classification(
            1_000_000 + TEST_ROWS, 20, n_informative=10, n_clusters_per_class=6, flip_y=0.05, random_state=0
        )
        ours, peer, trivial, score = AutoSVC, LGBMClassifier, DummyClassifier, accuracy_score
    table, model, tests = folder / "table.csv", folder / "model.kernrec", slice(-TEST_ROWS, None)
    command = [sys.executable, "-m", "kernrec_core", "fit", str(table), "-o", str(model)]
    X = X.round(6, out=X)
    ours().fit(X[:2000], y[:2000])  # compile
    header = "rows", "seconds", "CPU seconds", "GiB", "file MB", "RMSE" if args.regression else "accuracy"
    print_row(*header, "LightGBM", "its seconds", "a constant", header=True)
    for rows in args.rows:
        write_csv(pa.table([*X[:rows].T, y[:rows]], names=[*COLUMNS, "label"]), table)
        seconds, cpu_seconds, memory = measured(command)
        own = score(
            y[tests], ours.load(model).predict(pd.DataFrame(X[tests], columns=COLUMNS)).astype(y.dtype)
        )
        start = time.perf_counter()
        trees = peer(n_estimators=500, verbose=-1).fit(X[:rows], y[:rows])
        their_seconds = time.perf_counter() - start
        print_row(
            f"{rows:,}",
            *(f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{memory:.2f}", f"{model.stat().st_size / 1e6:.0f}"),
            *(f"{own:.4f}", f"{score(y[tests], trees.predict(X[tests])):.4f}", f"{their_seconds:.1f}"),
            f"{score(y[tests], trivial().fit(X[:rows], y[:rows]).predict(X[tests])):.4f}",
        )
    if args.interrupt:
        waits = [seconds_to_stop(command, share * seconds) for share in (0.2, 0.6)]
        print(f"\nCtrl-C on {rows:,} rows: stopped within {max(waits):.2f} s")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's children would ignore it
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
