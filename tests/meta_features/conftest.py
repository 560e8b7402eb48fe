import pytest

from kernrec_core.threads import one_blas_thread


@pytest.fixture(autouse=True)
def as_in_a_worker():
    """Beside other test processes, BLAS's threads spend seconds waiting for each other."""
    with one_blas_thread():
        yield
