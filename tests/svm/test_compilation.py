"""Compiled code is cached under a name that changes whenever the code could."""

import importlib
import sys

import pytest

from kernrec_core import compilation

SOURCES = {
    "cached_inner": "from numba.extending import intrinsic\n@intrinsic\ndef inner(context):\n    pass\n",
    "cached_middle": "from cached_inner import inner\nfrom kernrec_core.compilation import compiled\n"
    "@compiled\ndef middle():\n    return 1\n",
    "cached_outer": "from cached_middle import compiled, middle\n"
    "@compiled\ndef outer():\n    return middle()\n",
}


@pytest.fixture
def cache_name(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def freshly_imported():
        compilation._checksum.cache_clear()
        name = importlib.import_module("cached_outer").outer.py_func.__qualname__
        for module in SOURCES:
            del sys.modules[module]
        return name

    return freshly_imported


@pytest.mark.parametrize("edited", SOURCES)
def test_an_edit_of_its_own_file_a_callee_or_an_intrinsic_renames_it(cache_name, tmp_path, edited):
    before = cache_name()
    assert cache_name() == before
    (tmp_path / f"{edited}.py").write_text(SOURCES[edited] + "LIMIT = 2\n")
    assert cache_name() != before


def test_a_change_of_compile_options_renames_it(cache_name, tmp_path, monkeypatch):
    before = cache_name()
    (tmp_path / "compilation.py").write_text("options = {'fastmath': True}")
    monkeypatch.setattr(compilation, "__file__", str(tmp_path / "compilation.py"))
    assert cache_name() != before
