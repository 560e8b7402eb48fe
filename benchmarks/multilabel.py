"""The multi-label learners and selectors on Mulan's benchmarks, and their speed beside peers.

    python benchmarks/multilabel.py FOLDER [--only PART...]

FOLDER is what `kernrec fetch multilabel` writes. All parts but frank_wolfe use emotions, scene and yeast.
Features are scaled to [0, 1] by the training range. Times are CPU seconds on one thread, without compiling.
The mlknn part needs scikit-multilearn-ng.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from corpus import print_row
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from kernrec_core import component
from kernrec_core.metrics import multilabel_measures
from kernrec_plugins.learners.inputs import Features
from kernrec_plugins.multilabel.benchmarks import Benchmark, read_manifest
from kernrec_plugins.multilabel.clock import timed

MACHINES = ("rank_cvmz", "rank_cvm", "rank_svmz", "rank_svm")
LEARNERS = ("br", "lp", "clr", "ilc", "mlknn", "rf_pct", *MACHINES, "bp_mll")
MEASURES = ("hamming_loss", "accuracy", "f1", "subset_accuracy", "ranking_loss")
# Chosen by three-fold cross-validation on the training parts.
TUNED = {"emotions": {"C": 2, "gamma": 0.5}, "scene": {"C": 8, "gamma": 0.125}, "yeast": {"C": 8, "gamma": 1}}


class TrainTest(NamedTuple):
    X: np.ndarray
    Y: np.ndarray
    X_test: np.ndarray
    Y_test: np.ndarray

    def hamming_loss(self, model: Any) -> float:
        return float((model.predict(self.X_test) != self.Y_test).mean())


def read_split(benchmark: Benchmark) -> TrainTest:
    split, Y_test = benchmark.read()
    features, X = Features.learn(split.X, keep_missing=False, keep_sparse=False, scale=True)
    return TrainTest(X, split.Y, features(split.X_new), Y_test)


def timed_fit(model: Any, data: TrainTest) -> float:
    return timed(model.fit, data.X, data.Y)[1]


def learners(splits: dict[str, TrainTest]) -> None:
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


def selectors(splits: dict[str, TrainTest]) -> None:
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


def solvers(splits: dict[str, TrainTest]) -> None:
    """The kernel machines beside one SVC for each label, with the same C and gamma."""
    print_row("data", "model", "hamming loss", "passes", "relative gap", "fit s", "time / SVCs", header=True)
    for name, data in splits.items():
        svms, peer = timed(OneVsRestClassifier(SVC(**TUNED[name])).fit, data.X, data.Y)
        print_row(name, f"{data.Y.shape[1]} SVCs", f"{data.hamming_loss(svms):.3f}", "", "", f"{peer:.2f}", 1)
        for learner in MACHINES:
            seconds = timed_fit(model := component("learners", learner, **TUNED[name]), data)
            quality = f"{data.hamming_loss(model):.3f}", model.n_iter_, f"{model.gap_:.4f}"
            print_row("", f"`{learner}`", *quality, f"{seconds:.2f}", f"{seconds / peer:.2f}")


def bp_mll(splits: dict[str, TrainTest]) -> None:
    """Its Hamming loss with three seeds."""
    print_row("data", "lowest", "mean", "highest", header=True)
    for name, data in splits.items():
        models = (component("learners", "bp_mll", random_state=seed) for seed in range(3))
        losses = [data.hamming_loss(model.fit(data.X, data.Y)) for model in models]
        print_row(name, *(f"{summary(losses):.3f}" for summary in (np.min, np.mean, np.max)))


def frank_wolfe(splits: dict[str, TrainTest]) -> None:
    """Rank-CVM over Rank-CVMz, both solved by Xu's method, with C = 1, to a relative gap of 0.1."""
    print_row("data", "ratio of variables", "ratio of times", "Rank-CVMz s", "by descent s", header=True)
    for name, data in splits.items():
        pairs, zero = (
            component("learners", n, solver="frank_wolfe", tol=0.1) for n in ("rank_cvm", "rank_cvmz")
        )
        slow, quick = timed_fit(pairs, data), timed_fit(zero, data)
        descent = timed_fit(component("learners", "rank_cvmz", tol=0.1), data)
        figures = len(pairs.alpha_) / len(zero.alpha_), slow / quick, quick, descent
        print_row(name, *(f"{figure:.2f}" for figure in figures))


def mlknn(splits: dict[str, TrainTest]) -> None:
    """Fit and predict, beside scikit-multilearn-ng."""
    if not find_spec("skmultilearn"):
        print("Skipped ML-kNN's comparison: install scikit-multilearn-ng.")
        return
    from skmultilearn.adapt import MLkNN

    def theirs(data: TrainTest) -> np.ndarray:
        model = MLkNN(k=5, ignore_first_neighbours=1).fit(data.X, data.Y)
        model.ignore_first_neighbours = 0  # or it would skip the nearest neighbour of new rows too
        return model.predict(data.X_test).toarray()

    def ours(data: TrainTest) -> np.ndarray:
        return component("learners", "mlknn").fit(data.X, data.Y).predict(data.X_test)

    print_row("data", "kernrec s", "scikit-multilearn-ng s", "speed-up", "decisions that differ", header=True)
    for name, data in splits.items():
        ours(data)
        (sets, seconds), (peer_sets, peer) = timed(ours, data), timed(theirs, data)
        differing = f"{(sets != peer_sets).sum()} of {sets.size:,}"
        print_row(name, f"{seconds:.3f}", f"{peer:.2f}", f"{peer / seconds:.0f}x", differing)


def jackknife(splits: dict[str, TrainTest]) -> None:
    """A problem of the paper's size: 125 rows and 11 labels of yeast, with all 103 columns."""
    X, Y = splits["yeast"].X[:125], splits["yeast"].Y[:125, :11]
    learner = component("learners", "clr", base_params={"n_estimators": 10})
    model = make_pipeline(component("selectors", "relief"), learner)
    model.fit(X, Y).predict(X)
    seconds = timed(lambda: cross_val_predict(model, X, Y, cv=LeaveOneOut()))[1]
    print_row("jackknife", "folds", "forests", "s", header=True)
    print_row("`relief`, `clr`, 10 trees", len(X), f"{len(X) * len(learner.estimators_):,}", f"{seconds:.1f}")


def main() -> None:
    parts = {
        part.__name__: part for part in (learners, selectors, solvers, bp_mll, frank_wolfe, mlknn, jackknife)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    listed = read_manifest(arguments.folder)
    splits = {b.name: read_split(b) for b in listed if b.name in TUNED or "frank_wolfe" in arguments.only}
    with threadpool_limits(1):
        for name in arguments.only:
            parts[name](splits if name == "frank_wolfe" else {data: splits[data] for data in TUNED})
            print(flush=True)


if __name__ == "__main__":
    main()
