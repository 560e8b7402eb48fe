"""Exported models beside kernrec's own predictions and CatBoost's: agreement, time and memory.

python benchmarks/onnx_export.py DIR... [--tables NAME...] [--every N] [--rows N] [--models DIR] [--catboost]

Each table gives up to --rows rows to a fit, and its answers are compared on those and on up to 2,000 others.
The difference is in probability, or in deviations of the target. Times are CPU milliseconds on one thread.
The memory is the peak of a process that predicts 10,000 rows at once. A folder with "regression" in its
name holds numeric targets. --catboost needs `pip install catboost`.
"""

import argparse
import logging
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from corpus import Entry, entries, print_row
from threadpoolctl import threadpool_limits

from kernrec_core import AutoSVC, AutoSVR, InputError, read_table

BATCH, REQUESTS, ROUNDS = 10_000, 30, 7
TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64}
# Linux carries ru_maxrss over from the parent process, but not VmHWM.
SERVER = """
import pickle, re, sys, time, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session, feed = onnxruntime.InferenceSession(sys.argv[1], options), pickle.load(sys.stdin.buffer)
start = time.process_time()
session.run(None, feed)
print(1000 * (time.process_time() - start))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def feed_of(session: Any, X: Any) -> dict[str, np.ndarray]:
    feed = {}
    for each, (_, column) in zip(session.get_inputs(), X.items(), strict=True):
        if each.type == "tensor(string)":
            feed[each.name] = column.astype(object).fillna("").astype(str).to_numpy(object)[:, None]
        else:
            numbers = column if column.dtype.kind in "iuf" else np.full(len(X), np.nan)
            feed[each.name] = np.asarray(numbers, TYPES[each.type])[:, None]
    return feed


def each_takes(predict: Callable[[Any], Any], requests: list[Any]) -> float:
    """The best of several rounds, since other work on the machine slows even CPU time."""
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for request in requests:
            predict(request)
        times.append(time.process_time() - start)
    return 1000 * min(times) / len(requests)


def catboost_times(X: Any, y: np.ndarray, is_number: bool) -> list[float]:
    """At its defaults, for one row as a list, and for a frame."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    texts = [name for name in X if X[name].dtype.kind not in "iuf"]
    X = X.assign(**{name: X[name].astype(object).fillna("").astype(str) for name in texts})
    kind = CatBoostRegressor if is_number else CatBoostClassifier
    model = kind(cat_features=texts, thread_count=1, verbose=0, allow_writing_files=False).fit(X, y)
    method = model.predict if is_number else model.predict_proba
    requests = [[row] for row in X[:REQUESTS].to_numpy(object).tolist()], [X.iloc[np.arange(BATCH) % len(X)]]
    return [each_takes(lambda rows: method(rows, thread_count=1), some) for some in requests]


def measure(entry: Entry, is_number: bool, given: argparse.Namespace) -> list[float]:
    task, kind = ("regression", AutoSVR) if is_number else ("classification", AutoSVC)
    table = read_table(entry.path, target=entry.target, drop=entry.drop, guess=False, task=task)
    order = np.random.default_rng(0).permutation(len(table.y))
    train = order[: min(given.rows, len(order) * 4 // 5)]
    X, saved = table.X.iloc[order[: len(train) + 2000]], given.models / f"{task}-{entry.name}-{len(train)}"
    if not saved.exists():
        kind().fit(table.X.iloc[train], table.y[train]).save(saved)
    model, options = kind.load(saved), onnxruntime.SessionOptions()
    model.to_onnx(path := f"{saved}.onnx", double=given.double)
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    predict, feed = model.predict if is_number else model.predict_proba, feed_of(session, X)
    difference = np.abs(session.run(None, feed)[-1] - predict(X)).max() / (table.y.std() if is_number else 1)
    rows = [{name: x[k : k + 1] for name, x in feed.items()} for k in range(min(len(X), REQUESTS))]
    batch = pickle.dumps({name: x[np.arange(BATCH) % len(X)] for name, x in feed.items()})
    served = subprocess.run(
        [sys.executable, "-c", SERVER, path], input=batch, capture_output=True, check=True
    )
    batch_time, kilobytes = map(float, served.stdout.split())
    return [
        len(train),
        X.shape[1],
        sum(x.dtype == np.float64 for x in feed.values()),
        difference,
        each_takes(lambda row: session.run(None, row), rows),
        batch_time,
        kilobytes / 1024,
        each_takes(predict, [[row] for row in X[:REQUESTS].to_dict("records")]),
        *(catboost_times(table.X.iloc[train], table.y[train], is_number) if given.catboost else []),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--rows", type=int, default=1500)
    parser.add_argument("--models", type=Path, help="keep the fitted models here, and use them again")
    parser.add_argument("--double", action="store_true")
    parser.add_argument("--catboost", action="store_true")
    given, results = parser.parse_args(), []
    logging.disable(logging.WARNING)
    heads = ["table", "rows", "columns", "of which float64", "difference", "one row", "10,000 rows", "MiB"]
    heads += ["one dict in Python", *["CatBoost, one row", "CatBoost, 10,000 rows"] * given.catboost]
    print_row(*heads, header=True)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        given.models = given.models or Path(scratch)
        for folder in given.folders:
            chosen = [
                entry for entry in entries(folder).values() if entry.name in (given.tables or [entry.name])
            ]
            for entry in chosen[:: given.every]:
                try:
                    results.append(measure(entry, "regression" in folder.name, given))
                    print_row(entry.name, *(f"{x:.0f}" if x >= 100 else f"{x:.2g}" for x in results[-1]))
                except InputError as error:
                    print_row(entry.name, error)
    for name, summary in ("median", np.median), ("most", np.max):
        print_row(name, *(f"{x:.0f}" if x >= 100 else f"{x:.2g}" for x in summary(results, axis=0)))


if __name__ == "__main__":
    main()
