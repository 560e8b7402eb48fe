"""Column importance among 2,000 columns, and how far the seed moves a small table's claimed score.

python benchmarks/wide_tables.py [--seeds N] [--table FILE --target COL]

Five of the columns decide the target of 150 rows. With a table, it is assessed under each seed instead: on
one draw of the folds, and with the repeats that `kernrec fit` chooses.
"""

import argparse
import logging
import time

import numpy as np
import pandas as pd
from corpus import print_row

from kernrec_core import read_table
from kernrec_plugins.auto import FitSettings
from kernrec_plugins.fit.assessed import fit_assessed


def true_columns_found(seeds: int) -> None:
    print_row("task", "seed", "true columns in the first ten", "fit, s", "importance, s", header=True)
    for task in ("classification", "regression"):
        for seed in range(seeds):
            random = np.random.default_rng(seed)
            X = pd.DataFrame(random.normal(size=(150, 2000))).add_prefix("g")
            true = random.choice(X.columns, 5, replace=False)
            y = X[true].sum(axis=1).to_numpy() + random.normal(0, 0.5, 150)
            start = time.process_time()
            result = fit_assessed(X, y if task == "regression" else y > 0, FitSettings(task=task), repeats=1)
            fitted = time.process_time()
            found = result.importance(seed)
            seconds = f"{fitted - start:.1f}", f"{time.process_time() - fitted:.1f}"
            print_row(task, seed, len(set(true) & set(found.names[:10] if found else ())), *seconds)


def spread_by_seed(path: str, target: str | None, seeds: int) -> None:
    table = read_table(path, target, task="auto")
    print_row("repeats", "lowest", "highest", "standard deviation", header=True)
    for repeats in (1, None):
        settings = (FitSettings(task=table.task, seed=seed) for seed in range(seeds))
        results = [fit_assessed(table.X, table.y, each, repeats=repeats).assessment for each in settings]
        scores = np.array([result.headline.value for result in results if result and result.headline])
        figures = (f"{figure:.3f}" for figure in (scores.min(), scores.max(), scores.std(ddof=1)))
        print_row(repeats or "default", *figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--table")
    parser.add_argument("--target")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    spread_by_seed(args.table, args.target, args.seeds) if args.table else true_columns_found(args.seeds)
