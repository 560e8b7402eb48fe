"""Run a command in the project's own environment, which is set up on first use.

    python3 scripts/dev.py kernrec run examples/quickstart.yaml
    python3 scripts/dev.py pytest

It needs only Python. The environment is the folder .venv, and holds an editable install.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
#: The extra that each command needs. Any other command gets the tests' too.
EXTRAS = {"kernrec": "", "ruff": "[lint]", "mypy": "[lint]", "lint-imports": "[lint]"}


def install(extra: str) -> None:
    """Install, unless this extra was installed from the same pyproject.toml in the same place."""
    python = str(PROGRAMS / "python")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / f"installed{extra}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing kernrec{extra} in {VENV}. Later runs skip this step.", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr, check=True)
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--editable", f".{extra}"], cwd=ROOT, stdout=sys.stderr, check=True)
    stamp.write_text(wanted)


def main(command: list) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is the first thing that a user runs)
        sys.exit("kernrec needs Python 3.11 or later.")
    if not command:
        sys.exit(__doc__)
    try:
        install(EXTRAS.get(command[0], "[test]"))
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the cause is above.")
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    program = shutil.which(command[0]) or sys.exit(f"There is no command called {command[0]}.")
    if os.name == "nt":
        sys.exit(subprocess.call([program, *command[1:]]))
    os.execv(program, [program, *command[1:]])


if __name__ == "__main__":
    main(sys.argv[1:])
