"""How kernrec compiles its inner loops: one set of numba options, and a notice while it happens."""

import inspect
import logging
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from kernrec_core.progress import one_off_seconds

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL.

    NumPy's error model drops the zero test from each division, which lets loops vectorise.
    """
    return _compile(function, fastmath=False)


def compiled_sums(function: F) -> F:
    """Like `compiled`, but sums may be reordered so that they vectorise. NaN and infinity still work."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: F, fastmath: Any) -> F:
    # Numba watches only a function's own file, and after a failed write its new index points at old code.
    # Its files are named after the function, so a name that covers all that the code depends on mends both.
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    how = f"{numba.__version__} {_checksum(__name__)} {_checksum(function.__module__)}"
    function.__qualname__ += f"_{zlib.crc32(how.encode()):x}"
    dispatcher = numba.njit(**options)(function)
    try:
        dispatcher._cache = _Cache(function)  # noqa: SLF001 (as `cache=True` does, which takes no class)
    except RuntimeError:  # numba finds no folder for it
        _warn_of_no_cache()
    return cast(F, dispatcher)


class _Cache(FunctionCache):
    """Numba's own fails the run if one of its files is damaged, or cannot be written."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (EOFError, UnpicklingError):  # cut short or zeroed, as by a power cut
            for file in Path(self.cache_path).glob(f"{self._impl.filename_base}.*"):
                file.unlink(missing_ok=True)
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            _warn_of_no_cache()


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger("kernrec").warning(
        "Compiled code cannot be saved, so every run compiles afresh. "
        "Set NUMBA_CACHE_DIR to a writable folder with free space."
    )


@cache
def _checksum(module: str) -> int:
    """Of a module's file and those, at any remove, from which it imports compiled functions or intrinsics."""
    made_by_numba = [v for v in vars(sys.modules[module]).values() if type(v).__module__.startswith("numba.")]
    homes = {value.__module__ for value in made_by_numba if hasattr(value, "__wrapped__")} - {module}
    source = Path(inspect.getfile(sys.modules[module])).read_bytes()
    return zlib.crc32(source, sum(map(_checksum, homes)) % 2**32)


class _Compiling(event.TimingListener):
    """Explains and times the pause of a first run. Numba raises this event only if its cache has no code."""

    said = False

    def on_start(self, started: event.Event) -> None:
        super().on_start(started)
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("kernrec_"):
            self.said = True
            logging.getLogger("kernrec").info("Compiling for this machine. Later runs skip this step.")


event.register("numba:compile", _compiling := _Compiling())
one_off_seconds.append(lambda: _compiling.duration if _compiling.done else 0)
