"""Apache Parquet."""

from typing import Any

import numpy as np

from kernrec_core.data.reader import Cells, Reader, Verbatim
from kernrec_core.errors import InputError
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.dates import days_of
from kernrec_plugins.tables.reading.limits import check_shape, check_size
from kernrec_plugins.tables.reading.source import Source
from kernrec_plugins.tables.reading.text import Column, Text, written


class ParquetReader(Reader):
    """Parquet, through pyarrow, which the extra `parquet` installs.

    Dictionary columns are categories, and UUIDs and JSON are text. The index that pandas stores is not a
    column unless it has a name, and columns of lists, records or tensors are left out.
    """

    suffixes = (".parquet", ".pq")

    def recognises(self, source: Source) -> bool:
        return source.content.startswith(b"PAR1") and b"\0" in source.content[:1000]

    def read(self, source: Source, options: ReadOptions, verbatim: Verbatim) -> Cells:
        try:
            import pyarrow as pa
        except ImportError:
            raise InputError(
                f"{source.name} is a Parquet file, which needs pyarrow. Run: pip install pyarrow"
            ) from None
        try:
            fields, table = _load(source)
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(
                f"{source.name} is not readable Parquet; it may be cut short ({error}). Save it again."
            ) from None
        names = [field.name for field in fields]
        as_written = verbatim(names) if names else ()
        nested = {j: "lists or records" for j, name in enumerate(names) if name not in table.column_names}
        return Cells(
            names,
            [
                _column(pa.nulls(len(table)) if j in nested else table[name], j in as_written)
                for j, name in enumerate(names)
            ],
            unusable=nested,
            place=lambda row: f"row {row + 1}",
            declared={j for j, field in enumerate(fields) if pa.types.is_dictionary(field.type)},
            dates={j for j, field in enumerate(fields) if pa.types.is_temporal(field.type)},
        )


def _load(source: Source) -> tuple[list[Any], Any]:
    """The fields, those of the index first, and the data of those that are not nested."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(source.content))
    facts, schema = file.metadata, file.schema_arrow
    check_shape(source.name, facts.num_rows, len(schema))
    check_size(source.name, sum(facts.row_group(k).total_byte_size for k in range(facts.num_row_groups)))
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    fields = [f for f in schema if not f.name.startswith("__index_level_")]
    fields.sort(key=lambda field: field.name not in index)
    names = [f.name for f in fields if not pa.types.is_nested(getattr(f.type, "storage_type", f.type))]
    # As a dictionary, a long text that every row repeats is held once.
    table = ParquetFile(pa.BufferReader(source.content), read_dictionary=names).read(names, use_threads=False)
    table.validate(full=True)
    return fields, table


def _column(values: Any, as_written: bool) -> Column:
    import pyarrow as pa

    if getattr(values.type, "extension_name", "") == "arrow.uuid":
        return Text.of([key and str(key) for key in values.to_pylist()])
    values = values.cast(kind := getattr(values.type, "storage_type", values.type))
    if pa.types.is_null(kind):
        return np.full(len(values), np.nan)
    if not as_written:
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            return values.cast(pa.float64(), safe=False).to_numpy()
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_duration(kind):
            return days_of(values.to_numpy())
    coded = (values if pa.types.is_dictionary(kind) else values.dictionary_encode()).combine_chunks()
    codes = coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    texts = [
        None if value is None or value != value else written(value) for value in coded.dictionary.to_pylist()
    ]
    return Text.of([*texts, None])[codes]
