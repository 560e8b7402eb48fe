"""Model files of each format version, beside the answers that they gave when they were written.

All were fitted on made-up rows. The first averages all eleven kernels under all five scalings; the later
ones hold each kind of member. Never write these files again: if this test fails, users' saved models have
changed their answers.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from kernrec_core import AutoSVC
from kernrec_plugins.models.model_file import FORMAT_VERSION

HERE = Path(__file__).parent
VERSIONS = [str(version) for version in range(1, FORMAT_VERSION + 1)]


@pytest.mark.parametrize("name", [*VERSIONS, "2-learned", "2-sparse"])
def test_a_stored_model_gives_the_same_answers(cli, name, tmp_path):
    then = json.loads((HERE / f"model-{name}.json").read_text(encoding="utf-8"))
    rows = HERE / ("new-rows.svm" if name == "2-sparse" else "new-rows.csv")
    AutoSVC.load(HERE / f"model-{name}.kernrec").save(tmp_path / "saved again")
    for model in HERE / f"model-{name}.kernrec", tmp_path / "saved again":
        now = cli("predict", model, rows, "--probabilities", "--json").json
        assert (now["classes"], now["predictions"]) == (then["classes"], then["predictions"])
        # The learned kernel works in single precision, whose last digits depend on the processor.
        tolerance = 1e-4 if name in ("2-learned", "3") else 1e-7
        np.testing.assert_allclose(now["probabilities"], then["probabilities"], atol=tolerance)


def test_a_stored_model_keeps_its_record_and_its_ranges(caplog):
    model = AutoSVC.load(HERE / "model-2.kernrec")
    assert model.record_["remark"] == "frozen"
    model.predict(model.read_rows(HERE / "new-rows.csv").assign(length=5000.0))
    assert "'length' lies far" in caplog.text
