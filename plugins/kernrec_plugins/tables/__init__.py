"""All reading and writing of tables."""

from kernrec_core.hookspecs import Components, hookimpl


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
