import subprocess
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from kernrec_core import InputError
from kernrec_core.threads import job_count
from kernrec_plugins.knowledge.sqlite import file_uri


@pytest.mark.parametrize(("asked", "given"), [(None, 8), (-1, 8), (-2, 7), (-20, 1), (3, 3)])
def test_negative_jobs_count_as_in_joblib_and_none_is_every_core(monkeypatch, asked, given):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    assert job_count(asked) == given


@pytest.mark.parametrize("asked", [0, 1.5, True, "2"])
def test_other_numbers_of_jobs_are_refused(asked):
    with pytest.raises(InputError, match="number of jobs"):
        job_count(asked)


def test_a_blas_that_loads_after_the_first_limit_is_limited():
    code = """
import numpy, threadpoolctl
from kernrec_core.threads import one_blas_thread
with one_blas_thread():
    pass
import scipy.linalg
with threadpoolctl.threadpool_limits(2), one_blas_thread():
    assert all(pool["num_threads"] == 1 for pool in threadpoolctl.threadpool_info()), "not limited"
"""
    subprocess.run([sys.executable, "-c", code], check=True)  # this process has loaded SciPy already


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/a b/c?.sqlite"), "file:///a%20b/c%3F.sqlite"),
        (PureWindowsPath(r"C:\data\k.sqlite"), "file:///C:/data/k.sqlite"),
        (PureWindowsPath(r"\\server\share\k.sqlite"), "file:////server/share/k.sqlite"),
    ],
)
def test_sqlite_is_never_given_a_host(path, uri):
    assert file_uri(path) == uri
