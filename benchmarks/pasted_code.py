"""What the pasted scikit-learn pipeline scores in cross-validation, beside what `evaluate` reported.

    python benchmarks/pasted_code.py DATA_DIR NAME... [--task regression] [--repeats 3]

The pipeline gets scikit-learn's own folds, and learns its encoding inside each. Scores are AUC, or RMSE.
"""

import argparse
from pathlib import Path

import numpy as np
from corpus import entries, print_row
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits

from kernrec_core import read_table
from kernrec_core.recipes.runner import run_recipe


def weighted_auc(model, X, y):
    """One against the rest from decision values, weighted by class size."""
    scores = model.decision_function(X)
    if scores.ndim == 1:
        return roc_auc_score(y, scores)
    return sum(
        np.mean(y == label) * roc_auc_score(y == label, own)
        for label, own in zip(model.classes_, scores.T, strict=True)
        if label in y
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--task", default="classification")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    print_row("data set", "kernel", "evaluate", "pasted", header=True)
    for entry in map(entries(args.folder).__getitem__, args.names):
        options = {"target": entry.target, "drop": entry.drop, "guess": False, "task": args.task}
        step = {"evaluate": {"code": "sklearn", "repeats": args.repeats}}
        found = run_recipe({"data": {"path": str(entry.path), **options}, "jobs": 1, "steps": [step]})[0].json
        exec(found["code"], script := {})
        table, kernel = read_table(entry.path, **options), found["applicable"][0]
        task = script["model"], table.X, table.y
        folds = {"n_splits": 10, "n_repeats": args.repeats, "random_state": 0}
        if args.task == "regression":
            scores = cross_val_score(*task, cv=RepeatedKFold(**folds), scoring="neg_mean_squared_error")
            reported, pasted = found["kernels"][kernel]["rmse"], np.sqrt(-scores.mean())
        else:
            scores = cross_val_score(*task, cv=RepeatedStratifiedKFold(**folds), scoring=weighted_auc)
            reported, pasted = found["kernels"][kernel]["auc"], scores.mean()
        print_row(entry.name, kernel, f"{reported:.4g}", f"{pasted:.4g}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
