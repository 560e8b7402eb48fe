"""A report as a sequence of blocks. Every text that comes in is escaped here."""

import base64
import os
import platform
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import metadata, resources
from typing import TYPE_CHECKING, Any

import numpy as np

from kernrec_core.files import replacing
from kernrec_core.terminal import first_of
from kernrec_plugins.reports.charts import ACCENT, INK, MUTED, name_rows, styled_figure, svg
from kernrec_plugins.reports.text import chart_label, escaped, html_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PACKAGES = ("kernrec", "numpy", "scipy", "scikit-learn", "numba", "pandas", "matplotlib")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_FEWEST_HEADINGS_FOR_CONTENTS = 5


class Report:
    """A page that is written from top to bottom and then saved. Equal content gives equal bytes.

    Where a method takes `marked`, it means the positions of the rows to highlight.

    Parameters
    ----------
    title : str
        The page's heading, and its name in the browser.
    subtitle : str, default=""
        A line under the title.
    """

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = escaped(title), escaped(subtitle)
        self._headings: list[str] = []
        self._blocks: list[str] = []

    def heading(self, text: str) -> None:
        """Start a section."""
        self._blocks.append(f'<h2 id="section-{len(self._headings)}">{escaped(text)}</h2>')
        self._headings.append(escaped(text))

    def text(self, text: str) -> None:
        """A paragraph."""
        self._blocks.append(f"<p>{escaped(text)}</p>")

    def lead(self, conclusion: str, evidence: str) -> None:
        """A paragraph that opens with its conclusion, in bold."""
        self._blocks.append(f'<p class="lead"><strong>{escaped(conclusion)}</strong> {escaped(evidence)}</p>')

    def tiles(self, figures: Iterable[tuple[str, float | str, str]]) -> None:
        """A row of headline figures, each with its name above and a remark below."""
        tiles = "".join(
            f"<div>{escaped(name)}<strong>{escaped(value)}</strong>{escaped(remark)}</div>"
            for name, value, remark in figures
        )
        self._blocks.append(f'<div class="tiles">{tiles}</div>')

    def notes(self, notes: Iterable[str]) -> None:
        """A call-out for each thing that the reader should not miss."""
        self._blocks += [f'<p class="note">{escaped(note)}</p>' for note in notes]

    def code(self, text: str) -> None:
        """Preformatted text."""
        self._blocks.append(f"<pre>{escaped(text)}</pre>")

    def facts(self, facts: Mapping[str, object]) -> None:
        """Names beside their values."""
        items = "".join(f"<dt>{escaped(name)}</dt><dd>{escaped(value)}</dd>" for name, value in facts.items())
        self._blocks.append(f"<dl>{items}</dl>")

    def data(self, summary: Mapping[str, Any], notes: Iterable[str]) -> None:
        """A section on how a table was read, from the `data` object of the commands' JSON output."""
        self.heading("How the table was read")
        facts = {"Rows": summary["rows"]} | ({"Target": summary["target"]} if summary["target"] else {})
        if "group" in summary:
            facts["Groups"] = f"{summary['group']} ({summary['groups']:,})"
        for key in summary.keys() & {"classes", "labels"}:
            facts[key.capitalize()] = [f"{label} ({count:,})" for label, count in summary[key].items()]
        if "range" in summary:
            facts["Range"] = "{:,.6g} to {:,.6g}".format(*summary["range"])
        kinds = (kind for kind in ("numeric", "categorical", "text") if kind in summary)
        facts |= {f"{kind.capitalize()} columns": first_of(summary[kind], 100) or "none" for kind in kinds}
        self.facts(facts | {"Missing cells": summary["missing_cells"]})
        self.notes(notes)

    def versions(self) -> None:
        """The versions of Python and of the packages that results depend on."""
        packages = {name: metadata.version(name) for name in _PACKAGES}
        self.facts({"Python": platform.python_version()} | packages)

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        marked: Collection[int] = (),
        caption: str = "",
    ) -> None:
        """Cells are texts or numbers. Floats get three decimals, and columns of numbers align right."""
        self._captioned(html_table(header, rows, marked=marked), caption)

    def bars(
        self, labels: Sequence[str], sizes: Any, *, axis: str, marked: Collection[int] = (), caption: str = ""
    ) -> None:
        """One horizontal bar per label."""
        with self._row_chart(labels, axis, marked, caption) as (axes, colours):
            axes.barh(range(len(labels)), np.asarray(sizes, dtype=float), color=colours, height=0.68)

    def boxes(
        self, labels: Sequence[str], table: Any, *, axis: str, marked: Collection[int] = (), caption: str = ""
    ) -> None:
        """For each label's column of `table`: a box for the quartiles, its range, and a dot for the mean."""
        with self._row_chart(labels, axis, marked, caption) as (axes, colours):
            for row, column in enumerate(np.asarray(table, dtype=float).T):
                if np.isfinite(column).any():
                    lowest, lower, upper, highest = np.nanpercentile(column, [0, 25, 75, 100])
                    axes.hlines(row, lowest, highest, color=colours[row], linewidth=1)
                    axes.hlines(row, lower, upper, color=colours[row], linewidth=11)
                    axes.scatter(np.nanmean(column), row, s=22, color="white", edgecolors=INK, zorder=3)

    @contextmanager
    def chart(self, width: float, height: float, caption: str, alternative: str = "") -> Iterator["Figure"]:
        """Yield a figure of this size in inches, and add what was drawn on it."""
        with styled_figure(width, height) as figure:
            yield figure
            # As an image, a chart can neither run code nor clash with another chart's identifiers.
            source = "data:image/svg+xml;base64," + base64.b64encode(svg(figure)).decode()
        self._captioned(f'<img alt="{escaped(alternative or caption)}" src="{source}">', caption)

    @contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        """What is added inside the block stays closed until the reader opens it."""
        self._blocks.append(f"<details><summary>{escaped(summary)}</summary>")
        yield
        self._blocks.append("</details>")

    @contextmanager
    def side_by_side(self) -> Iterator[None]:
        """What is added inside the block shares a line, if there is room."""
        self._blocks.append('<div class="beside">')
        yield
        self._blocks.append("</div>")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page atomically."""
        style = resources.files("kernrec_plugins.reports").joinpath("page.css").read_text(encoding="utf-8")
        links = "".join(f'<a href="#section-{i}">{text}</a>' for i, text in enumerate(self._headings))
        contents = f"<nav>{links}</nav>" if len(self._headings) >= _FEWEST_HEADINGS_FOR_CONTENTS else ""
        lines = [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{self._title}</title>\n<style>\n{style}</style>\n</head>\n<body>",
            f"<header><h1>{self._title}</h1><p>{self._subtitle}</p>{contents}</header>\n<main>",
            *self._blocks,
            "</main>\n</body>\n</html>\n",
        ]
        with replacing(path) as scratch:
            scratch.write_bytes("\n".join(lines).encode())

    @contextmanager
    def _row_chart(
        self, labels: Sequence[str], axis: str, marked: Collection[int], caption: str
    ) -> Iterator[tuple["Axes", list[str]]]:
        """Axes with a row for each label, and the rows' colours. If none is marked, all stand out."""
        colours = [ACCENT if row in marked or not len(marked) else MUTED for row in range(len(labels))]
        with self.chart(7.5, 1.0 + 0.28 * len(labels), caption, axis) as figure:
            yield (axes := figure.subplots()), colours
            name_rows(axes, labels)
            axes.set_xlabel(chart_label(axis))
            axes.grid(axis="x")

    def _captioned(self, content: str, caption: str) -> None:
        below = f"<figcaption>{escaped(caption)}</figcaption>" if caption else ""
        self._blocks.append(f"<figure>{content}{below}</figure>")
