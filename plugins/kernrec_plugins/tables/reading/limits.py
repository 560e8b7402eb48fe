"""The largest table that is read. Anything larger is refused before it is held in memory."""

from kernrec_core.errors import InputError

MAX_BYTES = 2**30  # after decompression
MAX_LINE_BYTES = 2**23  # of ARFF
MAX_ROWS = 5_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 2**27  # 1 GiB of float64
MAX_SHEET_CELLS = 2**25  # a worksheet's cells are Python objects on their way in


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table that has, or has so far, too many rows, columns or cells."""
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns, the limit. Keep fewer columns.")
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, the limit. Use a sample of the rows.")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has more than {MAX_CELLS:,} cells, the limit ({rows:,} rows of {columns:,} columns). "
            "Use a sample of the rows, or keep fewer columns."
        )


def check_size(name: str, size: int) -> None:
    """Refuse content that is too long."""
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES / 2**20:,.0f} MiB when unpacked, the limit. "
            "Use a sample of the rows."
        )
