"""Sample files with their right reading, and real data sets against their manifests."""

import csv
import json
from pathlib import Path

import pytest

from kernrec_core import Dataset, InputError, read_table
from kernrec_plugins.tables.table import read_frame

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "samples" / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(samples, name):
    expected = EXPECTED[name]
    target = expected["args"][1:]
    if "data" in expected:
        assert expected["data"].items() <= read_table(samples / name, *target).summary().items()
    else:
        with pytest.raises(InputError) as caught:
            read_table(samples / name, *target)
        message = str(caught.value)
        assert name in message
        assert all(word in message.partition(name)[2] for word in expected["error_mentions"])


def manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def test_real_data_sets_match_their_manifests_and_keep_their_digests(shared, real_table):
    # A regression pin: knowledge bases are keyed by these digests, so a change would orphan their results.
    digests = json.loads((HERE / "digests.json").read_text())
    entries = manifest(shared / "data" / "paper") + manifest(shared / "data" / "extra")
    assert len(entries) == len(digests)
    for entry in entries:
        table = real_table(entry["name"])
        read = table.summary()
        unlabelled = sum(int(note.split()[2]) for note in table.notes if "with no target" in note)
        assert read["rows"] + unlabelled == int(entry["rows"]), entry["name"]
        assert (table.X.shape[1], len(read["classes"])) == (int(entry["features"]), int(entry["classes"]))
        assert unlabelled or read["missing_cells"] == int(entry["missing_cells"]), entry["name"]
        assert Dataset.of(table.X, table.y).digest == digests[entry["name"]], entry["name"]


@pytest.mark.parametrize("name", ["emotions", "medical", "enron"])
def test_multi_label_files_are_read_whole(shared, name):
    folder = shared / "data" / "multilabel"
    entry = next(row for row in manifest(folder) if row["name"] == name)
    frame = read_frame(folder / entry["file"])
    assert frame.shape == (int(entry["rows"]), int(entry["features"]) + int(entry["labels"]))
    labels = frame.iloc[:, int(entry["first_label_index"]) :].astype(int)
    assert labels.sum(axis=1).mean() == pytest.approx(float(entry["cardinality"]), abs=1e-3)
