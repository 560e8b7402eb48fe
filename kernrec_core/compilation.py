"""How kernrec compiles its inner loops: one set of numba options, and a notice while it happens."""

import inspect
import logging
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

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
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # nothing is compiled yet, so this is numba finding no folder for its cache
        _warn_of_no_cache()
        return cast(F, numba.njit(**options)(function))


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger("kernrec").warning(
        "Neither the installation nor the home folder can be written, so every run compiles afresh. "
        "Set NUMBA_CACHE_DIR to a writable folder."
    )


@cache
def _checksum(module: str) -> int:
    """Of a module's file and those, at any remove, from which it imports compiled functions or intrinsics."""
    made_by_numba = [v for v in vars(sys.modules[module]).values() if type(v).__module__.startswith("numba.")]
    homes = {value.__module__ for value in made_by_numba if hasattr(value, "__wrapped__")} - {module}
    source = Path(inspect.getfile(sys.modules[module])).read_bytes()
    return zlib.crc32(source, sum(map(_checksum, homes)) % 2**32)


class _CompileNotice(event.Listener):
    """Explains the pause of a first run. Numba raises this event only when its cache has no answer."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("kernrec_"):
            self.said = True
            logging.getLogger("kernrec").info("Compiling for this machine. Later runs skip this step.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
