"""`evaluate` against an expert's scikit-learn loop, on the same folds, in CPU seconds on one thread.

python benchmarks/evaluate_speed.py DATA_DIR [--kernels paper] [--large] [--repeats R]
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from corpus import entries, geometric_mean, print_row
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from kernrec_core import Dataset, Kernel, evaluate
from kernrec_plugins.grouping.stratified import held_out_rows, stratified_folds
from kernrec_plugins.svm.candidate import candidates_for
from kernrec_plugins.svm.gram import GramBuilder
from kernrec_plugins.svm.solvers.one_vs_one import class_starts, train

SMALL = (
    "iris wine sonar glass heart-statlog ionosphere balance-scale breast-w diabetes vehicle credit-g pc4 cmc"
)
LARGE = "waveform-5000 page-blocks pc2"


def reference_loop(
    X: np.ndarray, y: np.ndarray, kernel: Kernel, held_out: np.ndarray, tol: float = 1e-3, max_iter: int = -1
) -> tuple[float, float]:
    """The mean AUC, and the seconds spent inside `SVC.fit`."""
    gram, aucs, fitting = kernel(X, X), [], 0.0
    for held in held_out:
        block = gram[np.ix_(~held, ~held)]
        start = time.process_time()
        svc = SVC(kernel="precomputed", tol=tol, max_iter=max_iter).fit(block, y[~held])
        fitting += time.process_time() - start
        scores, truth = svc.decision_function(gram[np.ix_(held, ~held)]), y[held]
        if scores.ndim == 1:
            aucs.append(roc_auc_score(truth, scores))
        else:
            present = np.isin(svc.classes_, truth)
            members = truth[:, None] == svc.classes_[present]
            aucs.append(roc_auc_score(members, scores[:, present], average="weighted"))
    return float(np.mean(aucs)), fitting


def sorted_problem(X: object, y: np.ndarray, repeats: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The encoded rows, classes and folds that `evaluate` works on."""
    data = Dataset.of(X, y)
    order = np.argsort(data.y, kind="stable")
    return data.encoded[order], data.y[order], held_out_rows(stratified_folds(data.y[order], repeats, 10, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--kernels", nargs="+", default=["rbf", "laplace"])
    parser.add_argument("--large", action="store_true", help="sets of 5,000 rows or more")
    parser.add_argument("--repeats", type=int, default=10)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    corpus, whole_ratios, solver_ratios = entries(args.data_dir), [], []
    evaluate(*corpus["iris"].read(), kernels=args.kernels, n_jobs=1)  # compile

    print_row("data set", "rows", "classes", "loop (s)", "evaluate (s)", "ratio", "solver alone", header=True)
    for name in (LARGE if args.large else SMALL).split():
        table, labels = corpus[name].read()
        start = time.process_time()
        evaluate(table, labels, kernels=args.kernels, repeats=args.repeats, n_jobs=1)
        ours = time.process_time() - start

        X, y, held_out = sorted_problem(table, labels, args.repeats)
        kernels = [candidate.fitted_kernel(X) for candidate in candidates_for(args.kernels)]
        start = time.process_time()
        libsvm = sum(reference_loop(X, y, kernel, held_out)[1] for kernel in kernels)
        loop, smo = time.process_time() - start, 0.0
        for gram in map(GramBuilder(X).build, kernels):
            start = time.process_time()
            train(gram, class_starts(y), [1.0], held_out)
            smo += time.process_time() - start

        whole_ratios.append(loop / ours)
        solver_ratios.append(libsvm / smo)
        ratios = f"{loop / ours:.0f}x", f"{libsvm / smo:.0f}x"
        print_row(name, len(y), y.max() + 1, f"{loop:.2f}", f"{ours:.3f}", *ratios)
    means = (f"**{geometric_mean(ratios):.0f}x**" for ratios in (whole_ratios, solver_ratios))
    print_row("geometric mean", "", "", "", "", *means)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
