"""Multi-label tables."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from kernrec_core import InputError, read_table
from kernrec_plugins.tables.new_rows import read_test

X = np.random.default_rng(0).normal(size=(12, 5)).round(2)
Y = np.array([[1, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]] * 3)  # the last label is constant
NAMES = ["sea", "sky", "sand", "snow"]
ROWS = [[*"abcde", *NAMES], *([*x, *y] for x, y in zip(X, Y, strict=True))]


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def arff(relation, rows):
    head = [f"@attribute {name} {'{0,1}' if name in NAMES else 'real'}\n" for name in rows[0]]
    return f"@relation '{relation}'\n{''.join(head)}@data\n{text(rows[1:])}"


def assert_whole(table):
    assert (table.X.to_numpy().tolist(), table.Y.tolist()) == (X.tolist(), Y.tolist())
    assert (table.label_names, table.warnings) == (NAMES, [])


@pytest.mark.parametrize("labels", [4, "4", "sea, sky,sand,snow", NAMES, "auto"])
def test_columns_of_a_csv(read, labels):
    assert_whole(read(ROWS, labels=labels))


@pytest.mark.parametrize(("no", "yes"), [("FALSE", "TRUE"), ("no", "Yes"), ("-1", "+1")])
def test_other_spellings(read, no, yes):
    assert_whole(read([ROWS[0], *([*r[:5], *((no, yes)[v] for v in r[5:])] for r in ROWS[1:])], labels=4))


def test_mulan(tmp_path):
    path, xml = tmp_path / "coast-train.arff", tmp_path / "coast.xml"
    path.write_text(arff("coast", [[*row[5:7], *row[:5], *row[7:]] for row in ROWS]))
    xml.write_text(
        '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="sky"><label name="snow"/></label>'
        '<label name="sea"/><label name="sand"/></labels>'
    )
    assert_whole(read_table(path, labels=xml))
    assert_whole(read_table(path, labels="auto"))
    assert "kernrec multilabel" in read_table(path, "sea").warnings[0]
    assert read_table(path, "sea", drop=NAMES[1:]).warnings == []


def test_meka(read):
    assert_whole(read(arff("Coast: -C 4 -split 6", [row[5:] + row[:5] for row in ROWS])))
    table = read(arff("Coast: -C -4", ROWS))
    assert_whole(table)
    with pytest.raises(InputError, match="kernrec multilabel"):
        _ = table.y


@pytest.mark.parametrize(
    ("relation", "is_doubted"),
    [
        ("Coast: -c 2", False),
        ("Coast: -C 2-weka.filters.unsupervised.instance.Randomize-S42", False),
        ("Coast: -C 2-weka.filters.unsupervised.attribute.Normalize-S1.0 -C 1", True),
    ],
)
def test_meka_s_labels_are_taken_before_trailing_flags(read, relation, is_doubted):
    table = read(arff(relation, [row[5:7] + row[:5] + row[7:] for row in ROWS]), labels="auto")
    assert (table.label_names, bool(table.warnings)) == (NAMES[:2], is_doubted)


def test_a_name_in_mulan_s_xml_that_matches_no_column_is_refused(tmp_path):
    (path := tmp_path / "coast.arff").write_text(arff("coast", ROWS))
    (tmp_path / "coast.xml").write_text('<labels><label name="sea"/><label name="skye"/></labels>')
    with pytest.raises(InputError, match=r"no column 'skye' \(a label in .*coast.xml"):
        read_table(path, labels="auto")
    assert read_table(path, "sea").target == "sea"


def test_libsvm(read, tmp_path):
    held = io.BytesIO()
    dump_svmlight_file(X, Y, held, multilabel=True, zero_based=False)
    table = read(held.getvalue())
    assert (table.label_names, table.Y.tolist()) == (["0", "1", "2"], Y[:, :3].tolist())
    (tmp_path / "test.svm").write_text("2,7 2:1\n 1:3\n0 1:1\n")
    new_X, new_Y = read_test(tmp_path / "test.svm", table)
    assert (new_X.shape, new_Y.tolist()) == ((3, 5), [[0, 0, 1], [0, 0, 0], [1, 0, 0]])


def test_one_column_of_lists(read):
    table = read("tags;x\n1,10;0,5\n2;1,5\n;2,5\n", labels="tags")
    assert (table.label_names, table.Y.tolist()) == (["1", "2", "10"], [[1, 0, 1], [0, 1, 0], [0, 0, 0]])


TAGS = [["l'île", "sea"], [], ["open sky"], ["l'île", "open sky", "sea"]]


def tagged(cells):
    return pd.DataFrame({"tags": cells, "x": np.arange(len(cells)) + 0.5})


def assert_tags(table):
    assert (table.label_names, table.warnings) == (["l'île", "open sky", "sea"], [])
    assert table.Y.tolist() == [[name in row for name in table.label_names] for row in TAGS]


@pytest.mark.parametrize(
    "write",
    [list, set, tuple, np.array, lambda row: list(np.array(row)), json.dumps, "|".join, "; ".join],
)
def test_lists_as_programs_write_them(read, write):
    assert_tags(read(tagged([str(write(row)) for row in TAGS]).to_csv(index=False), labels="tags"))


@pytest.mark.parametrize("labels", ["tags", ["Tags"]])
def test_lists_in_parquet(read, labels):
    pytest.importorskip("pyarrow")
    table = read(tagged(TAGS).to_parquet(), labels=labels)
    assert_tags(table)
    assert read_test("t", table, content=tagged(TAGS).to_parquet())[1].tolist() == table.Y.tolist()


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["[1, 10]", "[ 2 10]"], ["1", "2", "10"]),
        (['{a,"b, c"}', "{}"], ["a", "b, c"]),
        (["(a),(b)", "(a)"], ["(a)", "(b)"]),
    ],
)
def test_lists_without_quotes(read, cells, names):
    assert read(tagged(cells).to_csv(index=False), labels="tags", header=1).label_names == names


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        (["a|b", "a, c"], "split at ',', and not at '|'"),
        (["a b", "a/c"], "no row with several labels"),
        (["[0, 1, 1]", "[1, 0, 0]"], "rows of 0 and 1"),
    ],
)
def test_doubtful_lists_draw_a_warning(read, cells, doubt):
    (warning,) = read(tagged(cells).to_csv(index=False), labels="tags", header=1).warnings
    assert "'tags'" in warning
    assert doubt in warning


def test_one_label_as_the_target_draws_a_warning(read):
    assert "'sea', 'sky', 'snow' are labels too" in read(ROWS, "sand").warnings[-1]
    assert read([row[:7] for row in ROWS]).warnings == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": 5}, "line 2, column 'e': a label must be 0 or 1"),
        ({"labels": 9}, "1 to 8"),
        ({"labels": "sea,skye"}, "Did you mean 'sky'"),
        ({"labels": "none.xml"}, "none.xml"),
        ({"labels": 4, "target": "sea"}, "not both"),
        ({"labels": "auto", "drop": NAMES}, "Give --labels"),
    ],
)
def test_fault(refusal, options, message):
    assert message in refusal(ROWS, **options)


def test_a_test_file_takes_the_order_of_training(read, tmp_path):
    train, path = read(ROWS, labels=4), tmp_path / "test.csv"
    path.write_text(text(row[::-1] for row in ROWS))
    new_X, new_Y = read_test(path, train)
    assert (new_X.to_numpy().tolist(), new_Y.tolist()) == (X.tolist(), Y.tolist())
    path.write_text(text(row[:5] for row in ROWS))
    assert read_test(path, train)[1] is None
    path.write_text(text(row[:7] for row in ROWS))
    with pytest.raises(InputError, match="but not 'sand', 'snow'"):
        read_test(path, train)
