"""Read the data sets of a manifest, and keep as many in memory as is reasonable."""

import traceback
from collections.abc import Sequence

from kernrec_core.data.dataset import Dataset
from kernrec_core.errors import InputError, listed
from kernrec_core.progress import progress
from kernrec_core.terminal import log
from kernrec_plugins.building.manifest import Entry
from kernrec_plugins.knowledge import KnownDataset
from kernrec_plugins.preprocessing import dense_data
from kernrec_plugins.tables import Table, numbered_identifiers, read_openml, read_table


class Loaded:
    """The facts about each entry that could be read, and the reason for each that could not.

    Every file is read on every run. Results are filed under the values themselves, so no edit, and no
    change in how files are read, can go unnoticed. Past `max_bytes`, a data set is not kept, but is read
    again when its turn comes.
    """

    def __init__(self, entries: Sequence[Entry], max_bytes: int = 2**29) -> None:
        self.datasets: dict[str, KnownDataset] = {}
        self.failures: dict[str, str] = {}
        self._entries = {entry.name: entry for entry in entries}
        self._kept: dict[str, Dataset] = {}
        room = max_bytes
        with progress("Reading data sets", total=len(entries)) as advance:
            for entry in entries:
                try:
                    data, self.datasets[entry.name] = _first_read(entry)
                except InputError as refusal:
                    self.failures[entry.name] = str(refusal)
                except Exception:
                    self.failures[entry.name] = traceback.format_exc().rstrip()
                else:
                    if data.values.nbytes <= room:
                        self._kept[entry.name] = data
                        room -= data.values.nbytes
                advance()

    def data(self, known: KnownDataset) -> Dataset:
        """The rows behind the facts."""
        if known.name in self._kept:
            return self._kept[known.name]
        data = _dataset(_table(self._entries[known.name]))
        if data.digest != known.digest:
            raise InputError("Its file changed during the run. Run again to measure it.")
        return data


def _table(entry: Entry) -> Table:
    if entry.file is None:
        return read_openml(entry.openml, entry.target or None, entry.drop, task=entry.task)
    return read_table(entry.file, entry.target or None, entry.drop, guess=False, task=entry.task)


def _dataset(table: Table) -> Dataset:
    if table.task == "classification":
        return Dataset.of(table.X, table.y)
    return dense_data(table.X, table.y, regression=True)[0]


def _first_read(entry: Entry) -> tuple[Dataset, KnownDataset]:
    table = _table(entry)
    if entry.has_changed():
        log.warning("%s differs from its sha256 in the manifest. Using it as it is.", entry.file)
    if suspects := numbered_identifiers(table.X):
        log.warning(
            f"{entry.name}: {listed(suspects)} may only number the rows, which gives the class away if they "
            "are sorted. If so, add that to the manifest's `drop`."
        )
    data = _dataset(table)
    rows, columns = data.values.shape
    sizes = rows, columns, len(data.class_counts) if data.numbers is None else 0
    facts = table.target, entry.origin, entry.source
    return data, KnownDataset(entry.name, entry.family, entry.collection, data.digest, *sizes, *facts)
