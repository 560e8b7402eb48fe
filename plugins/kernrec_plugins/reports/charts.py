"""The look of every chart. Matplotlib loads when the first is drawn."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kernrec_plugins.reports.text import chart_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ACCENT, MUTED, INK = "#1f5fa8", "#b4bdc9", "#1c2430"
# After Okabe and Ito, whose colours stay apart for colour-blind readers.
PALETTE = (ACCENT, "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a6a00", "#5b6675")

_STYLE = {
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "svg.fonttype": "none",  # the browser sets the text, so every script is shown
    "svg.hashsalt": "kernrec",  # the same identifiers in every run
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.edgecolor": MUTED,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6eaef",
    "legend.frameon": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


@contextmanager
def styled_figure(width: float, height: float) -> Iterator["Figure"]:
    """An empty figure, with the reports' style in force and the user's own settings left untouched."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # Matplotlib's font only measures the text here, so the glyphs that it lacks do no harm.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout="constrained")


def svg(figure: "Figure") -> bytes:
    """The figure as SVG, with no date in it."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def name_rows(axes: "Axes", labels: Sequence[str]) -> None:
    """Put the labels down the side, the first at the top."""
    axes.set_yticks(range(len(labels)), [chart_label(label) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
