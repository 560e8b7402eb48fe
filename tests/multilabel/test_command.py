"""`kernrec multilabel` and the two recipe steps."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import f1_score, hamming_loss, label_ranking_loss

from kernrec_core import InputError, component
from kernrec_core.execution import executor
from kernrec_core.recipes.runner import run_recipe
from kernrec_plugins.cluster.processes import Processes
from kernrec_plugins.tables.table import read_frame

LABELS, COLUMNS = ["p", "q", "r", "s"], list("abcde")
XML = '<labels xmlns="http://mulan.sourceforge.net/labels">{}</labels>'.format(
    "".join(f'<label name="{name}"/>' for name in LABELS)
)


class Inline(executor.Executor):
    """Spares each test the start of a process, and counts the tasks."""

    count = 0

    def run(self, function, tasks):
        for tag, arguments in tasks:
            self.count += 1
            yield executor.TaskResult(tag, *executor.attempt(executor.pack(function, arguments)))


@pytest.fixture(autouse=True)
def inline(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    found = Inline()
    monkeypatch.setattr(Processes, "run", found.run)
    return found


@pytest.fixture
def parts(problem):
    """Training and test rows. The last label is never on in the test rows."""
    frame = pd.DataFrame(problem[0], columns=COLUMNS).join(pd.DataFrame(problem[1], columns=LABELS))
    train, test = frame[:100], frame[100:].assign(s=0)
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    return train, test


def arff(frame, relation="t"):
    declared = "".join(f"@attribute {name} {'{0,1}' if name in LABELS else 'numeric'}\n" for name in frame)
    return f"@relation '{relation}'\n{declared}@data\n{frame.to_csv(index=False, header=False)}"


def libsvm(frame):
    labels = (",".join(map(str, np.flatnonzero(row))) for row in frame[LABELS].to_numpy())
    cells = (" ".join(f"{j}:{x}" for j, x in enumerate(row, 1)) for row in frame[COLUMNS].to_numpy())
    return "".join(f"{first} {rest}\n" for first, rest in zip(labels, cells, strict=True))


@pytest.mark.parametrize(
    ("suffix", "written", "flags"),
    [
        (
            "arff",
            lambda frame: arff(frame[["p", "a", "b", "q", "r", "s", "c", "d", "e"]]),
            ["--labels", "l.xml"],
        ),
        ("arff", lambda frame: arff(frame[LABELS + COLUMNS], "t: -C 4"), []),
        ("svm", libsvm, []),
        ("csv", lambda frame: frame.to_csv(index=False), ["--labels", 4]),
        ("csv", lambda frame: frame[LABELS + COLUMNS].to_csv(index=False), ["--labels", "p,q,r,s"]),
    ],
    ids=["mulan", "meka", "libsvm", "count", "names"],
)
def test_every_format_gives_the_figures_of_the_learner_itself(cli, parts, suffix, written, flags):
    train, test = parts
    Path("l.xml").write_text(XML)
    for name, frame in (("one", train), ("two", test)):
        Path(f"{name}.{suffix}").write_text(written(frame))
    found = cli(
        "multilabel", f"one.{suffix}", "--test", f"two.{suffix}", *flags, "--learners", "mlknn", "--json"
    ).json
    learner = component("learners", "mlknn", scale=True).fit(train[COLUMNS], train[LABELS])
    (sets, scores), truth = learner.predict_with_scores(test[COLUMNS]), test[LABELS].to_numpy()
    ours, mixed = found["learners"]["mlknn"], truth.any(axis=1)
    assert ours["hamming_loss"] == pytest.approx(hamming_loss(truth, sets))
    assert ours["micro_f1"] == pytest.approx(f1_score(truth, sets, average="micro"))
    assert ours["ranking_loss"] == pytest.approx(label_ranking_loss(truth[mixed], scores[mixed]))
    assert ours["seconds"] > 0
    usual = train[LABELS].mean().to_numpy() > 0.5
    assert found["baseline"]["hamming_loss"] == pytest.approx((truth != usual).mean())


def test_held_out_predictions_are_written_in_the_order_of_the_table(cli, parts):
    flags = "--learners rank_svm --selectors none,ig -o out.csv --report out.html --json"
    found = cli("multilabel", "train.csv", *flags.split()).json
    assert list(found["learners"]) == ["rank_svm", "ig + rank_svm"]
    for name, written in pd.read_csv("out.csv").groupby("learner"):
        assert_array_equal(written["row"], np.arange(1, 101))
        loss = hamming_loss(parts[0][LABELS], written[LABELS])
        assert loss == pytest.approx(found["learners"][name]["hamming_loss"])
        assert loss < found["baseline"]["hamming_loss"]
        assert f"{loss:.3f}" in Path("out.html").read_text()


def test_rows_without_labels_are_predicted_from_the_whole_table(cli, parts):
    train, test = parts
    test[COLUMNS[::-1]].to_csv("new.csv", index=False)
    arguments = ["multilabel", "train.csv", "--test", "new.csv", "--learners", "rank_cvmz", "--seed", 3]
    assert "give -o FILE" in cli(*arguments).err
    assert cli(*arguments, "-o", "out.csv", "--json").json["method"] == "cross-validation"
    learner = component("learners", "rank_cvmz", scale=True, random_state=3).fit(
        train[COLUMNS], train[LABELS]
    )
    assert_allclose(pd.read_csv("out.csv").filter(like="score_"), learner.decision_function(test[COLUMNS]))


@pytest.mark.parametrize("leak", ["copies", "subjects", "selection"])
def test_cross_validation_finds_nothing_in_noise(cli, leak):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((60, 300 if leak == "selection" else 5))).add_prefix("x")
    frame[LABELS[:2]] = random.integers(0, 2, (60, 2))
    flags = ["--learners", "{br: {base: ib1}}"]
    if leak == "selection":
        flags = ["--learners", "{br: {base: naive_bayes}}", "--selectors", "{relief: {k: 20}}"]
    else:
        frame = pd.concat([frame] * 3)
    if leak == "subjects":
        frame.insert(0, "who", frame.index)
        frame["x0"] += random.normal(0, 0.01, len(frame))
        flags += ["--group", "who"]
    frame.to_csv("noise.csv", index=False)
    (found,) = cli("multilabel", "noise.csv", *flags, "--json").json["learners"].values()
    assert found["hamming_loss"] > 0.4


def test_testing_on_the_training_rows_is_pointed_out(cli, parts):
    found = cli(
        "multilabel",
        "train.csv",
        "--test",
        "train.csv",
        "--learners",
        "mlknn",
        "--report",
        "r.html",
        "--json",
    ).json
    assert "100 of the 100 rows of train.csv look the same" in found["warnings"][0]
    assert found["warnings"][0] in Path("r.html").read_text()


def test_a_new_category_is_pointed_out_in_a_test_file_but_not_in_a_fold(cli, parts):
    parts[0].assign(a=["rare", *["x", "y", "z"] * 33]).to_csv("train.csv", index=False)
    parts[1].assign(a=["new", "x"] * 25).to_csv("test.csv", index=False)
    arguments = ["multilabel", "train.csv", "--learners", "mlknn", "--json"]
    assert cli(*arguments).json["warnings"] == []
    (warning,) = cli(*arguments, "--test", "test.csv").json["warnings"]
    assert "'new'" in warning


def test_a_sparse_table_is_tested_on_a_short_file(cli):
    lines = [f"{i % 2},2 {1 + i % 2}:1 {20_000 + i}:0.1\n" for i in range(220)]
    Path("many.svm").write_text("".join(lines))
    Path("few.svm").write_text("".join(lines[:2]))
    found = cli(
        "multilabel", "many.svm", "--test", "few.svm", "--one-based", "--learners", "mlknn", "--json"
    ).json
    assert (found["learners"]["mlknn"]["hamming_loss"], found["warnings"]) == (0, [])
    assert found["learners"]["mlknn"]["params"] == {}  # scaling would make it dense


def test_a_sparse_table_is_tested_on_a_csv_file(cli):
    names = [*(f"w{j}" for j in range(2100)), "a", "b"]
    header = "".join(f"@attribute {name} {'numeric' if name[1:] else '{0,1}'}\n" for name in names)
    rows = "".join(f"{{{i % 2} 1,{2 + i % 2098} 0.1,{2100 + i % 2} 1}}\n" for i in range(2100))
    Path("train.arff").write_text(f"@relation words\n{header}@data\n{rows}")
    Path("test.csv").write_text(f"{','.join(names)}\n1,{'0,' * 2099}1,0\n0,1,{'0,' * 2098}0,1\n")
    flags = ["--labels", 2, "--test", "test.csv", "--learners", "mlknn", "--json"]
    assert cli("multilabel", "train.arff", *flags).json["learners"]["mlknn"]["hamming_loss"] == 0


def test_tuning_never_sees_the_test_labels(parts):
    def tuned():
        step = {
            "test": "test.csv",
            "learners": "mlknn",
            "tune": {"mlknn": {"k": [90, 7]}},
            "output": "out.csv",
        }
        (outcome,) = run_recipe({"data": {"path": "train.csv", "labels": 4}, "steps": [{"multilabel": step}]})
        return outcome.json["learners"]["mlknn"]["params"], Path("out.csv").read_text()

    first = tuned()
    assert first[0] == {"k": 7, "scale": True}  # 90 neighbours of 67 rows are all the rows
    parts[1].assign(**{name: 1 - parts[1][name] for name in LABELS}).to_csv("test.csv", index=False)
    assert tuned() == first


def test_a_learner_that_refuses_the_table_does_not_stop_the_others(cli, parts):
    arguments = ["multilabel", "train.csv", "--labels", "s", "--json", "--learners"]
    found = cli(*arguments, "rank_svm, mlknn").json
    assert list(found["learners"]) == ["mlknn"]
    assert "both a relevant and an irrelevant label" in found["failures"]["rank_svm"]
    assert cli(*arguments, "rank_svm").code == 2


def test_a_plugin_gets_numbers_whatever_the_table_holds(parts):
    Path("plugin.py").write_text(
        "from sklearn.linear_model import RidgeClassifier\n"
        "from kernrec_core import hookimpl\n"
        "@hookimpl\n"
        "def kernrec_learners():\n"
        "    return {'ridge': RidgeClassifier}\n"
    )
    train = parts[0].assign(a=np.where(parts[0]["p"], "on", "off"), b=["x", "y", "z", None] * 25)
    train.assign(c=train["c"].where(train["c"] < 1), d="same").to_csv("train.csv", index=False)
    step = {"multilabel": {"learners": "ridge", "output": "out.xlsx"}}
    run_recipe({"plugins": "plugin.py", "data": {"path": "train.csv", "labels": 4}, "steps": [step]})
    assert_array_equal(read_frame("out.xlsx")["p"].astype(float), train["p"])


@pytest.mark.parametrize(
    ("data", "step", "message"),
    [
        ({}, {}, "Give `labels`"),
        ({"labels": 4}, {"tune": {"lp": {"base": "c45"}}}, "not in `learners`"),
        ({"labels": 4}, {"tune": {"mlknn": {"k": [5, 0]}}}, "k must be"),
        ({"labels": 4}, {"learners": {"mlknn": {"k": 3}}, "tune": {"mlknn": {"k": 5}}}, "in both"),
        ({"labels": 4}, {"tune_for": "hamming"}, "hamming_loss"),
        ({"labels": 4}, {"test": "test.csv", "output": "test.csv"}, "would overwrite"),
    ],
)
def test_faults_are_found_before_any_work(parts, inline, data, step, message):
    with pytest.raises(InputError, match=message):
        run_recipe({"data": {"path": "train.csv", **data}, "steps": [{"multilabel": step}]})
    assert inline.count == 0


def test_a_study_computes_only_what_is_new(parts, inline):
    def study(*learners):
        steps = [{"multilabel_study": {"learners": list(learners), "notes": "A claim."}}]
        return run_recipe({"steps": steps}, data_dir=".", out="out")[0].json["datasets"]

    Path("manifest.csv").write_text("name,split,file\nmine,train,train.csv\nmine,test,test.csv\n")
    first, both = study("rank_svmz"), study("rank_svmz", "mlknn")
    assert inline.count == 2
    assert first["mine"]["rank_svmz"] == both["mine"]["rank_svmz"]
    learner = component("learners", "rank_svmz", scale=True).fit(parts[0][COLUMNS], parts[0][LABELS])
    written = pd.read_csv("out/multilabel.csv", index_col="learner").loc["rank_svmz"]
    assert written["support_vectors"] == len(learner.support_)
    assert written["hamming_loss"] == pytest.approx(
        hamming_loss(parts[1][LABELS], learner.predict(parts[1][COLUMNS]))
    )
    assert json.loads(written["params"]) == {"scale": True}
    assert "A claim." in Path("out/multilabel.html").read_text()
    parts[1][:20].to_csv("test.csv", index=False)
    assert study("rank_svmz") != first
    assert inline.count == 3


def test_a_study_names_the_learner_and_the_benchmark_that_failed(parts):
    for name, part in zip(("train", "test"), parts, strict=True):
        Path(f"{name}.arff").write_text(arff(part[["p", *COLUMNS]], "t: -C 1"))
    Path("manifest.csv").write_text("name,split,file\nmine,train,train.arff\nmine,test,test.arff\n")
    with pytest.raises(InputError, match="of rank_svm on mine: This learner needs"):
        run_recipe({"steps": [{"multilabel_study": {"learners": ["mlknn", "rank_svm"]}}]}, ".", "out")


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("name,file\nmine,train.csv\n", "needs the columns"),
        ("name,split,file\nmine,train,train.csv\n", "one `test`"),
        ("name,split,file\nmine,train,train.csv\nmine,test,gone.csv\n", "gone.csv, which is not there"),
    ],
)
def test_a_faulty_manifest_is_refused(parts, manifest, message):
    Path("manifest.csv").write_text(manifest)
    with pytest.raises(InputError, match=message):
        run_recipe({"steps": ["multilabel_study"]}, data_dir=".")


def test_xus_recipe_plans_seven_methods(cli, parts):
    Path("manifest.csv").write_text("name,split,file\nmine,train,train.csv\nmine,test,test.csv\n")
    recipe = Path(__file__).parents[2] / "examples" / "xu.yaml"
    assert "kernrec fetch multilabel" in cli("run", recipe).err
    assert "7 runs to do" in cli("run", recipe, "--data-dir", ".", "--out", "out", "--dry-run").out
