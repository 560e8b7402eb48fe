"""`AutoSVC` of another installation, such as the last release, as a peer in the same run.

It runs in a process of that installation's Python, which this file also is the program of. Tables are
pickled, so that installation needs pyarrow if this one has it.
"""

import logging
import pickle
import subprocess
import sys
import time
import warnings
from functools import partialmethod
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from kernrec_core import AutoSVC
from kernrec_core.knowledge import Knowledge


class Released:
    """It stands for the model that it fitted last. `seconds` is that fit's CPU time."""

    def __init__(self, python: str) -> None:
        self._process = subprocess.Popen([python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def fit(self, X: Any, y: np.ndarray, knowledge: Knowledge, groups: Any = None) -> "Released":
        left_out = _families(Knowledge.of(None)) - _families(knowledge)
        self.seconds, self.classes_ = self._call("fit", X, y, groups, sorted(left_out))
        return self

    def _call(self, *request: Any) -> Any:
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    predict = partialmethod(_call, "predict")
    predict_proba = partialmethod(_call, "predict_proba")
    decision_function = partialmethod(_call, "decision_function")


def warm_up() -> None:
    """Load the compiled code of small and large fits, and the knowledge base."""
    X = np.random.default_rng(0).normal(size=(2600, 3))
    for rows in (200, 2600):
        for borders in ([0], [-1, 1]):
            AutoSVC().fit(X[:rows], np.digitize(X[:rows, 0] * X[:rows, 1], borders)).predict(X)


def _families(knowledge: Knowledge) -> set[str]:
    return {known.family for known in knowledge.datasets}


def _serve() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    warm_up()
    model = AutoSVC()
    while sys.stdin.buffer.peek(1):
        name, *arguments = pickle.load(sys.stdin.buffer)
        if name == "fit":
            X, y, groups, left_out = arguments
            model = AutoSVC(knowledge=Knowledge.of(None).without_families(left_out))
            with threadpool_limits(1):
                start = time.process_time()
                model.fit(X, y, groups=groups)
                answer = time.process_time() - start, model.classes_
        else:
            answer = getattr(model, name)(*arguments)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
