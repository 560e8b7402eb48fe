"""Exported files, run in onnxruntime on other rows than those that `export` itself tries."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from kernrec_core import AutoSVC, AutoSVR, DistanceKernel, InputError, Kernel
from kernrec_core.catalog import component_names

FROZEN = Path(__file__).parents[1] / "compatibility"
TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}


def table(rows, seed=0):
    """Tenths put new rows on the edges of bins, and tie with knots that float32 misses."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "length": random.normal(5, 2, rows).round(2),
            "dose": random.integers(0, 8, rows) / (20 if seed else 10),
            "share": np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 4, rows) * 3 / 10),
            "site": random.choice(["north", "south", "west", ""], rows),
        }
    )
    signal = np.sin(X.length) + (X.dose * 10).round() % 2 + X.share.fillna(2) / 2 + (X.site == "west")
    return X, (signal + random.normal(0, 0.2, rows)).to_numpy()


def classes_of(signal, count=3):
    return np.array(["a", "b", "c"])[np.digitize(signal, np.quantile(signal, np.arange(1, count) / count))]


def answers(path, X):
    session = onnxruntime.InferenceSession(str(path))
    feed = {
        each.name: X[[name]].astype(object).fillna("" if each.type == "tensor(string)" else np.nan)
        for each, name in zip(session.get_inputs(), X, strict=True)
    }
    types = {each.name: TYPES[each.type] for each in session.get_inputs()}
    return session.run(None, {name: x.to_numpy(types[name]) for name, x in feed.items()})


def types_of(path):
    return {each.name: TYPES[each.type] for each in onnxruntime.InferenceSession(str(path)).get_inputs()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


def assert_exported(model, path, X=None):
    X = table(300, 1)[0] if X is None else X
    model.to_onnx(path)
    assert np.float64 not in types_of(path).values()  # which would hide faults in rounding
    found = answers(path, X)
    if isinstance(model, AutoSVR):
        np.testing.assert_allclose(found[0], model.predict(X), atol=1e-4 * model.predict(X).std())
    else:
        np.testing.assert_allclose(found[1], model.predict_proba(X), atol=1e-4)
        assert found[0].tolist() == model.predict(X).tolist()


@pytest.mark.filterwarnings("ignore:.*meant for unscaled columns")
@pytest.mark.parametrize(
    "kernel",
    [*component_names("kernels"), {"sigmoid": {"printed": True}}, {"circular": {"printed": True}}],
    ids=str,
)
def test_every_kernel(kernel, path):
    X, signal = table(60)
    assert_exported(AutoSVC([kernel], C=3, scaling="rank", cv=2).fit(X, classes_of(signal)), path)


@pytest.mark.parametrize("scaling", ["none", "range", "relevance", "whitened", "learned_map"])
def test_every_scaling(scaling, path):
    assert_exported(AutoSVR(["rbf"], C=3, scaling=scaling, cv=2).fit(*table(60)), path)


@pytest.mark.parametrize("count", [2, 3])
def test_a_blend_with_class_weights(count, path):
    X, signal = table(200)
    model = AutoSVC(class_weight={"a": 3}).fit(X, classes_of(signal, count))
    assert len(model._model.members) > 1
    assert_exported(model, path)
    made = onnx.load(path)
    onnx.checker.check_model(made, full_check=True)
    assert {entry.domain for entry in made.opset_import} == {"", "ai.onnx.ml"}
    assert json.loads(made.metadata_props[0].value) == model.classes_.tolist()
    assert [part.shape for part in answers(path, X[:0])] == [(0,), (0, count)]
    np.testing.assert_allclose(answers(path, X[:1])[1], model.predict_proba(X[:1]), atol=1e-4)


def test_the_learned_kernel_in_many_cells_with_a_rare_class(path):
    X, signal = table(3000)
    y = np.where(X.length > 9.7, "rare", classes_of(signal, 2))
    model = AutoSVC(method="learned").fit(X, y)
    learned = model._model.members[0].model
    assert learned.rare_classes is not None and len(learned.terms[-1].centres) > 2
    np.testing.assert_allclose(model.predict_proba(X[:3]), model.predict_proba(X)[:3], atol=1e-5)
    assert_exported(model, path)


def test_a_regression_on_the_logarithm(path):
    X, signal = table(200)
    model = AutoSVR().fit(X, np.exp(2 * signal))
    assert any("logarithm" in member.method for member in model._model.members)
    assert_exported(model, path)


def test_labels_follow_the_votes_of_one_svm_and_keep_their_type(path):
    X = table(80)[0]
    y = np.random.default_rng(0).permutation(np.arange(80) % 5 * 10)
    model = AutoSVC([{"rbf": {"gamma": 0.3}}], C=1, scaling="none").fit(X, y, sample_weight=y != 20)
    assert model._model.members[0].calibration.follows_votes
    assert_exported(model, path)


def test_columns_that_float32_would_spoil_take_float64(path):
    random = np.random.default_rng(0)
    hours, flag = random.integers(0, 24 * 60, 300), random.integers(0, 2, 300)
    X = pd.DataFrame(
        {
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"),
            "serial": 1e9 + random.integers(0, 40, 300),
            "sum": np.where(random.random(300) < 0.3, 1.0, np.where(flag, 0.1 + 0.2, 0.3)),
            "year": 2014.0 + random.integers(0, 2, 300),
        }
    )
    model = AutoSVR(method="learned").fit(X, hours % 24 / 8 + X.serial % 2 + flag)
    model.to_onnx(path)
    assert list(types_of(path).values()) == [np.float64, np.float64, np.float64, np.float32]
    days = (X.seen - pd.Timestamp(0)) / pd.Timedelta(days=1)
    np.testing.assert_allclose(answers(path, X.assign(seen=days))[0], model.predict(X), atol=1e-4)
    model.to_onnx(path, double=True)
    assert types_of(path)["year"] is np.float64


@pytest.mark.parametrize("method", ["svm", "learned"])
def test_computed_numbers_that_hang_on_their_last_digit_take_float64(method, path):
    steps = np.random.default_rng(0).choice([0, 1, 2, 4, 5, 6], 100)
    options = {"kernels": ["rbf"], "C": 1, "scaling": "rank"} if method == "svm" else {}
    X = pd.DataFrame({"sevenths": steps / 7, "tenths": steps / 10})
    AutoSVR(method=method, cv=2, **options).fit(X, steps % 2).to_onnx(path)
    assert list(types_of(path).values()) == [np.float64, np.float32]


def test_binned_numbers_of_many_digits_take_float64(path):
    steps = np.random.default_rng(0).permutation(100) ** 2
    X = pd.DataFrame({"noisy": steps * 0.1, "long": np.log1p(steps), "clean": steps / 10})
    AutoSVR(method="learned", cv=2).fit(X, np.sqrt(steps)).to_onnx(path)
    assert list(types_of(path).values()) == [np.float64, np.float64, np.float32]


def test_many_categories(path):
    X, signal = table(200)
    X["site"] = [f"site {k % 40}" for k in range(200)]
    model = AutoSVR(["rbf"], C=3, scaling="standard", cv=2, text=[]).fit(X, signal)
    assert_exported(model, path, X)
    np.testing.assert_allclose(
        [answers(path, X[:1])[0], model.predict(X[:1])], model.predict(X)[0], rtol=1e-6
    )


def test_a_column_that_was_float32_in_training_stands_for_itself(path):
    single = {"length": np.float32, "dose": np.float32}
    X, signal = table(200)
    assert_exported(
        AutoSVR(method="learned").fit(X.astype(single), signal), path, table(300, 1)[0].astype(single)
    )


def test_the_command_keeps_spellings_and_missing_codes(cli, path, tmp_path):
    X, signal = table(80)
    X = X.fillna(-99.9).rename(columns={"dose": "label"})
    X.assign(kind=classes_of(signal)).to_csv(tmp_path / "rows.csv", index=False)
    saved = tmp_path / "model.kernrec"
    assert cli("fit", tmp_path / "rows.csv", "-o", saved, "--missing", "-99.9", "--no-assess").code == 0
    found = cli("export", saved, "-o", path, "--json").json
    assert [each["name"] for each in found["inputs"]] == ["length", "label_", "share", "site"]
    assert found["outputs"] == ["label", "probabilities"]
    X["site"] = np.resize(["WEST", "South", "NA", "east", "north"], 80)
    np.testing.assert_allclose(answers(path, X)[1], AutoSVC.load(saved).predict_proba(X), atol=1e-4)
    assert cli("export", saved, "-o", saved).code == 2


@pytest.mark.parametrize("name", ["1", "2", "2-learned", "2-sparse", "3"])
def test_stored_models_give_the_answers_that_they_gave_then(cli, name, path):
    saved = FROZEN / f"model-{name}.kernrec"
    assert cli("export", saved, "-o", path).code == 0
    X = AutoSVC.load(saved).read_rows(FROZEN / ("new-rows.svm" if name == "2-sparse" else "new-rows.csv"))
    if name == "2-sparse":
        found = onnxruntime.InferenceSession(str(path)).run(None, {"X": X.toarray().astype(np.float32)})
    else:
        found = answers(path, X[list(types_of(path))])
    then = json.loads(saved.with_suffix(".json").read_text(encoding="utf-8"))
    np.testing.assert_allclose(found[1], then["probabilities"], atol=1e-4)


class Overlap(Kernel):
    width_parameter = None

    def __call__(self, A, B):
        return np.exp(-np.abs(A[:, None] - B).max(axis=2))


class Bessel(DistanceKernel):
    width_parameter = None

    def of_squared_distance(self, squared):
        return 1 / np.i0(squared / 10)


class Aliased(DistanceKernel):
    """Tracing does not see that a view was changed."""

    width_parameter = None

    def of_squared_distance(self, squared):
        values = np.exp(-squared / 10)
        view = values[None]
        view *= values
        return values


def test_a_foreign_kernel_is_traced(path):
    assert_exported(AutoSVR([Overlap()], C=1, scaling="standard", cv=2).fit(*table(60)), path)


@pytest.mark.parametrize(
    ("kernel", "message"), [(Bessel(), "Bessel cannot be exported.*i0"), (Aliased(), "would differ by up to")]
)
def test_what_cannot_be_exported_faithfully_is_refused(kernel, message, path):
    path.write_text("old")
    with pytest.raises(InputError, match=message):
        AutoSVR([kernel], C=1, scaling="standard", cv=2).fit(*table(60)).to_onnx(path)
    assert path.read_text() == "old"


def test_text_is_refused_by_name(path):
    X, signal = table(60)
    X["remark"] = [f"row {k} looks {word}" for k, word in enumerate(classes_of(signal))]
    with pytest.raises(InputError, match=r"words in 'remark'.*--drop"):
        AutoSVR(["rbf"], C=1, text=["remark"], cv=2).fit(X, signal).to_onnx(path)
    assert not path.exists()
