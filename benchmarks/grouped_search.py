"""AutoSVC against a grouped grid search, on subjects that neither has seen.

python benchmarks/grouped_search.py GROUPED_DIR [--rows N] [--out DIR]

The folder's manifest names each table's subject column under `group`. Each of three outer folds trains on at
most N rows of whole subjects, and tests on all subjects of the fold. The grid's results are kept in DIR.
"""

import argparse
import csv
import json
import logging
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from autosvc_methods import auc_of, encoded, svc_grid
from corpus import geometric_mean, print_row
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from kernrec_core import AutoSVC, read_table


def tables(folder: Path) -> Iterator[tuple[str, Any, np.ndarray, np.ndarray]]:
    """Each table's name, X, y and groups. One with a rare class among several also comes as two classes."""
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines):
            drop = [column for column in row["drop"].split(";") if column]
            table = read_table(folder / row["file"], target=row["target"], drop=drop, guess=False)
            X, groups = table.X.drop(columns=row["group"]), table.X[row["group"]].factorize()[0]
            y = np.unique(table.y, return_inverse=True)[1]
            yield row["name"], X, y, groups
            if len(counts := np.bincount(y)) > 2 and counts.min() < len(y) / 10:
                yield f"{row['name']}, rarest class", X, (y == counts.argmin()).astype(int), groups


def outer_splits(
    y: np.ndarray, groups: np.ndarray, most_rows: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    random = np.random.default_rng(1)
    shuffled = random.permutation(groups.max() + 1)[groups]
    for train, test in StratifiedGroupKFold(3).split(y, y, shuffled):
        turn = random.permutation(groups.max() + 1)[groups[train]]
        yield (train if len(train) <= most_rows else train[turn < np.sort(turn)[most_rows]]), test


def grid_search(X: Any, y: np.ndarray, groups: np.ndarray) -> Any:
    encode, Z = encoded(X)
    search = svc_grid(1 / Z.var(axis=0).sum(), scoring=auc_of, cv=StratifiedGroupKFold(5))
    return make_pipeline(encode, search.fit(Z, y, groups=groups).best_estimator_)


METHODS = {
    "grid search": grid_search,
    "AutoSVC, no groups": lambda X, y, groups: AutoSVC().fit(X, y),
    "AutoSVC": lambda X, y, groups: AutoSVC().fit(X, y, groups=groups),
}


def measure(method: str, X: Any, y: np.ndarray, groups: np.ndarray, most_rows: int) -> list[float]:
    """Mean test AUC and CPU seconds."""
    results = []
    for train, test in outer_splits(y, groups, most_rows):
        start = time.process_time()
        model = METHODS[method](X.iloc[train], y[train], groups[train])
        seconds = time.process_time() - start
        results.append([auc_of(model, X.iloc[test], y[test]), seconds])
    return np.mean(results, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("grouped_dir", type=Path)
    parser.add_argument("--rows", type=int, default=1300)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "grouped_search")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    args.out.mkdir(parents=True, exist_ok=True)
    print_row("table", *METHODS, "speed-up", header=True)
    aucs, speed_ups = [], []
    for name, *table in tables(args.grouped_dir):
        if not (kept := args.out / f"{name}-{args.rows}.json").exists():
            kept.write_text(json.dumps(measure("grid search", *table, args.rows)))
        results = [json.loads(kept.read_text()), *(measure(m, *table, args.rows) for m in list(METHODS)[1:])]
        aucs.append([auc for auc, _ in results])
        speed_ups.append(results[0][1] / results[-1][1])
        print_row(name, *(f"{auc:.3f}" for auc in aucs[-1]), f"{speed_ups[-1]:.0f}x")
    print_row("mean", *(f"{auc:.3f}" for auc in np.mean(aucs, axis=0)), f"{geometric_mean(speed_ups):.0f}x")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
