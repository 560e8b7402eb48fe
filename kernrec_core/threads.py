"""Threads for work that releases the GIL, with results that do not depend on their number."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from numbers import Integral
from typing import Any

from kernrec_core.errors import InputError


def job_count(n_jobs: int | None) -> int:
    """-1 is every core that a container's quota allows, and -2 all but one. Unlike in joblib, None is -1."""
    n_jobs = -1 if n_jobs is None else n_jobs
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise InputError(f"The number of jobs must be a whole number but 0 (-1 for all), not {n_jobs!r}.")
    if n_jobs > 0:
        return int(n_jobs)
    from joblib import cpu_count

    return max(1, cpu_count() + 1 + n_jobs)


@contextmanager
def thread_map(jobs: int) -> Iterator[Callable[..., list[Any]]]:
    """A `map` that returns a list, over `jobs` threads."""
    if jobs == 1:
        yield lambda function, items: list(map(function, items))
        return
    # Its threads are daemons, unlike those of concurrent.futures, so Ctrl-C need not wait for them.
    from multiprocessing.pool import ThreadPool

    with ThreadPool(jobs) as pool:
        yield pool.map


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS rounds differently on different numbers of threads, and its threads only slow small tiles down."""
    if "numba" in sys.modules:  # its first call would load SciPy's own BLAS, too late for the limit
        import scipy.linalg  # noqa: F401
    return _blas(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _blas(n_modules: int) -> Any:
    """Finding the libraries is slow, so it is repeated only after an import, which may have loaded one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
