"""A cache that is damaged, or cannot be written, costs only the time to compile."""

import errno
import sys
from importlib import import_module
from pathlib import Path

import pytest

from kernrec_core.progress import one_off_seconds


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives a compiled function as a new process would find it."""
    (path := tmp_path / "doubling.py").write_text(
        "from kernrec_core.compilation import compiled\n@compiled\ndef twice(x):\n    return 2 * x\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    def load():
        monkeypatch.delitem(sys.modules, path.stem, raising=False)
        return import_module(path.stem).twice

    return load


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:99], lambda old: bytes(len(old))])
def test_a_damaged_file_is_replaced(fresh, ending, damage):
    (first := fresh())(1)
    (file,) = Path(first.stats.cache_path).glob(f"doubling.*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert fresh()(2) == 4
    assert ((third := fresh())(3), len(third.stats.cache_hits)) == (6, 1)


def test_a_full_disk_stops_nothing(fresh, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    twice = fresh()
    monkeypatch.setattr("os.replace", refuse)
    assert twice(2) == 4


def test_compiling_is_timed_as_work_that_will_not_recur(fresh):
    twice = fresh()
    before = sum(seconds() for seconds in one_off_seconds)
    twice(1)
    assert sum(seconds() for seconds in one_off_seconds) > before
