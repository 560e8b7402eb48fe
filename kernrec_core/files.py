"""Write a file so that readers see the old content or the new, never a part."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

from kernrec_core.errors import InputError

_ties = attrgetter("st_nlink", "st_uid", "st_gid")


def same_file(first: Path, second: Path) -> bool:
    """Whether two paths lead to one file, which need not exist yet."""
    if first.exists() and second.exists():
        return first.samefile(second)  # sees through letter case, where the file system ignores it
    return os.path.realpath(first) == os.path.realpath(second)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, whose content is at `path` if the block ends well.

    A file that is there keeps its permissions and owner, a link is followed, and a pipe is written into.
    """
    given, target = Path(path), Path(os.path.realpath(path))
    try:
        old = given.stat() if given.exists() else None
        folder = Path(tempfile.gettempdir()) if old and not given.is_file() else target.parent
        folder.mkdir(parents=True, exist_ok=True)
        scratch = folder / f".{target.name}.{os.urandom(4).hex()}.part"
        scratch.touch(0o600 if old else 0o666, exist_ok=False)  # the old file may be private
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
                new = os.fstat(written.fileno())
                # Renaming would put an end to a pipe, a device, a hard link or another's ownership.
                if old and not (given.is_file() and _ties(old) == _ties(new)):
                    with given.open("wb") as stream:
                        shutil.copyfileobj(written, stream)
                    return
            if old:
                shutil.copystat(target, scratch)  # access lists too, but also the time
                os.utime(scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another place."
        ) from error
