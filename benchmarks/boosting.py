"""AutoSVC beside boosting, a grid search and a random forest, on real tables of every size.

python benchmarks/boosting.py SHARED_DIR [--sizes large,...] [--methods NAME...] [--released PYTHON]
python benchmarks/boosting.py FOLDER --sizes whole,4000,1000

SHARED_DIR holds `large/` and `data/`. Each table has one stratified split, with a fifth of its rows (at most
10,000) for testing, and its family is out of the knowledge base. Times are CPU seconds on one thread.
A FOLDER has one manifest, as those of `noisy_tables.py` do; a size is then the rows to train on.
Results are kept in --out, one file for each table and method, and are not measured again.
It needs `pip install lightgbm catboost`. To save time, CatBoost runs only on tables of two classes, and the
grid search on at most 1,500 rows.
"""

import argparse
import json
import logging
import time
import warnings
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from autosvc_methods import auc_of, svc_grid
from corpus import Entry, entries, geometric_mean, print_row
from released import Released, warm_up
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import _safe_indexing
from threadpoolctl import threadpool_limits

from kernrec_core import AutoSVC
from kernrec_core.data.columns import Columns
from kernrec_core.data.dataset import stratified_sample
from kernrec_core.data.encoding import Encoder
from kernrec_core.files import replacing
from kernrec_core.knowledge import Knowledge

SIZES = {
    "small": "100 to 1,500 rows",
    "medium": "2,000 to 10,000 rows",
    "large": "the ten large tables",
    "further": "further tables of over 10,000 rows",
}
SMALL_TABLES = 24
TUNED, WITH_BUDGET, RELEASE = "tuned LightGBM", "kernrec with the tuning's time", "last release"

Predict = Callable[[np.ndarray], np.ndarray]


def tables_by_size(folder: Path) -> dict[str, list[Entry]]:
    """Small and medium tables are one a family; the small ones are of families that no design saw."""
    corpus = entries(folder / "large") | entries(folder / "data")
    manifests = [folder / "large/manifest.csv", *sorted(folder.glob("data/*/manifest.csv"))]
    facts = pd.concat(map(pd.read_csv, manifests)).dropna(subset="target")
    facts = facts.sort_values("rows", ascending=False, kind="stable")
    is_large = facts.name.isin([*entries(folder / "large"), "letter", "eeg-eye-state"]) & (facts.rows < 1e5)
    is_judged = facts.family.map(lambda family: zlib.crc32(family.encode()) % 2 == 1)
    small = facts[facts.rows.between(100, 1500) & is_judged].drop_duplicates("family")
    chosen = {
        "small": small.iloc[np.linspace(0, len(small) - 1, SMALL_TABLES).astype(int)],
        "medium": facts[facts.rows.between(2000, 10_000)].drop_duplicates("family"),
        "large": facts[is_large],
        "further": facts[(facts.rows > 10_000) & ~is_large],
    }
    return {size: [corpus[name] for name in part.name] for size, part in chosen.items()}


def stopping_rows(y: np.ndarray, parts: int = 10) -> np.ndarray:
    """The mask of the part on which boosting stops after 50 rounds without gain."""
    return ~np.isin(np.arange(len(y)), stratified_sample(y, len(y) - len(y) // parts, seed=2))


def stopped_early(
    values: np.ndarray, y: np.ndarray, categorical: list[int], held: np.ndarray, **settings: Any
) -> Any:
    from lightgbm import LGBMClassifier, early_stopping

    model = LGBMClassifier(n_estimators=2000, n_jobs=1, verbose=-1, **settings)
    options = {"categorical_feature": categorical, "callbacks": [early_stopping(50, verbose=False)]}
    return model.fit(values[~held], y[~held], eval_set=[(values[held], y[held])], **options)


def lightgbm(values: np.ndarray, y: np.ndarray, categorical: list[int]) -> Predict:
    return stopped_early(
        values, y, categorical, stopping_rows(y), learning_rate=0.05, reg_lambda=1
    ).predict_proba


def tuned_lightgbm(values: np.ndarray, y: np.ndarray, categorical: list[int]) -> Predict:
    """The mean of the best four of 16 random settings. Few rows need a larger share to choose on."""
    random, held = np.random.default_rng(0), stopping_rows(y, 10 if len(y) > 5000 else 5)

    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    models = [
        stopped_early(
            values,
            y,
            categorical,
            held,
            learning_rate=between(0.02, 0.1),
            num_leaves=round(between(4, 128)),
            min_child_samples=round(between(3, 100)),
            colsample_bytree=random.uniform(0.4, 1),
            subsample=random.uniform(0.6, 1),
            subsample_freq=1,
            reg_lambda=between(0.01, 30),
            extra_trees=random.random() < 0.25,
        )
        for _ in range(16)
    ]
    best = sorted(models, key=lambda model: min(model.best_score_["valid_0"].values()))[:4]
    return lambda rows: np.mean([model.predict_proba(rows) for model in best], axis=0)


def catboost(values: np.ndarray, y: np.ndarray, categorical: list[int]) -> Predict:
    from catboost import CatBoostClassifier

    def framed(rows: np.ndarray) -> pd.DataFrame:
        frame = pd.DataFrame(rows).fillna(dict.fromkeys(categorical, -2))
        return frame.astype(dict.fromkeys(categorical, int))

    held = stopping_rows(y)
    model = CatBoostClassifier(cat_features=categorical, thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(
        framed(values[~held]), y[~held], eval_set=(framed(values[held]), y[held]), early_stopping_rounds=50
    )
    return lambda rows: model.predict_proba(framed(rows), thread_count=1)


def grid_search(values: np.ndarray, y: np.ndarray, categorical: list[int]) -> Predict:
    """The search of `autosvc.py`, tuned for AUC. It gives decision values, which rank as probabilities do."""
    levels = np.zeros(values.shape[1], np.int64)
    levels[categorical] = np.nanmax(values[:, categorical], axis=0) + 1
    encoder = Encoder.learn(values, levels)
    Z, folds = encoder.encode(values), StratifiedKFold(5, shuffle=True, random_state=0)
    search = svc_grid(1 / Z.var(axis=0).sum(), scoring=auc_of, cv=folds).fit(Z, y)

    def decisions(rows: np.ndarray) -> np.ndarray:
        found = search.decision_function(encoder.encode(rows))
        return np.column_stack([-found, found]) if found.ndim == 1 else found

    return decisions


PEERS: dict[str, Callable[..., Predict]] = {
    "grid search": grid_search,
    "LightGBM": lightgbm,
    TUNED: tuned_lightgbm,
    "CatBoost": catboost,
    "random forest": lambda values, y, _: RandomForestClassifier(random_state=0).fit(values, y).predict_proba,
    "class shares": lambda values, y, _: DummyClassifier().fit(values, y).predict_proba,
}
METHODS = ["kernrec", RELEASE, *PEERS, WITH_BUDGET]


def split(y: np.ndarray, size: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and those to test."""
    train = stratified_sample(y, len(y) - min(len(y) // 5, 10_000), seed=1)
    test = np.setdiff1d(np.arange(len(y)), train)
    return train[stratified_sample(y[train], int(size), seed=1)] if size.isdigit() else train, test


def measure(
    method: str, X: Any, y: np.ndarray, size: str, model: AutoSVC, release: Released | None
) -> dict[str, float]:
    """The peers are handed numbers, so only kernrec's times include the conversion of a DataFrame."""
    train, test = split(y, size)
    X_train, X_test = _safe_indexing(X, train), _safe_indexing(X, test)
    if method == RELEASE:
        assert release
        found = scores(y[test], release.fit(X_train, y[train], model.knowledge).predict_proba(X_test))
        return {"fit": release.seconds, "predict": np.nan} | found
    if method in PEERS:
        columns, values = Columns.learn(X_train)
        fit = partial(PEERS[method], values, y[train], np.flatnonzero(columns.levels).tolist())
        X_test = columns.values(X_test)
    else:

        def fit() -> Predict:
            return model.fit(X_train, y[train]).predict_proba

    start = time.process_time()
    predict = fit()
    fitted = time.process_time()
    probabilities = predict(X_test)
    return {"fit": fitted - start, "predict": time.process_time() - fitted} | scores(y[test], probabilities)


def scores(y: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """AUC is one against the rest, weighted by class size."""
    present = np.unique(y)
    auc = roc_auc_score(y[:, None] == present, probabilities[:, present], average="weighted")
    return {"auc": float(auc), "accuracy": float(np.mean(probabilities.argmax(axis=1) == y))}


def report(title: str, results: dict[str, dict[str, Any]]) -> None:
    """Each method on the tables that it ran on, against kernrec on the same ones."""
    print(f"\n{title}\n")
    header = (
        "method",
        "tables",
        "AUC",
        "accuracy",
        "kernrec's lead",
        "standard error",
        "wins-losses",
        "fit time",
        "predict time",
    )
    print_row(*header, header=True)
    for method in METHODS:
        pairs = [(r["kernrec"], r[method]) for r in results.values() if {"kernrec", method} <= r.keys()]
        if not pairs:
            continue
        means = (f"{np.mean([other[score] for _, other in pairs]):.4f}" for score in ("auc", "accuracy"))
        leads = np.round([own["auc"] - other["auc"] for own, other in pairs], 4)
        times = [
            geometric_mean(own[key] / max(other[key], 1e-6) for own, other in pairs)
            for key in ("fit", "predict")
        ]
        compared = (
            f"{leads.mean():+.4f}",
            f"{leads.std(ddof=1) / np.sqrt(len(leads)):.4f}",
            f"{(leads > 0).sum()}-{(leads < 0).sum()}",
            *(f"{t:.2f}x" for t in times),
        )
        print_row(method, len(pairs), *means, *(compared if method != "kernrec" else [""] * 5))


def report_tables(results: dict[str, dict[str, Any]]) -> None:
    print()
    print_row("AUC (fit seconds)", *METHODS, header=True)
    for name, found in results.items():
        print_row(
            name, *(f"{found[m]['auc']:.4f} ({found[m]['fit']:.1f})" if m in found else "" for m in METHODS)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared_dir", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "boosting")
    parser.add_argument("--sizes", default=",".join(SIZES))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--released", help="the Python of an installation of the last release")
    parser.add_argument("--each", action="store_true", help="also show each table")
    parser.add_argument("--report-only", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("kernrec").setLevel(logging.ERROR)
    whole, is_folder = Knowledge.of(None), (args.shared_dir / "manifest.csv").exists()
    if not args.report_only and not set(args.methods) <= set(PEERS):
        warm_up()
    release = Released(args.released) if args.released else None
    args.methods = [method for method in args.methods if release or method != RELEASE]
    for size in args.sizes.split(","):
        results = {}
        for entry in (
            entries(args.shared_dir).values() if is_folder else tables_by_size(args.shared_dir)[size]
        ):
            name = f"{entry.name}.{size}" if size.isdigit() else entry.name
            paths = {method: args.out / f"{name}.{method}.json" for method in METHODS}
            if (due := [m for m in args.methods if not paths[m].exists()]) and not args.report_only:
                X, labels = entry.read()
                classes, y = np.unique(labels, return_inverse=True)
                too_slow = {"CatBoost": len(classes) > 2, "grid search": len(split(y, size)[0]) > 1500}
                for method in (m for m in due if not too_slow.get(m)):
                    budget = json.loads(paths[TUNED].read_text())["fit"] if method == WITH_BUDGET else None
                    model = AutoSVC(knowledge=whole.without_families([entry.family]), budget=budget)
                    with replacing(paths[method]) as scratch:
                        scratch.write_text(json.dumps(measure(method, X, y, size, model, release)))
            results[entry.name] = {m: json.loads(p.read_text()) for m, p in paths.items() if p.exists()}
        report(f"{SIZES.get(size, size)}; times are kernrec's over the method's", results)
        if args.each:
            report_tables(results)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
