"""The `kernrec` command."""

import sys


def main() -> None:
    """Run the command that the process was started with."""
    try:
        if sys.argv[1:] in (["-h"], ["--help"]):
            from kernrec_core.cli.overview import overview

            if text := overview():
                return print(text, flush=True)
        from kernrec_core.cli.commands import app

        return app(prog_name="kernrec")
    except KeyboardInterrupt:
        sys.exit(130)
