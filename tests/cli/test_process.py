"""What only a real process shows: imports, signals and pipes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from kernrec_core.cli.commands import app
from kernrec_core.cli.overview import overview

KERNREC = [sys.executable, "-m", "kernrec_core"]
STEPS = """
import sys, time
from kernrec_core import hookimpl
from kernrec_core.recipes.step import Outcome, Step

class Wait(Step):
    needs_data = False
    def run(self, run):
        print("waiting", file=sys.stderr, flush=True)
        time.sleep(60)

class Talk(Step):
    needs_data = False
    def run(self, run):
        return Outcome({}, ["größe"])

class Crash(Step):
    needs_data = False
    def run(self, run):
        return 1 / 0

class Flood(Step):
    needs_data = False
    def run(self, run):
        return Outcome({}, ["line\\n" * 100_000])

class Starve(Step):
    needs_data = False
    def run(self, run):
        return bytearray(2**62)

@hookimpl
def kernrec_steps():
    return {"flood": Flood, "starve": Starve, "wait": Wait, "talk": Talk, "crash": Crash}
"""


@pytest.fixture
def command(tmp_path):
    def running(step):
        (tmp_path / "steps.py").write_text(STEPS, encoding="utf-8")
        (recipe := tmp_path / "recipe.yaml").write_text(f"plugins: steps.py\nsteps: {step}")
        return [*KERNREC, "run", str(recipe)]

    return running


def test_the_quick_help_says_what_typer_would(cli, monkeypatch):
    monkeypatch.setitem(app.info.context_settings, "terminal_width", 120)
    assert overview() + "\n" == cli("--help").out


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *KERNREC[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "recommend" in done.stdout
    assert "pluggy" in imported
    assert not imported & {"sklearn", "numba", "numpy", "pandas", "pydantic"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_ends_quietly(command):
    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background inherits SIG_IGN

    with subprocess.Popen(
        command("wait"), stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts
    ) as process:
        assert process.stderr.readline() == "waiting\n"
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Interrupted.\n", 130)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(command, flags):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command("talk") + flags, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.stderr, done.returncode) == (b"", 141)


def test_an_ascii_terminal_gets_escapes(command):
    done = subprocess.run(
        command("talk"), capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.stdout.strip() == rb"gr\xf6\xdfe"


def test_a_bug_keeps_its_traceback(command):
    done = subprocess.run(command("crash"), capture_output=True, text=True)
    assert done.returncode == 1
    assert "return 1 / 0" in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
def test_a_full_disk_is_reported(command):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command("talk"), stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "Error: Cannot write the output: No space left on device. Send it elsewhere.\n"


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_a_size_limit_cuts_short_is_an_error(command, tmp_path, unbuffered):
    resource = pytest.importorskip("resource")
    with (tmp_path / "out").open("w") as out:
        done = subprocess.run(
            command("flood"),
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
    assert (done.returncode, b"Cannot write the output" in done.stderr) == (2, True)


def test_unbuffered_output_that_a_reader_cuts_short_is_no_success(command):
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command("flood"), stdout=subprocess.PIPE, env=unbuffered) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 141


def test_running_out_of_memory_gets_advice(command, cli):
    done = cli(*command("starve")[-2:])
    assert (done.code, "Memory ran out. Lower" in done.err) == (2, True)
