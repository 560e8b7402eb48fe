"""A model file of each format version, beside the answers that it gave when it was written.

The first averages all eleven kernels under all five scalings, fitted on 24 made-up rows. Never write these
files again: if this test fails, users' saved models have changed their answers.
"""

import json
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", [1])
def test_a_stored_model_gives_the_same_answers(cli, version):
    then = json.loads((HERE / f"model-{version}.json").read_text(encoding="utf-8"))
    now = cli(
        "predict", HERE / f"model-{version}.kernrec", HERE / "new-rows.csv", "--probabilities", "--json"
    ).json
    assert (now["classes"], now["predictions"]) == (then["classes"], then["predictions"])
    np.testing.assert_allclose(now["probabilities"], then["probabilities"], atol=1e-7)
