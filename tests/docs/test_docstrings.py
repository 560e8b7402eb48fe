"""The examples in the docstrings of public names and components."""

import doctest
import inspect

import pytest

import kernrec_core
from kernrec_core import knowledge, testing
from kernrec_core.catalog import component_class, component_names
from kernrec_plugins.measures import label_sets

KINDS = ("kernels", "meta_features", "learners", "selectors", "classifiers")
PUBLIC = {
    **{name: getattr(kernrec_core, name) for name in kernrec_core.__all__ if name != "hookimpl"},
    "Knowledge": knowledge.Knowledge,
    **{f"{kind}.{name}": component_class(kind, name) for kind in KINDS for name in component_names(kind)},
}


def run_examples(value):
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(value, globs=dict(vars(inspect.getmodule(value)))):
        runner.run(test)
    return runner


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_works(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = run_examples(PUBLIC[name])
    assert runner.tries > 0
    assert runner.failures == 0


@pytest.mark.parametrize("module", [label_sets, testing], ids=lambda module: module.__name__)
def test_a_public_module_has_examples_that_work(module):
    runner = run_examples(module)
    assert runner.tries > 0
    assert runner.failures == 0
