"""The public names for readers of file formats."""

from kernrec_plugins.tables.reader import Cells, Reader

__all__ = ["Cells", "Reader"]
