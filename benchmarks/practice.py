"""Tables with a time or with text, as users bring them.

python benchmarks/practice.py time DIR   the claimed score beside that of later rows, with and without --time
python benchmarks/practice.py text DIR   `kernrec fit` beside a script with TF-IDF and LinearSVC

DIR has a manifest with the columns `task`, `time` and `text`. A model is fitted on the earliest 70% of the
rows, or a random 70%, and tested on the others. For the speed on 20,000 short texts, sentences are drawn
from the words of the first table's text. Times are CPU seconds of whole processes, on one thread.
"""

import argparse
import csv
import json
import logging
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from corpus import print_row

from kernrec_core import read_table

SCRIPT = """
import sys, pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
(train, test), (text, target) = map(pd.read_csv, sys.argv[1:3]), sys.argv[3:]
model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC())
model.fit(train[text].fillna(""), train[target])
print(roc_auc_score(test[target], model.decision_function(test[text].fillna(""))))
"""


def run(*arguments: Any) -> tuple[Any, float]:
    """What a Python process prints as JSON, and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True).stdout
    return json.loads(printed), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def fitted_and_tested(
    frame: pd.DataFrame, is_trained: np.ndarray, folder: Path, *flags: str
) -> tuple[Any, ...]:
    """The JSON of `fit`, that of `predict`, and the seconds of `fit`."""
    frame[is_trained].to_csv(train := folder / "train.csv", index=False)
    frame[~is_trained].to_csv(test := folder / "test.csv", index=False)
    fit, seconds = run("-m", "kernrec_core", "fit", train, "-o", folder / "m", "--jobs", 1, "--json", *flags)
    return fit, run("-m", "kernrec_core", "predict", folder / "m", test, "--json")[0], seconds


def by_time(entries: list[dict[str, Any]], folder: Path) -> None:
    print_row("table", "score", "--time", "claimed", "later rows", "a constant", "warned", header=True)
    for entry in (entry for entry in entries if entry["time"]):
        times = read_table(entry["path"], entry["target"], task=entry["task"], time=entry["time"]).times
        assert times is not None
        is_early, key = (
            times < np.sort(times)[int(0.7 * len(times))],
            "rmse" if entry["task"] == "regression" else "auc",
        )
        for more in ([], ["--time", entry["time"]]):
            fit, later, _ = fitted_and_tested(
                entry["frame"], is_early, folder, "--target", entry["target"], *more
            )
            scores = (f"{found['assessment'][key]:.3f}" for found in (fit, later))
            constant, warned = (
                later["assessment"].get("baseline_rmse", 0.5),
                "--time" in " ".join(fit["warnings"]),
            )
            print_row(entry["name"], key.upper(), "yes" if more else "no", *scores, f"{constant:.3f}", warned)


def by_text(entries: list[dict[str, Any]], folder: Path) -> None:
    cases = [
        (e["name"], e["frame"], e["text"], e["target"])
        for e in entries
        if e["text"] and e["task"] != "regression"
    ]
    random, (_, frame, text, target) = np.random.default_rng(0), cases[0]
    rows = random.integers(len(frame), size=28_572)
    short = [" ".join(random.choice(review.split(), 15)) for review in frame[text].iloc[rows]]
    cases.append(
        ("20,000 made up", pd.DataFrame({text: short, target: frame[target].to_numpy()[rows]}), text, target)
    )
    print_row("table", "AUC", "the script's", "seconds", "the script's", header=True)
    for name, frame, text, target in cases:
        is_trained = random.permutation(len(frame)) < 0.7 * len(frame)
        _, tested, seconds = fitted_and_tested(frame[[text, target]], is_trained, folder)
        auc, theirs = run("-c", SCRIPT, folder / "train.csv", folder / "test.csv", text, target)
        print_row(name, f"{tested['assessment']['auc']:.4f}", f"{auc:.4f}", f"{seconds:.1f}", f"{theirs:.1f}")


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["time", "text"])
    parser.add_argument("data_dir", type=Path)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    with (args.data_dir / "manifest.csv").open(encoding="utf-8", newline="") as lines:
        entries: list[dict[str, Any]] = list(csv.DictReader(lines))
    for entry in entries:
        entry["path"] = args.data_dir / entry["file"]
        entry["frame"] = pd.read_csv(entry["path"], dtype=str).drop(columns=entry["drop"].split(";"))
    (by_time if args.part == "time" else by_text)(entries, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
