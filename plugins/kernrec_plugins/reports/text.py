"""Turn users' text and numbers into text that a page or a chart shows as written."""

import html
import math
import re
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real

# Control characters and lone surrogates cannot be written in XML, and direction overrides reorder the page.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(value: object) -> str:
    """The text, with a replacement mark for each character that cannot be shown."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", str(value))


def chart_label(value: object, longest: int = 48) -> str:
    """One line, short enough to leave room for the chart."""
    line = " ".join(printable(value).split())
    return line if len(line) <= longest else line[: longest - 1] + "…"


def escaped(value: object) -> str:
    """HTML for a text, a number or a list of them. A missing number is a dash."""
    if isinstance(value, list | tuple):
        return ", ".join(map(escaped, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return "\N{EN DASH}"
    if isinstance(value, Real):
        return f"{float(value):,.{0 if abs(float(value)) >= 1000 else 3}f}"
    return html.escape(printable(value))


def html_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    title: str | None = None,
    marked: Collection[int] = (),
) -> str:
    """For a report or a notebook. `marked` holds the positions of the rows to highlight."""
    rows = list(rows)
    numeric = {j for row in rows for j, value in enumerate(row) if _is_number(value)}
    styles = [' class="number"' if j in numeric else "" for j in range(len(header))]

    def line(tag: str, row: Sequence[object], is_marked: bool = False) -> str:
        cells = (f"<{tag}{style}>{escaped(value)}</{tag}>" for style, value in zip(styles, row, strict=True))
        return ('<tr class="marked">' if is_marked else "<tr>") + "".join(cells) + "</tr>"

    caption = f"<caption>{escaped(title)}</caption>" if title else ""
    body = "\n".join(line("td", row, i in marked) for i, row in enumerate(rows))
    return f"<table>{caption}<thead>{line('th', header)}</thead><tbody>\n{body}\n</tbody></table>"


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
