"""Every file is written through `replacing`."""

import os
import stat

import pytest

from kernrec_core.files import replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


def write(path, text="new"):
    with replacing(path) as scratch:
        scratch.write_text(text)
        return stat.S_IMODE(scratch.stat().st_mode)


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old").write_text("old")
    return path


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_a_file_keeps_its_permissions_and_is_private_meanwhile(old, mode):
    old.chmod(mode)
    os.utime(old, (0, 0))
    assert write(old) == 0o600
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", mode)
    assert old.stat().st_mtime > 0
    assert list(old.parent.iterdir()) == [old]


def test_a_new_file_gets_the_usual_permissions(old):
    write(new := old.with_name("new"))
    assert new.stat().st_mode == old.stat().st_mode


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_a_link_is_written_through(old, link):
    getattr(other := old.with_name("link"), link)(old)
    write(other)
    assert (old.read_text(), other.samefile(old)) == ("new", True)


def test_a_link_may_lead_to_a_file_that_is_not_there_yet(tmp_path):
    (link := tmp_path / "link").symlink_to("new")
    write(link)
    assert (link.is_symlink(), (tmp_path / "new").read_text()) == (True, "new")


def test_a_pipe_is_written_into(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:  # noqa: PTH123
        write(pipe)
        assert (reader.read(), pipe.is_fifo()) == ("new", True)


def test_a_failure_leaves_the_old_file_alone(old):
    with pytest.raises(TypeError):
        write(old, None)
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])
