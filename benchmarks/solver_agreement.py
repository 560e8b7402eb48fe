"""How far `evaluate`'s mean AUC lies from that of tightly converged LIBSVM, for positive definite kernels.

python benchmarks/solver_agreement.py DATA_DIR [NAME ...]

In brackets: how far LIBSVM's own AUC moves when a constant is added to the kernel. That changes no SVM,
only the rounding, so it shows how well the AUC is defined.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from corpus import entries, print_row
from evaluate_speed import SMALL, reference_loop, sorted_problem

from kernrec_core import Kernel, evaluate
from kernrec_plugins.svm.candidate import candidates_for

IMBALANCED = "pc1 mw1 kc3 hepatitis"
TIGHT, MOST_STEPS = 1e-8, 1_000_000  # LIBSVM never gets there if the best machine is a constant
CONSTANTS = (0, 0.1, 0.3, 1)


def libsvm_aucs(X: np.ndarray, y: np.ndarray, kernel: Kernel, held_out: np.ndarray) -> list[float]:
    shifted = (lambda A, B, constant=constant: kernel(A, B) + constant for constant in CONSTANTS)
    return [reference_loop(X, y, each, held_out, TIGHT, MOST_STEPS)[0] for each in shifted]


def main(data_dir: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    corpus = entries(data_dir)
    candidates = [candidate for candidate in candidates_for("paper") if candidate.kernel.positive_definite]
    kernels = [candidate.name for candidate in candidates]
    print_row("data set", *kernels, header=True)
    largest = 0.0
    for name in names or f"{SMALL} {IMBALANCED}".split():
        table, labels = corpus[name].read()
        X, y, held_out = sorted_problem(table, labels, repeats=1)
        theirs, *shifted = np.array([libsvm_aucs(X, y, c.fitted_kernel(X), held_out) for c in candidates]).T
        own_noise = abs(shifted - theirs).max(axis=0)
        differences = evaluate(table, labels, kernels=kernels, repeats=1, n_jobs=1).auc.mean(axis=0) - theirs
        largest = max(largest, abs(differences).max())
        print_row(name, *map("{:+.4f} ({:.4f})".format, differences, own_noise))
    print(f"\nLargest difference: {largest:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
