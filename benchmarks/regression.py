"""AutoSVR beside CatBoost, LightGBM and a grid search over an RBF SVR, on real tables of every size.

python benchmarks/regression.py DIR [--part design|judged] [--methods NAME...] [--each] [--report-only]

A third of the families, by a hash of their names, played no part in AutoSVR's design: they are "judged".
A table of up to 1,500 rows is tested in three folds. A larger one has one split, with a fifth of its rows
for testing. Times are CPU seconds on one thread. Results are kept in --out, and are not measured again.
It needs `pip install lightgbm catboost`.
"""

import argparse
import json
import logging
import time
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from autosvc_methods import CS, GAMMAS, encoded
from corpus import entries, geometric_mean, print_row
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from kernrec_core import AutoSVR, read_table
from kernrec_core.data.columns import Columns
from kernrec_core.files import replacing

SMALL_ROWS, LEVEL = 1500, 0.9
OURS = "kernrec"

Predict = Callable[[Any], np.ndarray]


def catboost(X: Any, y: np.ndarray) -> Predict:
    from catboost import CatBoostRegressor

    columns, values = Columns.learn(X)
    categorical = np.flatnonzero(columns.levels).tolist()

    def framed(rows: np.ndarray) -> pd.DataFrame:
        return (
            pd.DataFrame(rows).fillna(dict.fromkeys(categorical, -2)).astype(dict.fromkeys(categorical, int))
        )

    model = CatBoostRegressor(cat_features=categorical, thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(framed(values), y)
    return lambda new: model.predict(framed(columns.values(new)), thread_count=1)


def lightgbm(X: Any, y: np.ndarray) -> Predict:
    """It stops after 50 rounds without gain on a tenth of the rows."""
    from lightgbm import LGBMRegressor, early_stopping

    (columns, values), held = Columns.learn(X), np.random.default_rng(2).permutation(len(y)) < len(y) // 10
    model = LGBMRegressor(n_estimators=2000, learning_rate=0.05, reg_lambda=1, n_jobs=1, verbose=-1)
    options = {
        "categorical_feature": np.flatnonzero(columns.levels).tolist(),
        "callbacks": [early_stopping(50, verbose=False)],
    }
    model.fit(values[~held], y[~held], eval_set=[(values[held], y[held])], **options)
    return lambda new: model.predict(columns.values(new))


def grid_search(X: Any, y: np.ndarray) -> Predict:
    """25 points and five folds, on standardised columns and a standardised target."""
    encode, Z = encoded(X)
    grid = {"C": CS, "gamma": GAMMAS / Z.var(axis=0).sum()}
    search = GridSearchCV(
        SVR(), grid, cv=KFold(5, shuffle=True, random_state=0), scoring="neg_mean_squared_error"
    )
    model = TransformedTargetRegressor(search, transformer=StandardScaler()).fit(Z, y)
    return lambda new: model.predict(encode.transform(new))


PEERS: dict[str, Callable[[Any, np.ndarray], Predict]] = {
    "CatBoost": catboost,
    "LightGBM": lightgbm,
    "grid search": grid_search,
    "the mean": lambda X, y: lambda new: np.full(len(new), y.mean()),
}


def measure(method: str, X: Any, y: np.ndarray) -> dict[str, float]:
    splits = list(KFold(3 if len(y) <= SMALL_ROWS else 5, shuffle=True, random_state=1).split(X))
    squares, seconds, covered = [], [], []
    for train, test in splits if len(y) <= SMALL_ROWS else splits[:1]:
        start, model = time.process_time(), AutoSVR()
        predict = (
            PEERS[method](X.iloc[train], y[train])
            if method in PEERS
            else model.fit(X.iloc[train], y[train]).predict
        )
        seconds.append(time.process_time() - start)
        squares += list((predict(X.iloc[test]) - y[test]) ** 2)
        if method == OURS:
            low, high = model.predict_interval(X.iloc[test], LEVEL).T
            covered += list((low <= y[test]) & (y[test] <= high))
    found = {"rows": len(y), "rmse": np.mean(squares) ** 0.5, "fit": np.mean(seconds)}
    return found | ({"coverage": np.mean(covered)} if covered else {})


def report(title: str, results: dict[str, dict[str, Any]]) -> None:
    coverage = {name: found[OURS]["coverage"] for name, found in results.items()}
    least = min(coverage, key=lambda name: coverage[name])
    print(f"\n{title}: {len(results)} tables. The {LEVEL:.0%} intervals cover", end=" ")
    print(f"{np.mean(list(coverage.values())):.1%}, and least on {least}, {coverage[least]:.1%}.\n")
    print_row(
        "peer",
        "RMSE over the peer's",
        "median",
        "wins",
        "worst table",
        "fit time over the peer's",
        header=True,
    )
    for found in results.values():
        if boosters := [found[name] for name in ("CatBoost", "LightGBM") if name in found]:
            found["the better booster"] = min(boosters, key=lambda peer: peer["rmse"])
    for peer in [*PEERS, "the better booster"]:
        pairs = {name: (found[OURS], found[peer]) for name, found in results.items() if peer in found}
        if pairs:
            ratios = pd.Series({name: own["rmse"] / other["rmse"] for name, (own, other) in pairs.items()})
            pace = geometric_mean(own["fit"] / max(other["fit"], 1e-6) for own, other in pairs.values())
            worst = f"{ratios.max():.2f} on {ratios.idxmax()}"
            cells = f"{geometric_mean(ratios):.3f}", f"{ratios.median():.3f}", (ratios < 1).sum(), worst
            print_row(peer, *cells, f"{pace:.2f}" if peer in PEERS and peer != "the mean" else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "regression")
    parser.add_argument("--part", choices=["design", "judged"], default="judged")
    parser.add_argument("--methods", nargs="+", choices=[OURS, *PEERS], default=[OURS, *PEERS])
    parser.add_argument("--each", action="store_true", help="also show each table")
    parser.add_argument("--report-only", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("kernrec").setLevel(logging.ERROR)
    rows = np.random.default_rng(0).normal(size=(2000, 3))
    for size in (200, 2000):  # compile
        AutoSVR().fit(rows[:size], np.exp(rows[:size, 0]))
    results = {}
    for entry in entries(args.data_dir).values():
        if (zlib.crc32(entry.family.encode()) % 3 == 0) != (args.part == "judged"):
            continue
        paths = {method: args.out / f"{entry.name}.{method}.json" for method in [OURS, *PEERS]}
        if not args.report_only and (
            due := [method for method in args.methods if not paths[method].exists()]
        ):
            table = read_table(
                entry.path, target=entry.target, drop=entry.drop, guess=False, task="regression"
            )
            for method in (m for m in due if m != "grid search" or len(table.y) <= SMALL_ROWS):
                with replacing(paths[method]) as scratch:
                    scratch.write_text(json.dumps(measure(method, table.X, table.y)))
        if paths[OURS].exists():
            results[entry.name] = {
                m: json.loads(path.read_text()) for m, path in paths.items() if path.exists()
            }
    for title, is_small in ((f"Up to {SMALL_ROWS:,} rows", True), ("Larger", False)):
        if part := {
            name: found for name, found in results.items() if (found[OURS]["rows"] <= SMALL_ROWS) == is_small
        }:
            report(title, part)
    for name, found in results.items() if args.each else ():
        print_row(
            name, *(f"{method}: {each['rmse']:.4g} in {each['fit']:.2f} s" for method, each in found.items())
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
