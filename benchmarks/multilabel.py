"""The multi-label learners and selectors on Mulan's emotions, scene and yeast, and their speed beside peers.

    python benchmarks/multilabel.py FOLDER [--only learners selectors solvers mlknn jackknife]

FOLDER holds the standard splits and a manifest.csv with the columns name, split, file and first_label_index.
Features are scaled to [0, 1] by the training range. Times are CPU seconds on one thread, after a warm-up
that loads the compiled code. The mlknn part needs scikit-multilearn-ng.
"""

import argparse
import csv
import time
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from corpus import print_row
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from kernrec_core import component
from kernrec_core.metrics import multilabel_measures
from kernrec_plugins.tables.table import read_frame

LEARNERS = ("br", "lp", "clr", "ilc", "mlknn", "rf_pct", "rank_cvmz", "rank_cvm")
MEASURES = ("hamming_loss", "accuracy", "f1", "subset_accuracy", "ranking_loss")
# Chosen by three-fold cross-validation on the training parts.
TUNED = {"emotions": {"C": 2, "gamma": 0.5}, "scene": {"C": 8, "gamma": 0.125}, "yeast": {"C": 8, "gamma": 1}}


class Split(NamedTuple):
    X: np.ndarray
    Y: np.ndarray
    X_test: np.ndarray
    Y_test: np.ndarray

    def hamming_loss(self, model: Any) -> float:
        return float((model.predict(self.X_test) != self.Y_test).mean())


def read_split(folder: Path, name: str) -> Split:
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as lines:
        entries = {row["split"]: row for row in csv.DictReader(lines) if row["name"] == name}
    (X, Y), (X_test, Y_test) = (
        np.hsplit(read_frame(folder / entry["file"]).to_numpy(float), [int(entry["first_label_index"])])
        for entry in (entries["train"], entries["test"])
    )
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    return Split((X - low) / span, Y.astype(int), (X_test - low) / span, Y_test.astype(int))


def timed(function: Callable[..., Any], *arguments: Any, **named: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments, **named), time.process_time() - start


def timed_fit(model: Any, data: Split) -> float:
    model.fit(data.X[::20], data.Y[::20]).predict(data.X_test[:2])
    return timed(model.fit, data.X, data.Y)[1]


def learners(splits: dict[str, Split]) -> None:
    """Every learner with its defaults, beside always answering with the labels that most rows have."""
    print_row("data", "learner", *(m.replace("_", " ") for m in MEASURES), "fit s", "predict s", header=True)
    for name, data in splits.items():
        frequencies = np.tile(data.Y.mean(axis=0), (len(data.Y_test), 1))
        measures = multilabel_measures(data.Y_test, frequencies > 0.5, frequencies)
        print_row(name, "label frequencies", *(f"{measures[m]:.3f}" for m in MEASURES), "", "")
        for learner in LEARNERS:
            fitting = timed_fit(model := component("learners", learner), data)
            answers, predicting = timed(model.predict_with_scores, data.X_test)
            measures = multilabel_measures(data.Y_test, *answers)
            cells = (f"{measures[m]:.3f}" for m in MEASURES)
            print_row("", f"`{learner}`", *cells, f"{fitting:.2f}", f"{predicting:.2f}")


def selectors(splits: dict[str, Split]) -> None:
    """ML-kNN's Hamming loss on each selector's 20 best columns, and how many columns score above 0."""
    print_row("selector", "strategy", *splits, header=True)
    whole = (
        data.hamming_loss(component("learners", "mlknn").fit(data.X, data.Y)) for data in splits.values()
    )
    print_row(
        "all columns", "", *(f"{x:.3f} ({d.X.shape[1]})" for x, d in zip(whole, splits.values(), strict=True))
    )
    for name in ("relief", "ig", "chi"):
        for strategy in ("per_label", "powerset"):
            cells = []
            for data in splits.values():
                selector = component("selectors", name, k=20, strategy=strategy)
                model = make_pipeline(selector, component("learners", "mlknn")).fit(data.X, data.Y)
                cells.append(f"{data.hamming_loss(model):.3f} ({(selector.scores_ > 0).sum()})")
            print_row(f"`{name}`", f"`{strategy}`", *cells)


def solvers(splits: dict[str, Split]) -> None:
    """The core vector machines beside one SVC for each label, with the same C and gamma."""
    print_row("data", "model", "hamming loss", "passes", "relative gap", "fit s", "time / SVCs", header=True)
    for name, data in splits.items():
        svms, peer = timed(OneVsRestClassifier(SVC(**TUNED[name])).fit, data.X, data.Y)
        print_row(name, f"{data.Y.shape[1]} SVCs", f"{data.hamming_loss(svms):.3f}", "", "", f"{peer:.2f}", 1)
        runs = [("rank_cvmz", "coordinate"), ("rank_cvm", "coordinate")]
        for learner, solver in runs + [("rank_cvmz", "frank_wolfe")] * (name == "emotions"):
            model = component("learners", learner, solver=solver, **TUNED[name])
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # the table shows the gap
                seconds = timed_fit(model, data)
            quality = f"{data.hamming_loss(model):.3f}", model.n_iter_, f"{model.gap_:.4f}"
            print_row("", f"`{learner}`, {solver}", *quality, f"{seconds:.2f}", f"{seconds / peer:.2f}")


def mlknn(splits: dict[str, Split]) -> None:
    """Fit and predict, beside scikit-multilearn-ng."""
    if not find_spec("skmultilearn"):
        print("Skipped ML-kNN's comparison: install scikit-multilearn-ng.")
        return
    from skmultilearn.adapt import MLkNN

    def theirs(data: Split) -> np.ndarray:
        model = MLkNN(k=5, ignore_first_neighbours=1).fit(data.X, data.Y)
        model.ignore_first_neighbours = 0  # or it would skip the nearest neighbour of new rows too
        return model.predict(data.X_test).toarray()

    def ours(data: Split) -> np.ndarray:
        return component("learners", "mlknn").fit(data.X, data.Y).predict(data.X_test)

    print_row("data", "kernrec s", "scikit-multilearn-ng s", "speed-up", "decisions that differ", header=True)
    for name, data in splits.items():
        ours(data)
        (sets, seconds), (peer_sets, peer) = timed(ours, data), timed(theirs, data)
        differing = f"{(sets != peer_sets).sum()} of {sets.size:,}"
        print_row(name, f"{seconds:.3f}", f"{peer:.2f}", f"{peer / seconds:.0f}x", differing)


def jackknife(splits: dict[str, Split]) -> None:
    """A problem of the paper's size: 125 rows and 11 labels of yeast, with all 103 columns."""
    X, Y = splits["yeast"].X[:125], splits["yeast"].Y[:125, :11]
    learner = component("learners", "clr", base_params={"n_estimators": 10})
    model = make_pipeline(component("selectors", "relief"), learner)
    model.fit(X, Y).predict(X)
    seconds = timed(cross_val_predict, model, X, Y, cv=LeaveOneOut())[1]
    print_row("jackknife", "folds", "forests", "s", header=True)
    print_row("`relief`, `clr`, 10 trees", len(X), f"{len(X) * len(learner.estimators_):,}", f"{seconds:.1f}")


def main() -> None:
    parts = {part.__name__: part for part in (learners, selectors, solvers, mlknn, jackknife)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    splits = {name: read_split(arguments.folder, name) for name in TUNED}
    with threadpool_limits(1):
        for name in arguments.only:
            parts[name](splits)
            print(flush=True)


if __name__ == "__main__":
    main()
