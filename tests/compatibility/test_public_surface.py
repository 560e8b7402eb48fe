"""`surface-released.txt` was listed from the released main. It only gains a later release's lines."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import kernrec_core
from kernrec_core.catalog import component_class
from kernrec_core.knowledge import Knowledge

lister = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("surface.py"))))
RELEASED = lister.listed(lister.RELEASED)


def test_nothing_released_is_lost_and_nothing_becomes_public_by_accident():
    found = lister.surface()
    assert sorted(RELEASED - found) == []
    assert sorted(found - RELEASED) == sorted(lister.listed(lister.ADDED))


@pytest.mark.parametrize(
    ("owner", "member", "line"),
    [
        (Knowledge, "without_families", "kernrec_core.knowledge.Knowledge.without_families(0: families)"),
        (kernrec_core.Dataset, "of", "kernrec_core.Dataset.of(0: X)"),
        (kernrec_core.Dataset, "encoded", "kernrec_core.Dataset.encoded"),
        (
            kernrec_core.DistanceKernel,
            "of_squared_distance",
            "kernrec_core.DistanceKernel.of_squared_distance",
        ),
        (kernrec_core.Kernel, "positive_definite", "kernrec_core.Kernel.positive_definite"),
        (kernrec_core.MetaFeatureFamily, "extract", "kernrec_core.MetaFeatureFamily.extract(0: data)"),
    ],
)
def test_a_renamed_member_is_noticed(monkeypatch, owner, member, line):
    assert line in RELEASED & set(lister.python_names())
    monkeypatch.setattr(owner, "renamed", vars(owner)[member], raising=False)
    monkeypatch.delattr(owner, member)
    assert line not in set(lister.python_names())


def test_a_renamed_argument_is_noticed(monkeypatch):
    monkeypatch.setattr(kernrec_core.AutoSVC, "save", lambda self, file: None)
    assert "kernrec_core.AutoSVC.save(0: path)" in RELEASED - set(lister.python_names())


def test_a_renamed_fitted_attribute_is_noticed(monkeypatch):
    fit = kernrec_core.KernelSVC.fit

    def renaming(self, X, y):
        self.support_counts_ = vars(fit(self, X, y)).pop("n_support_")
        return self

    monkeypatch.setattr(kernrec_core.KernelSVC, "fit", renaming)
    assert {"fitted KernelSVC.n_support_", "fitted AutoSVC.params_"} & (RELEASED - set(lister.results())) == {
        "fitted KernelSVC.n_support_"
    }
    assert "fitted AutoSVC.params_" in RELEASED


def test_a_renamed_json_key_is_noticed(monkeypatch):
    step = component_class("steps", "predict")
    run = step.run

    def renaming(self, context):
        outcome = run(self, context)
        outcome.json["labels"] = outcome.json.pop("predictions")
        return outcome

    monkeypatch.setattr(step, "run", renaming)
    assert "predict --json.predictions" in RELEASED - set(lister.json_keys())
