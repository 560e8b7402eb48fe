"""Self-contained HTML reports: one file, with no script and nothing to fetch."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.reports.charts import ACCENT, INK, MUTED, PALETTE, name_rows
    from kernrec_plugins.reports.page import Report
    from kernrec_plugins.reports.text import chart_label, escaped, html_table
    from kernrec_plugins.reports.warning_log import captured_warnings, muted
else:
    __getattr__ = import_on_use(__name__)
