import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from kernrec_core import AutoSVC, InputError, read_table


@pytest.fixture(scope="module")
def table():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = X.assign(shade=pd.cut(X.pop("hue"), 3, labels=["pale", "mid", "dark"]).astype(str))
    X.iloc[::9, 0] = np.nan
    return X, np.array(["01", "NA", "=sum"])[y]


@pytest.fixture
def saved(table, tmp_path):
    AutoSVC().fit(*table).save(tmp_path / "wine.kernrec")
    return tmp_path / "wine.kernrec"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    change(index := json.loads(entries["model.json"]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (entries | {"model.json": json.dumps(index)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("kernels", [None, ["spline"], ["linear"], [{"wave": {"theta": 9}}]])
def test_a_loaded_model_predicts_identically(table, tmp_path, kernels):
    model = AutoSVC(kernels).fit(*table)
    model.save(tmp_path / "m")
    loaded = AutoSVC.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict_proba(table[0]), model.predict_proba(table[0]))
    np.testing.assert_array_equal(loaded.predict(table[0]), model.predict(table[0]))


def test_a_model_of_three_classes_that_nothing_could_cross_validate_loads(tmp_path):
    AutoSVC(["rbf"]).fit(np.eye(3), list("abc")).save(tmp_path / "m")
    loaded = AutoSVC.load(tmp_path / "m")
    assert loaded.predict(np.eye(3)).tolist() == list("abc")
    with pytest.raises(AttributeError, match="no record of the search"):
        loaded.trials_  # noqa: B018


def test_classes_that_a_file_cannot_hold_are_named_as_the_cause(tmp_path):
    X = np.arange(20.0)[:, None]
    with pytest.raises(InputError, match="classes that are text or numbers, not Interval"):
        AutoSVC(["rbf"]).fit(X, pd.cut(X[:, 0], 2)).save(tmp_path / "m")


def test_a_kernel_whose_plugin_file_has_changed_gets_a_warning(saved, caplog):
    AutoSVC.load(saved)
    assert "has changed" not in caplog.text
    rewrite(saved, lambda index: index["members"][0]["candidate"].update(source="another"))
    AutoSVC.load(saved)
    assert "has changed" in caplog.text


def test_every_cut_and_flipped_byte_is_refused_or_harmless(saved, table):
    whole, expected = saved.read_bytes(), AutoSVC.load(saved).predict_proba(table[0])
    refused = 0
    for place in np.random.default_rng(0).integers(len(whole), size=60):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]):
            saved.write_bytes(damaged)
            try:
                np.testing.assert_array_equal(AutoSVC.load(saved).predict_proba(table[0]), expected)
            except InputError as error:
                refused += "damaged" in str(error)
    assert refused > 100


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        (lambda index: index.update(version=99), "newer kernrec"),
        (
            lambda index: index["members"][0]["candidate"].update(kernel="gone"),
            "'gone', which is not installed",
        ),
        (lambda index: index["members"][0]["candidate"].update(version=9), "version 9 of the kernel"),
        (lambda index: index["classes"]["labels"].pop(), "do not fit together"),
        (lambda index: index["members"][0].update(kind="forest"), "newer kernrec"),
        (lambda index: index["columns"]["kinds"].reverse(), "damaged"),
    ],
)
def test_unusable_models_are_refused(saved, change, mentions):
    rewrite(saved, change)
    with pytest.raises(InputError, match=mentions):
        AutoSVC.load(saved)


@pytest.mark.parametrize("version", [1, 2])
def test_a_layout_that_lacks_a_key_or_disagrees_with_the_columns_is_damage(saved, version):
    whole = (
        saved if version == 2 else Path(__file__).parents[1] / "compatibility/model-1.kernrec"
    ).read_bytes()

    def first(layout):
        return next(iter(layout["features"].values()))

    keys = "version", "names", "named", "sparse", "target", "features", "missing", "decimal", "date_order"
    for change in (
        *(lambda layout, key=key: layout.pop(key) for key in keys),
        lambda layout: layout.update(features=dict(reversed(layout["features"].items()))),
        lambda layout: layout["features"].popitem(),
        lambda layout: layout["names"].pop(0),
        lambda layout: layout.update(missing=None),
        lambda layout: layout.update(decimal="x"),
        lambda layout: first(layout).update(kind="categorical"),
        lambda layout: first(layout).pop("unit"),
    ):
        saved.write_bytes(whole)
        rewrite(saved, lambda index, change=change: change(index["layout"]))
        with pytest.raises(InputError, match="damaged"):
            AutoSVC.load(saved)


def test_a_model_keeps_its_parameters_and_any_record(table, tmp_path):
    X, y = table[0], np.unique(table[1], return_inverse=True)[1]
    model = AutoSVC(["rbf"], class_weight={np.int64(1): 2}).fit(X, y)
    model.save(tmp_path / "m", {"trial": {"array": "text"}, "figures": np.array([0.5, np.nan])})
    loaded = AutoSVC.load(tmp_path / "m")
    assert (loaded.record_["trial"], loaded.record_["figures"]) == ({"array": "text"}, [0.5, None])
    assert loaded.record_["parameters"]["class_weight"] == {"1": 2}
    assert not hasattr(loaded.fit(X, y), "record_")


def test_fit_and_predict_commands(cli, table, tmp_path):
    X, y = table
    train, new, model = tmp_path / "train.csv", tmp_path / "new.csv", tmp_path / "m.kernrec"
    X.assign(kind=y).to_csv(train, index=False)
    fitted = cli("fit", train, "-o", model, "--json", "--report", tmp_path / "fit.html").json
    assert {"data", "kernel", "params"} <= fitted.keys()
    assert "Default RBF" in (tmp_path / "fit.html").read_text(encoding="utf-8")
    expected = AutoSVC().fit(X, y).predict(X).tolist()
    assert cli("predict", model, train, "--json").json["predictions"] == expected

    X[X.columns[::-1]].assign(extra=1).to_csv(new, index=False)
    assert cli("predict", model, new).out.splitlines() == expected
    cli("predict", model, new, "-o", tmp_path / "out.csv", "--probabilities")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert list(written) == ["kind", "p(01)", "p(=sum)", "p(NA)"]
    assert set(written["kind"]) == {"01", "NA", "'=sum"}

    X.assign(shade="unheard of").to_csv(new, index=False)
    assert len(cli("predict", model, new, "--json").json["predictions"]) == len(X)
    X.drop(columns="proline").to_csv(new, index=False)
    refusal = cli("predict", model, new)
    assert refusal.code == 2
    assert "proline" in refusal.err
    assert cli("predict", train, new).code == 2
    assert cli("fit", train, "-o", train).code == 2
    for taken, fault in ((train, "would not be a .csv"), (model, "would overwrite")):
        assert fault in cli("fit", train, "-o", model, "--report", taken).err


def test_labels_written_as_floats_match_and_saving_again_keeps_the_file_as_it_was(cli, tmp_path):
    train, new, model = tmp_path / "train.csv", tmp_path / "new.csv", tmp_path / "m"
    for path, ending in ((train, ""), (new, ".0")):
        path.write_text(
            "share,kind\n" + "".join(f"{k * 7 % 20 + k % 2 * 70}%,{k % 2}{ending}\n" for k in range(40))
        )
    assert cli("fit", train, "-o", model).code == 0
    assert cli("predict", model, new, "--json").json["accuracy"] == 1
    AutoSVC.load(model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


def test_a_model_fitted_in_python_remembers_how_its_table_was_read(cli, tmp_path):
    train = tmp_path / "train.csv"
    train.write_text("mass,kind\n" + "".join(f"{k % 7 + k % 2 * 50}.4 kg,{'ab'[k % 2]}\n" for k in range(40)))
    table = read_table(train)
    model = AutoSVC().fit(table.X[:30], table.y[:30])
    assert model.predict(model.read_rows(train)).tolist() == list("ab" * 20)
    model.save(tmp_path / "m")
    assert cli("predict", tmp_path / "m", train, "--json").json["accuracy"] == 1


def test_a_model_from_python_serves_the_command(cli, saved, table, tmp_path):
    table[0].to_csv(tmp_path / "new.csv", index=False)
    predictions = cli("predict", saved, tmp_path / "new.csv", "--json").json["predictions"]
    assert predictions == AutoSVC.load(saved).predict(table[0]).tolist()


def test_python_reads_new_files_as_the_command_does(table, saved, tmp_path, cli):
    (X, y), new = table, tmp_path / "new.csv"
    X.iloc[:, ::-1].assign(id=range(len(X)), kind=y).to_csv(new, index=False)
    model = AutoSVC.load(saved)
    np.testing.assert_allclose(model.predict_proba(model.read_rows(new)), model.predict_proba(X))
    assert cli("predict", saved, new, "--target", "kind", "--json").json["accuracy"] == model.score(X, y)


def test_predict_warns_of_an_empty_column(table, saved, tmp_path, cli):
    table[0].assign(proline=np.nan).to_csv(tmp_path / "new.csv", index=False)
    assert "No row has a value for 'proline'" in cli("predict", saved, tmp_path / "new.csv").err


def test_text_that_never_repeats_is_warned_of(table, caplog):
    X, y = table
    AutoSVC().fit(X.assign(day=pd.date_range("2024-01-01", periods=len(X)).astype(str)), y)
    assert "'day' holds text that hardly repeats" in caplog.text
    assert "shade" not in caplog.text


@pytest.mark.parametrize("labels", [[0, 1, 2], ["a", "the longest", "z"]])
def test_a_class_of_no_weight_keeps_its_column_of_probabilities(labels, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.array(labels * 20)
    model = AutoSVC().fit(X, y, sample_weight=y != labels[1])
    model.save(tmp_path / "m")
    loaded = AutoSVC.load(tmp_path / "m")
    assert loaded.classes_.tolist() == labels
    AutoSVC().fit(X[y != labels[1]], y[y != labels[1]]).save(tmp_path / "other", record=loaded.record_)
    assert AutoSVC.load(tmp_path / "other").classes_.tolist() == labels[::2]
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
