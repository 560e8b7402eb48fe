"""Kills, crashes, full disks and rivals, with real processes."""

import sqlite3
import subprocess
import sys

import numpy as np
import psutil
import pytest

from kernrec_core import InputError, component
from kernrec_plugins.knowledge import Knowledge, sqlite
from kernrec_plugins.knowledge.resumable import count_pending, run_resumably

NO_SVMS = {"experiments": {}}  # workers then start without numba


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_run_takes_its_workers_along_and_resumes(project):
    project.doom(30, "hang")
    command = [sys.executable, "-m", "kernrec_core", "run", project.recipe(executor="processes")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        try:
            worker = project.hung_worker(30)
            project.wait_until(lambda: len(project.knowledge.meta_features().datasets) == 2)
            with pytest.raises(InputError, match="Another run is writing"):
                project.build()
        finally:
            run.kill()
    project.wait_until(lambda: is_gone(worker), seconds=30)
    assert project.build()["reused"] == 2
    project.build(out="undisturbed")
    assert project.exported() == project.exported("undisturbed")


def test_a_kill_in_the_middle_of_a_write_is_undone(project):
    project.build()
    before = project.exported()
    writer = (
        "import os, sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.execute('PRAGMA cache_size = 1');"
        "d.execute('UPDATE scores SET array = zeroblob(100000)'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-S", "-c", writer, project.out / "knowledge.sqlite"], check=False)
    assert (project.out / "knowledge.sqlite-journal").exists()
    assert project.exported() == before


def test_a_crash_fails_one_data_set_only(project):
    project.doom(50, "crash")
    outcome = project.build(executor="processes", jobs=2, **NO_SVMS)
    assert list(outcome["failures"]) == ["a"]
    assert "SIGKILL" in outcome["failures"]["a"]
    assert project.knowledge.meta_features().values[:, 0].tolist() == [40, 30]


@pytest.mark.parametrize(("pages", "some_stored"), [(2, False), (12, True)])
def test_a_full_disk_loses_nothing(project, monkeypatch, pages, some_stored):
    def cramped(path, create=False, connect=sqlite.connect):
        database = connect(path, create)
        if create:
            database.execute("PRAGMA page_size = 512")
            database.execute(f"PRAGMA max_page_count = {pages}")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "connect", cramped)
        with pytest.raises(InputError, match=r"disk is full.*Free some space"):
            project.build()
    assert (project.build()["reused"] > 0) == some_stored
    project.build(out="roomy")
    assert project.exported() == project.exported("roomy")


def test_a_foreign_file_in_out_is_left_alone(project):
    project.out.mkdir()
    database = sqlite3.connect(project.out / "knowledge.sqlite")
    database.execute("CREATE TABLE mine (x)")
    database.close()
    before = (project.out / "knowledge.sqlite").read_bytes()
    with pytest.raises(InputError, match="another program wrote it"):
        project.build()
    assert (project.out / "knowledge.sqlite").read_bytes() == before


def test_cells_are_stored_even_if_one_fails(tmp_path):
    path, executor = tmp_path / "cells.sqlite", component("executors", "processes", jobs=1)
    cells = [({"cell": n}, ({"n": n, "flags": np.eye(n, dtype=bool)},)) for n in (2, 3)]
    with pytest.raises(RuntimeError, match=r"(?s)1 of 3 parts failed.*TypeError"):
        run_resumably(dict, [({"cell": "bad"}, (1,)), *cells], path, executor)
    assert count_pending([{"cell": 2}, {"cell": 3.0}, {"cell": "bad"}], path) == 1
    three, two = run_resumably(dict, cells[::-1], path, executor=None)
    assert (three["n"], two["flags"].tolist()) == (3, [[True, False], [False, True]])
    with pytest.raises(InputError, match="holds no data sets"):
        Knowledge.of(path)
