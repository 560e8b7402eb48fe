"""`format-1.sqlite` is frozen: never write it again. Its values were made by the formulas below."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from kernrec_core import InputError
from kernrec_core.knowledge import Knowledge
from kernrec_core.knowledge.export import main as export
from kernrec_plugins.evaluation.applicable import applicable_kernels

FROZEN = Path(__file__).with_name("format-1.sqlite")


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copy(FROZEN, tmp_path))


def edit(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


def test_the_first_format_still_gives_the_same_answers():
    knowledge = Knowledge.of(FROZEN)
    assert [known[:3] for known in knowledge.datasets] == [
        ("one", "odd", "paper"),
        ("two", "even", "paper"),
        ("three", "odd", "extra"),
    ]
    results = knowledge.results("labels")
    dataset, kernel, fold = np.indices((3, 3, 100))
    absent = ((dataset == 1) & (kernel == 2)) | ((dataset == 2) & (fold >= 50))
    expected = {"auc": 0.9 - 0.1 * abs(dataset - kernel) + fold % 7 / 100, "cost": 1000 + 100 * kernel + fold}
    for score, values in expected.items():
        np.testing.assert_array_equal(results.scores(score), np.where(absent, np.nan, values).astype("f4"))
    assert [key["kernel"] for key in results.candidates] == results.labels == ["linear", "rbf", "wave"]
    assert results.failures == {("two", "wave"): "overflow"}
    assert results.capped.tolist() == [[0, 4, 0], [0, 0, 0], [0, 0, 0]]
    applicable = [applicable_kernels(results.of(i, "auc"), results.of(i, "cost"), 0.01)[1] for i in range(3)]
    assert np.array_equal(applicable, np.eye(3))
    described = knowledge.meta_features()
    assert described.names == ["size.rows", "size.log_rows"]
    np.testing.assert_allclose(described.values, [[n, np.log(n)] for n in (100, 200, 300)], rtol=1e-15)


def test_reading_needs_only_numpy():
    script = (
        "import sys; from kernrec_plugins.knowledge import Knowledge;"
        "Knowledge.of(sys.argv[1]).results('labels').means('auc');"
        "assert not {'scipy', 'pandas', 'sklearn', 'numba', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, FROZEN], check=True)


def test_a_newer_format_is_refused(copy):
    assert Knowledge.of(copy) is Knowledge.of(copy)
    edit(copy, "PRAGMA user_version = 2")
    with pytest.raises(InputError, match=r"has format 2.*Upgrade kernrec"):
        Knowledge.of(copy)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(FROZEN.read_bytes()[:-700]),
        lambda path: path.write_text("name,file,target\n" * 20),
        lambda path: edit(path, "DROP TABLE scores"),
        lambda path: edit(path, "DELETE FROM texts WHERE id = 2"),
        lambda path: edit(path, "UPDATE scores SET array = substr(array, 1, length(array) - 1)"),
        lambda path: edit(path, "UPDATE texts SET json = replace(json, 'wave', 'wavy')"),
        lambda path: edit(path, "UPDATE datasets SET family = 'odd'"),
    ],
)
def test_damage_is_refused(copy, damage):
    damage(copy)
    with pytest.raises(InputError, match="is damaged or is not a knowledge base"):
        Knowledge.of(copy).results("labels").scores("auc")


def test_missing_knowledge_is_refused(tmp_path):
    with pytest.raises(InputError, match="There is no knowledge base at"):
        Knowledge.of(tmp_path)
    with pytest.raises(InputError, match="must be the path"):
        Knowledge.of(3)


def test_export_joins_files_and_names_no_place(project, capsys):
    project.build(out="first", meta_features="structural")
    project.add("d", 20, folder=project.folder / "more")
    project.build(out="second", data="more")
    export([str(project.folder / name) for name in ("first", "second", "joined.sqlite")])
    assert "labels: 4 of 4 data sets\nstructural: 3 of 4 data sets\nsize: 1 of 4" in capsys.readouterr().out
    assert project.folder.name.encode() not in (project.folder / "joined.sqlite").read_bytes()
    with pytest.raises(SystemExit):
        export([str(project.folder / "joined.sqlite")] * 2)
    assert "is one of the sources" in capsys.readouterr().err
