"""All reading and writing of tables."""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.tables.command import TablePath, data_of, reads_table
    from kernrec_plugins.tables.layout import layout_of
    from kernrec_plugins.tables.new_rows import NewRows, read_like, read_test
    from kernrec_plugins.tables.openml import read_openml
    from kernrec_plugins.tables.reading.screening import holds_text, numbered_identifiers
    from kernrec_plugins.tables.spreadsheet import csv_text, is_workbook, require_room, write_table
    from kernrec_plugins.tables.table import Table, read_table
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_readers() -> Components:
    return {
        "delimited": f"{__name__}.formats.delimited:DelimitedReader",
        "arff": f"{__name__}.formats.arff:ArffReader",
        "xlsx": f"{__name__}.formats.xlsx:XlsxReader",
        "parquet": f"{__name__}.formats.parquet:ParquetReader",
        "libsvm": f"{__name__}.formats.libsvm:LibsvmReader",
    }


@hookimpl
def kernrec_sources() -> Components:
    return {"table": f"{__name__}.recipe_data:Data"}
