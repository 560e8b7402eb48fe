"""A model file that contradicts itself is refused, unless the change makes no difference."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from kernrec_core import AutoSVC, InputError

FROZEN = Path(__file__).parents[1] / "compatibility"


def with_last(value):
    def change(array):
        array.flat[-1:] = value
        return array

    return change


OF_ANY_ARRAY = [
    lambda array: array[:1],
    lambda array: array[:-1],
    lambda array: array[..., :1],
    lambda array: np.concatenate([array, array[-1:]]),
    lambda array: array[None],
    lambda array: array.astype(str),
]
OF_FLOATS = [with_last(np.nan), with_last(np.inf)]
OF_INDICES = [with_last(-9), with_last(10**6), lambda array: array + 0.5]
#: What the order or the sign of is known.
ORDERED, POSITIVE = (
    {"starts", "edges", "numeric", "errors", "shares"},
    {"deviation", "magnitude", "slope", "factors"},
)


def arrays_in(node, key=None):
    """Each array's file, and the key that it stands under."""
    if isinstance(node, dict) and node.keys() == {"array"}:
        yield node["array"], key
    elif isinstance(node, dict | list):
        for inner_key, inner in node.items() if isinstance(node, dict) else ((key, each) for each in node):
            if inner_key not in ("record", "ranges"):  # which give warnings, and no answers
                yield from arrays_in(inner, inner_key)


def written(entries, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def opened(name):
    with zipfile.ZipFile(FROZEN / f"model-{name}.kernrec") as archive:
        return {entry: archive.read(entry) for entry in archive.namelist()}


@pytest.mark.parametrize("name", ["1", "2", "2-learned", "2-sparse", "3"])
def test_an_altered_array_is_refused_or_harmless(tmp_path, name):
    entries, rows = opened(name), FROZEN / ("new-rows.svm" if name == "2-sparse" else "new-rows.csv")
    sound, random = AutoSVC.load(FROZEN / f"model-{name}.kernrec"), np.random.default_rng(0)
    expected = sound.predict_proba(X := sound.read_rows(rows))
    arrays, refused = list(arrays_in(json.loads(entries["model.json"]))), 0
    for place in random.integers(len(arrays), size=80):
        entry, key = arrays[place]
        array = np.load(io.BytesIO(entries[entry]))
        changes = OF_ANY_ARRAY + (OF_FLOATS if array.dtype.kind == "f" else OF_INDICES)
        changes += [lambda array: array[::-1]] * (key in ORDERED) + [np.negative] * (key in POSITIVE)
        np.save(altered := io.BytesIO(), changes[number := random.integers(len(changes))](array))
        try:
            model = AutoSVC.load(written(entries | {entry: altered.getvalue()}, tmp_path / "m"))
        except InputError:
            refused += 1
        else:
            np.testing.assert_array_equal(model.predict_proba(X), expected, err_msg=f"{key}, change {number}")
    assert refused > 60


def first_svm(index):
    return next(member for member in index["members"] if member["kind"] == "svm")


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index["classes"].update(labels=["oak"] * 3),
        lambda index: index["classes"]["labels"].reverse(),
        lambda index: index["classes"].update(dtype="<U1"),
        lambda index: index["members"].pop(),
        lambda index: index["members"][0].update(weight=-index["members"][0]["weight"]),
        lambda index: index["columns"]["categories"][0].reverse(),
        lambda index: index["columns"]["kept"].reverse(),
        lambda index: index["encoder"].update(farthest=0),
        lambda index: first_svm(index)["calibration"].update(power=-2.0),
        lambda index: first_svm(index)["learned"].update(scale_=0),
    ],
)
def test_an_index_that_contradicts_itself_is_refused(cli, tmp_path, change):
    entries = opened("3")
    change(index := json.loads(entries["model.json"]))
    path = written(entries | {"model.json": json.dumps(index)}, tmp_path / "m")
    assert cli("predict", path, FROZEN / "new-rows.csv").code == 2
