"""`fetch_openml` is replaced throughout: nothing here reaches the network."""

from inspect import signature
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.utils import Bunch

from kernrec_core import InputError
from kernrec_plugins.tables.openml import read_openml

FRAME = pd.DataFrame(
    {
        "size": [0.5, np.nan, *np.arange(2, 24) / 7],
        "code": pd.Categorical(["1", "2", "3"] * 8),
        "serial": [f"s{i}" for i in range(24)],
        "class": pd.Categorical(["good", "bad"] * 11 + ["good", None]),
    }
)


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    made, real = [], signature(datasets.fetch_openml)

    def fetch(**arguments):
        real.bind(**arguments)
        made.append(arguments)
        if arguments.get("data_id") == 404:
            raise URLError("no route")
        target = arguments["target_column"].replace("default-target", "class")
        targets = [] if arguments.get("data_id") == 5 else [target]
        return Bunch(frame=FRAME, target_names=targets, feature_names=list(FRAME.columns.drop(target)))

    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    return made


def test_types_and_values_are_kept():
    table = read_openml(31, drop=["serial"])
    summary = table.summary()
    assert (summary["numeric"], summary["categorical"]) == (["size"], ["code"])
    assert summary["classes"] == {"good": 12, "bad": 11}
    np.testing.assert_array_equal(table.X["size"], FRAME["size"][:23])


def test_a_manifest_mixes_files_and_openml(project, calls):
    (project.data / "manifest.csv").write_text(
        "name,file,openml,target,drop\na,a.csv,,class,id\n,,31,,serial\ncodes,,credit-g:2,code,serial\ngone,,404,,"
    )
    failures = project.build()["failures"]
    assert list(failures) == ["gone"]
    assert "no route" in failures["gone"]
    assert [
        (d.name, d.target, d.classes, d.source) for d in project.knowledge.results("labels").datasets
    ] == [
        ("a", "class", 2, ""),
        ("openml-31", "class", 2, "openml:31"),
        ("codes", "code", 3, "openml:credit-g:2"),
    ]
    assert calls[1] == {
        "name": "credit-g",
        "version": 2,
        "target_column": "code",
        "as_frame": "auto",
        "parser": "liac-arff",
    }


@pytest.mark.parametrize(("reference", "message"), [(5, "no single target"), ("iris:new", "name:version")])
def test_unusable_references_are_refused(reference, message):
    with pytest.raises(InputError, match=message):
        read_openml(reference)
