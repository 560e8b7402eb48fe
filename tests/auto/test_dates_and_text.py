"""Forward validation, the parts of dates, and text, through the estimators."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from kernrec_core import AutoSVC, AutoSVR, InputError, KernelSVC, read_table
from kernrec_plugins.grouping import forward_splits

WORDS = np.array([f"{a}{b}o" for a in "bcdfghklmnprst" for b in "aeiuy"])


def stamps(rows, days, seed=0):
    seconds = np.sort(np.random.default_rng(seed).integers(days * 86_400, size=rows))
    return pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(seconds, "s"))


def reviews(rows, seed=0):
    """The first ten words raise the number, and the next ten lower it. `price` adds as much again."""
    random = np.random.default_rng(seed)
    drawn = random.integers(len(WORDS), size=(rows, 12))
    X = pd.DataFrame({"review": [" ".join(WORDS[row]) for row in drawn], "price": random.normal(size=rows)})
    return X, (drawn < 10).sum(axis=1) - ((drawn >= 10) & (drawn < 20)).sum(axis=1) + X.price.to_numpy()


@pytest.mark.parametrize("seed", range(20))
def test_forward_splits_test_later_rows_of_other_groups(seed):
    random = np.random.default_rng(seed)
    times, y = random.integers(30, size=300).astype(float), random.integers(2, size=300)
    groups = [None, random.integers(20, size=300), times.astype(int) // 4][seed % 3]
    splits = forward_splits(y, times, groups, 3, 0.5, seed)
    assert len(splits) == 3
    for train, test in splits:
        assert times[train].max() < times[test].min()
        assert groups is None or not set(groups[train]) & set(groups[test])
    tested = np.concatenate([split.test for split in splits])
    assert len(set(tested)) == len(tested)
    assert groups is not None or set(tested) == set(np.flatnonzero(times >= times[tested].min()))


def test_time_takes_the_flattery_out_of_the_search():
    """The class comes in spells, which the date gives away only for rows among the training ones."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"day": np.arange(600), "noise": random.normal(size=600)})
    y, order = np.arange(600) // 25 % 2, random.permutation(600)
    forward = AutoSVC(scoring="accuracy").fit(X.iloc[order], y[order], time="day")
    assert forward.best_score_ < 0.7 < 0.85 < AutoSVC(scoring="accuracy").fit(X, y).best_score_
    assert "300 later rows in 3 periods" in forward.plan_


@pytest.mark.parametrize("rows", [200, 1800])
def test_classes_may_come_and_go_with_time(rows):
    x = np.random.default_rng(0).normal(size=(rows, 2))
    y = (x[:, 0] > 0).astype(int)
    y[:10], y[-10:] = 2, 3
    model = AutoSVC().fit(x, y, time=np.arange(rows))
    assert model.predict([[-2, 0], [2, 0]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("options", "time", "message"),
    [
        ({}, "dya", "Did you mean 'day'"),
        ({}, [1.0, np.nan] * 20, "missing in 20 of the rows, first in row 2"),
        ({}, ["soon"] * 40, "numbers or dates"),
        ({}, [1, 2], "40 rows"),
        ({"cv": [([0, 1], [2, 3])]}, "day", "number of periods"),
        ({"text": "remark"}, None, "'remark', which X lacks"),
    ],
)
def test_a_bad_time_or_text_is_refused(options, time, message):
    with pytest.raises(InputError, match=message):
        AutoSVC(**options).fit(pd.DataFrame({"day": np.arange(40)}), [0, 1] * 20, time=time)


@pytest.mark.parametrize("time", [[3] * 40, [0, 1] * 20])
def test_a_time_that_cannot_split_the_rows_draws_a_warning(time, caplog):
    AutoSVC().fit(np.arange(40)[:, None], [0, 1] * 20, time=time)
    assert "cannot be split by time" in caplog.text


def test_office_hours_are_found_in_later_rows_without_an_alarm(caplog, tmp_path):
    when = stamps(1200, 120)
    X, y = when.to_frame("when"), when.dt.hour.between(9, 16) & (when.dt.day_of_week < 5)
    AutoSVC().fit(X[:800], y[:800]).save(tmp_path / "m")
    model = AutoSVC.load(tmp_path / "m")
    assert model.score(X[800:], y[800:]) > 0.95
    assert not caplog.text
    assert "parts of 'when': hour, weekday (" in " ".join(model.notes_)
    assert AutoSVC(date_parts=False).fit(X[:800], y[:800]).score(X[800:], y[800:]) < 0.85


def test_a_season_carries_over_to_the_next_year():
    when = stamps(600, 3 * 365).dt.normalize()
    X, y = when.to_frame("when"), np.cos(2 * np.pi * when.dt.day_of_year / 365)
    models = [AutoSVR(date_parts=parts).fit(X[:400], y[:400], time="when") for parts in (False, True)]
    without, with_season = (model.score(X[400:], y[400:]) for model in models)
    assert without < 0.3 < 0.8 < with_season


@pytest.fixture(scope="module")
def reader():
    X, number = reviews(600)
    return AutoSVC().fit(X, number > 0)


def test_text_is_used_beside_the_other_columns(reader):
    (X, number), (new, later) = reviews(600), reviews(500, seed=1)
    peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()).fit(X.review, number > 0)
    alone = AutoSVC().fit(X[["review"]], number > 0)
    of_peer = roc_auc_score(later > 0, peer.decision_function(new.review))
    assert roc_auc_score(later > 0, alone.decision_function(new[["review"]])) > of_peer - 0.01
    assert roc_auc_score(later > 0, reader.decision_function(new)) > of_peer + 0.03
    assert r2_score(later, AutoSVR().fit(X, number).predict(new)) > 0.7
    three = AutoSVC().fit(X, np.digitize(number, [-1, 1]))
    assert three.score(new, np.digitize(later, [-1, 1])) > 0.65


def test_text_earns_no_trust_from_random_labels_or_from_its_own_group():
    X, _ = reviews(100)
    subject = np.repeat(np.arange(100), 4)
    X = pd.DataFrame({"review": X.review[subject] + [f" take {k}" for k in range(400)]})
    y = np.random.default_rng(0).integers(2, size=100)[subject]
    assert AutoSVC(scoring="roc_auc").fit(X, y, groups=subject).best_score_ < 0.7


def test_a_saved_model_reads_text_from_files_and_warns_if_it_is_absent(reader, tmp_path, caplog):
    new, _ = reviews(20, seed=1)
    reader.save(tmp_path / "m")
    new.to_csv(tmp_path / "new.csv", index=False)
    model = AutoSVC.load(tmp_path / "m")
    found = model.predict_proba(model.read_rows(tmp_path / "new.csv"))
    np.testing.assert_allclose(found, reader.predict_proba(new), atol=1e-6)
    assert not caplog.text
    new[["price"]].to_csv(tmp_path / "new.csv", index=False)
    for rows in new[["price"]], model.read_rows(tmp_path / "new.csv"):
        caplog.clear()
        assert len(model.predict(rows)) == 20
        assert [record.message[:27] for record in caplog.records] == ["No row has text in 'review'"]


@pytest.mark.parametrize("key", ["idf", "coef"])
def test_a_vocabulary_must_fit_its_arrays(reader, tmp_path, key):
    reader.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as sound, zipfile.ZipFile(tmp_path / "altered", "w") as altered:
        short = json.loads(sound.read("model.json"))["derived"]["texts"][0][key]["array"]
        np.save(content := io.BytesIO(), np.load(io.BytesIO(sound.read(short)))[1:])
        for name in sound.namelist():
            altered.writestr(name, content.getvalue() if name == short else sound.read(name))
    with pytest.raises(InputError, match="text's"):
        AutoSVC.load(tmp_path / "altered")


def test_a_files_text_is_read_by_a_search_and_left_out_by_a_plain_svm():
    X, number = reviews(200)
    content = X.assign(code=X.review.str[:3], y=number > 0).to_csv(index=False).encode()
    table = read_table("t.csv", content=content, text="code")
    assert table.summary()["text"] == ["review", "code"]
    assert "words in 'review', 'code'" in " ".join(AutoSVC().fit(table.X, table.y).notes_)
    assert KernelSVC().fit(table.X, table.y).feature_names_in_.tolist() == ["price", "code"]
    table = read_table("t.csv", content=content, categorical="review")
    assert "words in" not in " ".join(AutoSVC().fit(table.X, table.y).notes_)


def test_a_files_time_may_be_a_dropped_column_or_the_order_of_rows():
    content = b"day,x,y\n2024-01-03,1,a\n2024-01-01,2,b\n2024-01-02,3,a\n"
    table = read_table("t.csv", content=content, time="day", drop=["day"])
    assert (list(table.X), pd.DatetimeIndex(table.times).day.tolist()) == (["x"], [3, 1, 2])
    assert read_table("t.csv", content=content, time="rows").times.tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="line 3, column 'day': the time is missing"):
        read_table("t.csv", content=content.replace(b"2024-01-01", b""), time="day")
