"""A real scheduler and two workers, on loopback, each in an empty folder."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from kernrec_core import InputError, component

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(project, tmp_path_factory):
    """The scheduler's address, its process, and the workers by process id."""
    with ExitStack() as stack:

        def start(program, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *LOOPBACK]
            process = subprocess.Popen(
                command, cwd=tmp_path_factory.mktemp(program), stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        card = tmp_path_factory.mktemp("card") / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", card)
        project.wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        yield address, scheduler, {worker.pid: worker for worker in workers}


def test_same_results_as_a_local_run_even_if_a_worker_is_killed(project, cluster):
    address, scheduler, workers = cluster
    settings = {"labels": {"kernels": ["rbf", "cauchy"], "comparators": "coin"}}
    dask = {"dask": {"address": address, "timeout": 10}}
    project.build(out="local", **settings)

    def kill(rows, victim):
        victim(project.hung_worker(rows)).kill()

    with ThreadPoolExecutor(1) as beside:
        project.doom(40, "hang")
        killing = beside.submit(kill, 40, workers.get)
        assert project.build(executor=dask, **settings)["failures"] == {}
        killing.result()
        assert project.exported() == project.exported("local")

        project.add("d", 20)
        project.doom(20, "hang")
        beside.submit(kill, 20, lambda _: scheduler)
        with pytest.raises(InputError, match="Lost the Dask scheduler"):
            project.build(executor={"dask": {"address": address, "timeout": 1}}, **settings)
    assert project.build(**settings)["reused"] >= 3 * 4


def test_a_scheduler_that_does_not_answer_is_named(project):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            project.build(executor={"dask": {"address": address, "timeout": 0.2}})


def test_it_gives_up_when_no_worker_is_there(caplog):
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty:
        executor = component("executors", "dask", address=empty.scheduler_address, worker_timeout=0.2)
        with (
            caplog.at_level("INFO", "kernrec"),
            pytest.raises(InputError, match=r"Waited 0\.2 s for a worker"),
        ):
            list(executor.run(abs, [("tag", (-1,))]))
    assert "There is no worker" in caplog.text


def test_a_worker_that_cannot_import_kernrec_is_named(tmp_path):
    (tmp_path / "kernrec_core.py").write_text("raise ImportError('not here')")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", empty.scheduler_address, "--no-nanny"]
        with subprocess.Popen([*command, *LOOPBACK], cwd=tmp_path, stderr=subprocess.DEVNULL) as worker:
            executor = component("executors", "dask", address=empty.scheduler_address, worker_timeout=90)
            try:
                with pytest.raises(InputError, match="cannot import kernrec"):
                    list(executor.run(abs, [("tag", (-1,))]))
            finally:
                worker.kill()
