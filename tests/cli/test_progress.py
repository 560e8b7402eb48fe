import io

from rich.console import Console

from kernrec_core.cli import progress_bars
from kernrec_core.cli.progress_bars import ProgressBars
from kernrec_core.progress import progress, shown_by


def test_a_log_gets_few_lines_and_an_estimate_that_ignores_resumed_work(monkeypatch):
    now = 0
    monkeypatch.setattr(progress_bars, "monotonic", lambda: now)
    log = io.StringIO()
    with (
        shown_by(ProgressBars(Console(file=log, force_terminal=False)).bar),
        progress("Measuring", 100, done=50) as advance,
    ):
        for _ in range(5):
            now += 12
            advance(2)
    # Six units in 36 seconds, and 44 to go.
    assert log.getvalue() == "Measuring: 56/100, about 0:04:24 left\n"


def test_compiling_is_no_part_of_the_estimate(monkeypatch):
    now = compiling = 0
    monkeypatch.setattr(progress_bars, "monotonic", lambda: now)
    monkeypatch.setattr(progress_bars, "one_off_seconds", [lambda: compiling])
    log = io.StringIO()
    with (
        shown_by(ProgressBars(Console(file=log, force_terminal=False)).bar),
        progress("Measuring", 4) as advance,
    ):
        now, compiling = 70, 50
        advance()
        now = 90
        advance()
    assert log.getvalue() == "Measuring: 2/4, about 0:00:40 left\n"


def test_a_terminal_gets_a_bar_with_literal_text():
    screen = io.StringIO()
    console = Console(file=screen, force_terminal=True, force_interactive=True, _environ={"TERM": "xterm"})
    with shown_by(ProgressBars(console).bar), progress("[red]sets", 4, done=1):
        pass
    assert "[red]sets" in screen.getvalue()
    assert "1/4" in screen.getvalue()


def test_a_library_call_shows_nothing(capsys):
    with progress("Measuring", 2) as advance:
        advance()
    assert capsys.readouterr() == ("", "")
