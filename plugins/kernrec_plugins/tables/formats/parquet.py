"""Apache Parquet."""

from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from kernrec_core.data.frames import days_of, text_of
from kernrec_core.data.reader import Cells, Reader, Verbatim
from kernrec_core.errors import InputError
from kernrec_plugins.tables.options import ReadOptions
from kernrec_plugins.tables.reading.limits import check_shape, check_size
from kernrec_plugins.tables.reading.source import TableFile
from kernrec_plugins.tables.reading.text import Column, Text

with suppress(ImportError):  # where it is installed, pandas has loaded it already
    import pyarrow as pa


class ParquetReader(Reader):
    """Parquet, through pyarrow, which the extra `parquet` installs.

    Dictionary columns are categories, and UUIDs and JSON are text. The index that pandas stores is not a
    column unless it has a name. Lists, records and tensors are no features, but a list may hold the labels.
    """

    suffixes = (".parquet", ".pq")

    def recognises(self, source: TableFile) -> bool:
        return source.content.startswith(b"PAR1") and b"\0" in source.content[:1000]

    def read(self, source: TableFile, options: ReadOptions, verbatim: Verbatim) -> Cells:
        try:
            import_module("pyarrow")
        except ImportError:
            raise InputError(
                f"{source.name} is a Parquet file, which needs pyarrow. Run: pip install pyarrow"
            ) from None
        try:
            fields, table, as_written = _load(source, verbatim)
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(
                f"{source.name} is not readable Parquet; it may be cut short ({error}). Save it again."
            ) from None
        names = [field.name for field in fields]
        loaded = set(table.column_names)
        nested = {j: "lists or records" for j, field in enumerate(fields) if _is_nested(field.type)}
        arrays = (table[name] if name in loaded else pa.nulls(len(table)) for name in names)
        return Cells(
            names,
            [_column(array, j in as_written) for j, array in enumerate(arrays)],
            unusable=nested,
            place=lambda row: f"row {row + 1}",
            declared={j for j, field in enumerate(fields) if pa.types.is_dictionary(field.type)},
            dates={j for j, field in enumerate(fields) if pa.types.is_temporal(field.type)},
        )


def _load(source: TableFile, verbatim: Verbatim) -> tuple[list[Any], Any, Collection[int]]:
    """The fields, those of the index first; the data of those that can be used; and which are verbatim."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(source.content))
    facts, schema = file.metadata, file.schema_arrow
    check_shape(source.name, facts.num_rows, len(schema))
    check_size(source.name, sum(facts.row_group(k).total_byte_size for k in range(facts.num_row_groups)))
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    fields = [f for f in schema if not f.name.startswith("__index_level_")]
    fields.sort(key=lambda field: field.name not in index)
    as_written = verbatim([f.name for f in fields]) if fields else ()
    names = [f.name for f in fields if not _is_nested(f.type)]
    lists = [f.name for j, f in enumerate(fields) if j in as_written and _may_list_labels(f.type)]
    # As a dictionary, a long text that every row repeats is held once.
    file = ParquetFile(pa.BufferReader(source.content), read_dictionary=names)
    table = file.read(names + lists, use_threads=False)
    table.validate(full=True)
    return fields, table, as_written


def _is_nested(kind: Any) -> bool:
    return pa.types.is_nested(getattr(kind, "storage_type", kind))


def _may_list_labels(kind: Any) -> bool:
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    return is_list and not (_is_nested(kind.value_type) or pa.types.is_floating(kind.value_type))


def _column(values: Any, as_written: bool) -> Column:
    if getattr(values.type, "extension_name", "") == "arrow.uuid":
        return Text.of([key and str(key) for key in values.to_pylist()])
    if _is_nested(values.type):
        return Text.of([repr([str(v) for v in row or () if v is not None]) for row in values.to_pylist()])
    values = values.cast(kind := getattr(values.type, "storage_type", values.type))
    if pa.types.is_null(kind):
        return np.full(len(values), np.nan)
    if not as_written:
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            return values.cast(pa.float64(), safe=False).to_numpy()
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_duration(kind):
            moments = values.to_numpy()
            return days_of(moments.astype(f"{moments.dtype.kind}8[us]"))
    coded = (values if pa.types.is_dictionary(kind) else values.dictionary_encode()).combine_chunks()
    codes = coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    distinct = coded.dictionary.to_pylist()
    texts = [None if value is None or value != value else text_of(value) for value in distinct]
    return Text.of([*texts, None])[codes]
