"""Whether AutoSVC's probabilities mean what they say: on classes far apart, and on real tables.

python benchmarks/probabilities.py DATA_DIR [--out FILE] [--against FILE]

The real tables are those that autosvc.py judges on. To compare two versions of kernrec, run this with
each, and give the one's --out to the other as --against.
"""

import argparse
import json
import logging
import time
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from corpus import entries, geometric_mean, print_row
from sklearn.datasets import make_blobs
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from kernrec_core import AutoSVC
from kernrec_core.data.dataset import stratified_sample
from kernrec_core.knowledge import Knowledge

MEASURES = ("AUC", "accuracy", "log loss", "top probability", "seconds")


def measure(X: Any, y: np.ndarray, knowledge: Any = None) -> list[float]:
    """The means of `MEASURES` over three folds. Log loss leaves out classes that training lacked."""
    results = []
    for _, test in StratifiedKFold(3, shuffle=True, random_state=1).split(y, y):
        held = np.isin(np.arange(len(y)), test)
        start = time.process_time()
        model = AutoSVC(knowledge=knowledge).fit(X[~held], y[~held])
        seconds = time.process_time() - start
        p, members = model.predict_proba(X[held]), y[held, None] == model.classes_
        usable = members.any(axis=0) & ~members.all(axis=0)
        auc = roc_auc_score(members[:, usable], p[:, usable], average="weighted") if usable.any() else 0.5
        accuracy = np.mean(model.classes_[p.argmax(axis=1)] == y[held])
        results.append([auc, accuracy, -np.log(p[members]).mean(), p.max(axis=1).mean(), seconds])
    return np.mean(results, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--against", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print_row("classes of 12 rows", *MEASURES[:-1], header=True)
    for classes in (12, 40, 70):
        blobs = make_blobs(12 * classes, 10, centers=classes, random_state=1)
        print_row(classes, *(f"{value:.3f}" for value in measure(*blobs)[:-1]))

    results, whole = {}, Knowledge.of(None)
    for entry in (e for e in entries(args.data_dir).values() if zlib.crc32(e.family.encode()) % 2):
        X, labels = entry.read()
        y = np.unique(labels, return_inverse=True)[1]
        rows = stratified_sample(y, 1500, seed=1)
        results[entry.name] = measure(X.iloc[rows], y[rows], whole.without_families([entry.family]))
    if args.out:
        args.out.write_text(json.dumps(results))
    print()
    print_row(f"{len(results)} real tables", *MEASURES, header=True)
    versions = {"this": results} | ({"other": json.loads(args.against.read_text())} if args.against else {})
    for version, by_name in versions.items():
        *scores, seconds = np.array([by_name[name] for name in results]).T
        print_row(version, *(f"{score.mean():.4f}" for score in scores), f"{geometric_mean(seconds):.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
