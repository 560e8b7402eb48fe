"""The log, and what the terminal shows. Users' text is never taken for markup or escape codes."""

import logging
import math
import re
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from rich.table import Table

#: Takes every note and warning. A command shows them on standard error.
log = logging.getLogger("kernrec")

# Control characters, line separators, overrides of the writing direction, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class ShownTable(NamedTuple):
    """The arguments of `grid`, which a report or a notebook can show too."""

    header: Sequence[str]
    rows: list[list[Any]]
    title: str | None = None
    bold: Sequence[int] = ()


def log_warnings(warnings: Iterable[str]) -> None:
    """Log each of them."""
    for warning in warnings:
        log.warning("%s", warning)


def plain(text: object) -> str:
    """One line, with every character that a terminal would act on spelt out as Python spells it."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def plain_lines(text: str) -> str:
    """Like `plain`, for a message whose line breaks are meant."""
    return "\n".join(map(plain, text.split("\n")))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_of(names: Sequence[str], most: int = 12, separator: str = ", ") -> str:
    """Such as "a, b and 3 more"."""
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def fact_lines(heading: str, facts: dict[str, str]) -> list[str]:
    """The heading, and under it each fact beside its name."""
    width = max(map(len, facts))
    return [plain(heading), *(plain(f"  {name:<{width}}  {text}") for name, text in facts.items())]


def grid(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    title: str | None = None,
    bold: Collection[int] = (),
) -> "Table":
    """A table of literal text and right-aligned numbers. `bold` holds the positions of rows to stress."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(
        title=Text(plain(title)) if title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        min_width=len(title or ""),
    )
    for position, header in enumerate(headers):
        numeric = any(isinstance(row[position], Real) for row in rows)
        table.add_column(Text(plain(header)), justify="right" if numeric else "left", overflow="fold")
    for position, row in enumerate(rows):
        table.add_row(*(Text(_cell(value)) for value in row), style="bold" if position in bold else None)
    return table


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return "-" if math.isnan(value) else f"{float(value):.3f}"
    return "-" if value is None else plain(value)
