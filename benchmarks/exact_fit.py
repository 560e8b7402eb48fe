"""One RBF `KernelSVC` fit and prediction on large tables, beside LIBSVM and, if it is installed, oneDAL.

    python benchmarks/exact_fit.py DATA_DIR NAME... [--rows 20000] [--C 1]

All get the same encoded rows and 512 MB for kernel values. Times are CPU seconds on one thread. oneDAL comes
with scikit-learn-intelex.
"""

import argparse
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from corpus import entries, geometric_mean, print_row
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from kernrec_core import Dataset, KernelSVC

PREDICTED_ROWS = 2000


def peers():
    if not find_spec("sklearnex"):
        return {"LIBSVM": SVC}
    import daal4py
    from sklearnex.svm import SVC as OneDAL

    daal4py.daalinit(1)
    return {"LIBSVM": SVC, "oneDAL": lambda **settings: OneDAL(n_jobs=1, **settings)}


def timed(model, X, y, new):
    start = time.process_time()
    model.fit(X, y)
    fitted = time.process_time()
    model.predict(new)
    return fitted - start, time.process_time() - fitted


def disagreement(ours, libsvm, new):
    """The largest difference in decision value, or with more classes the share of rows labelled otherwise."""
    if len(ours.classes_) == 2:
        return f"{np.abs(ours.decision_function(new) - libsvm.decision_function(new)).max():.4f}"
    return f"{np.mean(ours.predict(new) != libsvm.decision_function(new).argmax(axis=1)):.2%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--C", type=float, default=1.0)
    args = parser.parse_args()
    tables, others, ratios = entries(args.folder) | entries(args.folder / "data"), peers(), []
    rng = np.random.default_rng(0)
    KernelSVC(C=30).fit(X := rng.normal(size=(2500, 2)), X[:, 0] > 0).predict(X)  # compile
    speeds = [f"{job} against {peer}" for job in ("fit", "predict") for peer in others]
    print_row("data set", "rows", "classes", "fit (s)", *speeds, "difference", header=True)
    for name in args.names:
        data = Dataset.of(*tables[name].read()).sample(args.rows)
        X, y = data.encoded, data.y
        new, settings = rng.permutation(X)[:PREDICTED_ROWS], {"C": args.C, "gamma": 1 / X.var(axis=0).sum()}
        ours = KernelSVC(scaling="none", memory_mb=512, **settings)
        models = [peer(cache_size=512, **settings) for peer in others.values()]
        own, *theirs = np.array([timed(model, X, y, new) for model in (ours, *models)])
        ratios.append((theirs / own).T.ravel())
        cells = f"{len(y):,}", y.max() + 1, f"{own[0]:.2f}", *(f"{ratio:.1f}x" for ratio in ratios[-1])
        print_row(name, *cells, disagreement(ours, models[0], new[:500]))
    print_row("geometric mean", "", "", "", *(f"{geometric_mean(r):.1f}x" for r in np.transpose(ratios)), "")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
