"""Time and text through `fit`, `predict` and `assess`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsClassifier

from kernrec_core import InputError, assess


def spells(rows=400):
    """The class comes in spells of 20 days. `drift` tells them apart, and says nothing of later ones."""
    random = np.random.default_rng(0)
    spell = np.arange(rows) // 20
    frame = pd.DataFrame(
        {"day": pd.date_range("2021-01-01", periods=rows), "drift": spell + random.random(rows) / 2}
    )
    return frame.assign(demand=np.array(["high", "low"])[spell % 2])


@pytest.fixture
def fit(cli, tmp_path):
    def run(frame, *options):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return cli("fit", tmp_path / "t.csv", "-o", tmp_path / "m", "--method", "svm", *options)

    return run


@pytest.mark.parametrize(("dropped", "time"), [([], "day"), (["day"], "rows")])
def test_a_flattering_order_is_named_and_time_removes_the_flattery(fit, dropped, time):
    frame = spells().drop(columns=dropped)
    frame = frame.sample(frac=1, random_state=0) if time == "day" else frame
    random, forward = (
        fit(frame, "--json", "--method", "auto", *more).json for more in ([], ["--time", time])
    )
    (warning,) = [text for text in random["warnings"] if f"--time {time}" in text]
    assert f"{random['assessment']['auc']:.3f} on rows drawn at random" in warning
    assert forward["assessment"]["accuracy"] < 0.7 < 0.85 < random["assessment"]["accuracy"]
    assert not [text for text in forward["warnings"] if "--time" in text]
    periods = forward["assessment"]["periods"]
    assert [period["rows"] for period in periods] == [40] * 5
    assert (periods[0]["from"], periods[-1]["to"]) == (
        ("2021-07-20", "2022-02-04") if time == "day" else ("201", "400")
    )


def test_a_date_that_does_not_matter_draws_no_warning(fit):
    frame = spells()
    frame["drift"] = np.random.default_rng(1).normal(size=400)
    frame["demand"] = frame.drift + np.random.default_rng(2).normal(size=400) > 0
    assert fit(frame, "--json").json["warnings"] == []


def test_the_periods_are_shown_again_by_describe_and_in_the_report(fit, cli, tmp_path):
    frame = spells().assign(demand=lambda frame: frame.drift + np.random.default_rng(1).normal(size=400))
    assert "Score by period" in fit(frame, "--time", "day", "--report", tmp_path / "r.html").out
    assert "baseline RMSE" in cli("describe", tmp_path / "m").out
    assert "2021-07-20" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_assess_tests_each_period_on_a_model_of_the_earlier_rows():
    y = np.arange(120.0)
    result = assess(DummyRegressor(), y[:, None], y, time=y, cv=2)
    # The means of the first 60 and 90 rows are 45 and 60 below those of the 30 that follow.
    assert (result.method, result.mae) == ("later rows", pytest.approx((45 + 60) / 2))
    assert [period["mae"] for period in result.periods] == pytest.approx([45, 60])
    with pytest.raises(InputError, match="time decides the splits"):
        assess(DummyRegressor(), y[:, None], y, time=y, repeats=2)


def test_time_with_groups_tests_later_rows_of_unseen_subjects():
    random = np.random.default_rng(0)
    subject, visit = np.arange(600) % 60, np.arange(600) // 60
    X, y = (
        random.normal(size=(60, 2))[subject] + random.random((600, 2)) / 1e4,
        random.integers(2, size=60)[subject],
    )
    known, unseen = (assess(KNeighborsClassifier(1), X, y, time=visit, groups=g) for g in (None, subject))
    assert unseen.accuracy < 0.7 < known.accuracy == 1


def test_words_are_named_and_a_file_without_the_text_draws_a_warning(fit, cli, tmp_path):
    random = np.random.default_rng(0)
    words = random.choice(["rude", "car", "trip", "seat", "very", "the", "late", "red"], (200, 5))
    frame = pd.DataFrame({"review": list(map(" ".join, words)), "km": random.random(200)})
    found = fit(frame.assign(rating=np.where((words == "rude").any(axis=1), "bad", "good")), "--json").json
    assert (found["words"]["review"]["bad"][0], next(iter(found["importance"]))) == ("rude", "review")
    frame[["km"]].to_csv(tmp_path / "new.csv", index=False)
    done = cli("predict", tmp_path / "m", tmp_path / "new.csv")
    assert (done.code, "No row has text in 'review'" in done.err) == (0, True)
