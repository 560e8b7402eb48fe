"""Wide sparse tables, from the matrix or file to the saved model."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC

from kernrec_core import AutoSVC, InputError, Kernel, KernelSVC, evaluate, read_table, recommend
from kernrec_plugins.preprocessing.training import training_data
from kernrec_plugins.tables.new_rows import read_test


def documents(rows=240, width=5000, classes=3, seed=0):
    """Counts of words with Zipf's frequencies; each class has twenty more of its own."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % classes
    common = rng.zipf(1.3, (rows, 25)) % width
    words = np.column_stack([common, 100 + 20 * y[:, None] + rng.integers(20, size=(rows, 5))])
    cells = np.repeat(np.arange(rows), 30).astype(np.int32), words.ravel().astype(np.int32)
    return sparse.csr_array((np.ones(words.size), cells), shape=(rows, width)), y


@pytest.mark.parametrize(
    ("name", "rows", "memory_mb"),
    # Little memory, or many rows, rules out the whole Gram matrix.
    [("rbf", 240, 100), ("linear", 240, 100), ("rbf", 240, 0.05), ("linear", 2002, 100)],
)
def test_unscaled_it_is_svc_even_on_words_that_training_lacked(name, rows, memory_mb):
    (X, y), new = documents(rows, classes=2), documents(seed=1)[0]
    expected = SVC(kernel=name, gamma=0.02, tol=1e-6).fit(X, y).decision_function(new)
    model = KernelSVC(name, gamma=0.02 if name == "rbf" else 1, scaling="none", memory_mb=memory_mb).fit(X, y)
    np.testing.assert_allclose(model.decision_function(new), expected, atol=5e-3)
    np.testing.assert_allclose(model.decision_function(new.toarray()), expected, atol=5e-3)


def test_unscaled_it_is_svc_on_frames_and_files_too(tmp_path):
    (X, y), new = documents(60, width=600, classes=2), documents(30, width=600, seed=1)[0].toarray()
    expected = SVC(gamma=0.02, tol=1e-6).fit(X, y).decision_function(new)
    model = KernelSVC(gamma=0.02, scaling="none").fit(X, y)
    named = pd.DataFrame(new).add_prefix("x")
    for frame in pd.DataFrame(new), named.assign(id=9), named.iloc[:, ::-1], named.astype("Float64"):
        np.testing.assert_allclose(model.decision_function(frame), expected, atol=5e-3)
    with pytest.raises(InputError, match="infinity"):
        model.predict(named.assign(**{f"x{np.setdiff1d(range(600), X.indices)[0]}": np.inf}))
    named.rename(columns=str.upper).to_csv(tmp_path / "new.csv", index=False)
    auto = AutoSVC({"rbf": {"gamma": 0.02}}, C=1, scaling="none").fit(X, y)
    from_file = auto.predict_proba(auto.read_rows(tmp_path / "new.csv"))
    np.testing.assert_allclose(from_file, auto.predict_proba(new))


def test_rank_is_the_root_of_tfidf_in_rows_of_unit_length():
    X, y = documents(classes=2)
    X = X / X.max()  # within [-1, 1], so the encoding changes nothing
    rooted = TfidfTransformer(norm="l1").fit_transform(X).sqrt()
    expected = SVC(gamma=0.5, tol=1e-6).fit(rooted, y).decision_function(rooted)
    model = KernelSVC(gamma=0.5, scaling="rank").fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=5e-3)


def test_range_divides_each_column_by_its_largest_value():
    X, y = documents(classes=2)
    X = X / X.max()  # within [-1, 1], so the encoding changes nothing
    scaled = MaxAbsScaler().fit_transform(X)
    expected = SVC(gamma=0.05, tol=1e-6).fit(scaled, y).decision_function(scaled)
    model = KernelSVC(gamma=0.05, scaling="range").fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=5e-3)


def test_a_column_in_large_units_neither_drowns_the_others_nor_is_lost():
    (X, y), noise = documents(classes=2), np.random.default_rng(0).uniform(size=(240, 1))
    drowning = sparse.hstack([X, 1e6 * noise], format="csr")
    assert KernelSVC(C=10).fit(drowning[:160], y[:160]).score(drowning[160:], y[160:]) > 0.85
    year = sparse.hstack([X, 2000 + 20 * noise.round()], format="csr")
    late = noise[:, 0] > 0.5
    assert KernelSVC(C=10).fit(year[:160], late[:160]).score(year[160:], late[160:]) > 0.85


def test_a_missing_value_counts_as_its_columns_mean():
    X, y = documents()
    X, mean = X.tolil(), X[1:, [1]].mean()
    X[0, 1] = np.nan
    with_missing = KernelSVC().fit(X, y).decision_function(X)
    X[0, 1] = mean
    np.testing.assert_allclose(with_missing, KernelSVC().fit(X, y).decision_function(X), atol=5e-3)


def test_a_plugins_numpy_kernel_gets_dense_rows():
    class Dot(Kernel):
        def fit(self, X):
            self.largest_ = float(np.abs(X).max())
            return self

        def __call__(self, A, B):
            return np.einsum("ik,jk->ij", A, B) / self.largest_

    X, y = documents(60, classes=2)
    expected = SVC(kernel="linear", tol=1e-6).fit(X / X.max() ** 0.5, y).decision_function(X / X.max() ** 0.5)
    np.testing.assert_allclose(
        KernelSVC(Dot(), scaling="none").fit(X, y).decision_function(X), expected, atol=5e-3
    )


def test_width_costs_nothing_and_no_column_is_dropped():
    X, y = documents(width=2**30)
    AutoSVC(["rbf"]).fit(*documents(60))  # imports and compiles
    tracemalloc.start()
    model = AutoSVC(["rbf"]).fit(X[:180], y[:180])
    accuracy, peak = model.score(X[180:], y[180:]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.9
    assert peak < 2**25
    assert training_data(X, y)[0].kept == tuple(np.unique(X.indices))


def test_evaluate_and_recommend():
    X, y = documents()
    assert evaluate(X, y, kernels=["linear", "rbf"], repeats=1, scaling="rank").auc.mean() > 0.95
    assert "fullest of its" in recommend(X, y).warnings[0]


def test_copied_rows_are_noticed(caplog):
    X, y = documents()
    evaluate(X, y, kernels="linear", repeats=1)
    assert "copies" not in caplog.text
    evaluate(sparse.vstack([X, X]), np.tile(y, 2), kernels="linear", repeats=1)
    assert "240 of the 480 rows are copies" in caplog.text


@pytest.mark.parametrize(("scaling", "zero_based"), [("rank", False), ("none", True)])
def test_files_give_what_matrices_do(cli, tmp_path, scaling, zero_based):
    (X, y), (new, truth) = documents(), documents(90, seed=1)
    train, test, model = (str(tmp_path / name) for name in ("train.svm", "test.svm", "model.kernrec"))
    X = sparse.hstack([np.ones((240, 1)), X], format="csr")  # shows whether a file counts from 0
    new = sparse.hstack([np.ones((90, 1)), new], format="csr")
    dump_svmlight_file(X, y, train, zero_based=zero_based)
    dump_svmlight_file(new, truth, test, zero_based=zero_based)
    assert cli("fit", train, "-o", model, "--scaling", scaling, "--kernels", "rbf", "--no-assess").code == 0
    table = read_table(train)
    expected = AutoSVC(["rbf"], scaling=scaling).fit(X, y.astype(str)).predict_proba(new)
    found = cli("predict", model, test, "--probabilities", "--json").json
    np.testing.assert_allclose(found["probabilities"], expected, atol=1e-6)
    assert AutoSVC.load(model).score(table.X, table.y) > 0.9


def test_a_sparse_test_file_gets_the_training_files_columns(tmp_path):
    (X, y), new = documents(), documents(30, seed=1)[0]
    X, new = (sparse.hstack([np.ones((Z.shape[0], 1)), Z], format="csr") for Z in (X, new))
    dump_svmlight_file(X, y, str(tmp_path / "train.svm"), zero_based=False)
    dump_svmlight_file(new, y[:30], str(tmp_path / "test.svm"), zero_based=False)
    train = read_table(tmp_path / "train.svm", labels="auto")
    found = read_test(tmp_path / "test.svm", train)[0]
    np.testing.assert_array_equal(sparse.csr_array(found).toarray(), new[:, : train.X.shape[1]].toarray())


def test_a_model_file_with_a_wild_index_is_refused(tmp_path):
    path, model = tmp_path / "model.kernrec", AutoSVC(["linear"]).fit(*documents(60))
    model._model.members[0].svm.support_vectors.indices[-1] = 10**8
    model.save(path)
    with pytest.raises(InputError, match="damaged"):
        AutoSVC.load(path)


def test_bad_input_is_refused():
    X, y = documents(60)
    with pytest.raises(InputError, match="not for a sparse table"):
        KernelSVC(scaling="whitened").fit(X, y)
    with pytest.raises(InputError, match="expecting 5000"):
        KernelSVC().fit(X, y).predict(X[:, :600])
    for constant in (0 * X, X[[0] * 60]):
        with pytest.raises(InputError, match="No column varies"):
            AutoSVC().fit(constant, y)
    X.data[-1] = np.inf
    with pytest.raises(InputError, match="infinity in row 60"):
        KernelSVC().fit(X, y)
