"""Predicting does without numba, which takes longer to start than most predictions do."""

import subprocess
import sys

import numpy as np
from sklearn.datasets import load_wine

from kernrec_core import AutoSVC
from kernrec_plugins.preprocessing.scaling import Scaling


def test_ranks_are_the_same_without_numba(monkeypatch):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(200, 4)).round(1), 2 * rng.normal(size=(200, 4)).round(1) + [0, 0, 0.01, 0]
    X[:, 0] = X[:, 0] > 0
    scaling = Scaling.without_labels("rank", X, 3)
    import numba  # noqa: F401

    compiled = scaling(new)
    monkeypatch.delitem(sys.modules, "numba")
    np.testing.assert_array_equal(scaling(new), compiled)


def test_the_predict_command_imports_no_heavy_library(tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    AutoSVC(["rbf"], scaling="rank").fit(X, y).save(tmp_path / "model.kernrec")
    X.assign(kind=y).to_csv(tmp_path / "new.csv", index=False)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "kernrec_core",
        "predict",
        "model.kernrec",
        "new.csv",
        "--target=kind",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported & {"numba", "scipy", "sklearn", "matplotlib", "narwhals"}
