"""Whole `kernrec` commands in fresh processes, against importing scikit-learn or, for `predict`, pandas.

    python benchmarks/startup.py [--runs 5] [--only predict]

The commands take turns. A first round, which is not timed, fills the cache of compiled code.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from corpus import print_row
from sklearn.datasets import make_classification

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def write_table(folder, columns):
    X, y = make_classification(1000, columns, n_informative=8, n_classes=3, random_state=0)
    path = folder / f"{columns}.csv"
    pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y).to_csv(path, index=False)
    return path


def seconds(arguments):
    """CPU time and elapsed time."""
    cpu, start = sum(os.times()[2:4]), time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=ONE_THREAD)
    return sum(os.times()[2:4]) - cpu, time.perf_counter() - start


def kernrec(*arguments):
    return ["-m", "kernrec_core", *arguments]


def others(folder):
    commands = {"`import sklearn.svm`": ["-c", "import sklearn.svm"], "`kernrec --help`": kernrec("--help")}
    for columns in (20, 100):
        commands[f"`kernrec recommend`, 1,000 x {columns}"] = kernrec(
            "recommend", write_table(folder, columns)
        )
    return commands


def predict(folder):
    table, model, new = write_table(folder, 20), folder / "model.kernrec", folder / "new.csv"
    seconds(kernrec("fit", table, "-o", model, "--no-assess"))
    pd.read_csv(table).drop(columns="label").to_csv(new, index=False)
    return {
        "`import pandas`": ["-c", "import pandas"],
        "`kernrec predict`, 1,000 x 20": kernrec("predict", model, new),
        "the same, with labels to assess": kernrec("predict", model, table),
    }


def compare(commands, runs):
    """The first command is the one to compare with."""
    rounds = [[seconds(arguments) for arguments in commands.values()] for _ in range(runs + 1)][1:]
    medians = [[*map(statistics.median, zip(*times, strict=True))] for times in zip(*rounds, strict=True)]
    for name, (cpu, elapsed) in zip(commands, medians, strict=True):
        ratios = cpu / medians[0][0], elapsed / medians[0][1]
        print_row(name, f"{cpu:.2f}", f"{ratios[0]:.2f}", f"{elapsed:.2f}", f"{ratios[1]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=["predict"])
    options = parser.parse_args()
    print_row("command", "CPU (s)", "ratio", "elapsed (s)", "ratio", header=True)
    with tempfile.TemporaryDirectory() as scratch:
        for commands in [predict] if options.only else [others, predict]:
            compare(commands(Path(scratch)), options.runs)
