"""The column that says which rows are later."""

from typing import Any

import numpy as np

from kernrec_core.errors import InputError, listed
from kernrec_plugins.tables.reading.column_types import Converter
from kernrec_plugins.tables.reading.sheet import Sheet
from kernrec_plugins.tables.reading.text import as_text


def times_of(
    sheet: Sheet, name: str, X: Any, layout: dict[str, Any], targets: list[int]
) -> tuple[str, np.ndarray]:
    """The column's own name, and each row's time. The column need not be among the features `X`."""
    if name == "rows" and sheet.names.position(name) is None:
        return name, np.arange(1, len(sheet) + 1, dtype=np.float64)
    if (j := sheet.names.find(name, "--time")) in targets:
        raise InputError(
            f"{sheet.names[j]!r} is the target, so it cannot be --time too. Name another column."
        )
    if (name := sheet.names[j]) in getattr(X, "columns", ()) and X[name].dtype.kind == "f":
        times, kind = X[name].to_numpy(), layout["features"][name]["kind"]
    else:
        (converter := Converter(sheet)).guess(j, sheet.column(j))
        times, kind = converter.convert()[j], converter.types[j].kind
    if not isinstance(times, np.ndarray):
        raise InputError(
            f"{sheet.source.name}: --time needs dates or numbers, but {name!r} holds "
            f"{listed(as_text(times).values, 3)}. For the order of the file's rows, give --time rows."
        )
    if (missing := np.isnan(times)).any():
        raise sheet.fault(
            int(missing.argmax()),
            j,
            f"the time is missing, as it is in {missing.sum():,} of the rows. Fill it in, or leave them out.",
        )
    return name, np.rint(times * 864e8).astype("M8[us]") if kind == "date" else times
