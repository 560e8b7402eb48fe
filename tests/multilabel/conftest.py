import csv
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from kernrec_core import component


@pytest.fixture(scope="session")
def reference():
    """Reads a file of values that were computed without kernrec."""
    return cache(lambda name: json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text()))


@pytest.fixture
def problem(reference):
    """150 rows with 4 labels, and 20 new rows."""
    return tuple(np.array(reference("oracles")[key]) for key in ("X", "Y", "new"))


@pytest.fixture(
    params=[
        "br",
        "lp",
        "clr",
        "ilc",
        "mlknn",
        "rank_cvmz",
        "rank_cvm",
        "rank_svmz",
        "rank_svm",
        "bp_mll",
        "rf_pct",
    ]
)
def learner(request):
    """Each learner, with small forests."""
    forest = {"n_estimators": 8}
    quick = {"rf_pct": forest} | {name: {"base_params": forest} for name in ("br", "lp", "clr", "ilc")}
    return component("learners", request.param, **quick.get(request.param, {}))


@pytest.fixture(scope="session")
def mulan(shared):
    """Reads a benchmark's standard split, scaled to [0, 1] by the training range."""
    from kernrec_plugins.tables.table import read_frame

    folder = shared / "data" / "multilabel"
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as lines:
        entries = {(row["name"], row["split"]): row for row in csv.DictReader(lines)}

    @cache
    def read(name):
        (X, Y), (X_test, Y_test) = (
            np.hsplit(read_frame(folder / entry["file"]).to_numpy(float), [int(entry["first_label_index"])])
            for entry in (entries[name, "train"], entries[name, "test"])
        )
        low, span = X.min(axis=0), np.ptp(X, axis=0)
        return (X - low) / span, Y, (X_test - low) / span, Y_test

    return read
