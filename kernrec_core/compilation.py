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
from numba.extending import is_jitted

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
    # Numba renews a function's cache only when its own file changes, so after an upgrade it could run an
    # old copy of a callee from another file. The cache is named after the function, so the name says more.
    if borrowed := _checksum_of_callees(function.__module__):
        function.__qualname__ += f"_{borrowed:x}"
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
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
def _checksum_of_callees(module: str) -> int:
    """Of the files, at any remove, from which `module` imports compiled functions; 0 if there are none."""
    homes = {value.__module__ for value in vars(sys.modules[module]).values() if is_jitted(value)}
    return sum(
        zlib.crc32(Path(inspect.getfile(sys.modules[home])).read_bytes(), _checksum_of_callees(home) % 2**32)
        for home in homes - {module}
    )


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
