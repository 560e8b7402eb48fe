"""The `kernrec` command."""

import gc
import sys


def main() -> None:
    """Run the command that the process was started with."""
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    try:
        if sys.argv[1:] in (["-h"], ["--help"]):
            from kernrec_core.cli.overview import overview

            if text := overview():
                return print(text, flush=True)
        from kernrec_core.cli.commands import app

        return app(prog_name="kernrec")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # spares the search for garbage as Python exits
