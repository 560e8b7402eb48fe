"""Column names: complete them, and find the one that the user means."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from kernrec_core.errors import InputError, shown, suggest
from kernrec_plugins.tables.reading.text import clean, folded


class Names(list[str]):
    """The names of a file's columns. One that has none is called after its position, as in `column3`."""

    def __init__(self, file: str, given: Sequence[str]) -> None:
        cleaned = [clean(name).replace("\n", " ") for name in given]
        self.file = file
        self.unnamed = {j for j, name in enumerate(cleaned) if not name}
        self._positions: dict[str, int] = {}
        taken = set(cleaned)
        for j, name in enumerate(cleaned):
            if not name:
                name = f"column{j + 1}"
                while name in taken:
                    name += "_"
            if name in self._positions:
                raise InputError(
                    f"{file}: columns {self._positions[name] + 1} and {j + 1} have the duplicate name "
                    f"{shown(name)}. Rename one, or if these are not the names, give --header."
                )
            self._positions[name] = j
        super().__init__(self._positions)

    @property
    def are_given(self) -> bool:
        """Whether the file names any column."""
        return len(self.unnamed) < len(self)

    def position(self, name: str) -> int | None:
        """Where the column of this name is. Letter case and spacing count only if they tell two apart."""
        if name in self._positions:
            return self._positions[name]
        alike = self._by_folded.get(folded(name), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str, flag: str) -> int:
        """The position of the column that a flag names, or numbers from 1."""
        if (found := self.position(name)) is not None:
            return found
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(self):
            return int(name) - 1
        hint = "" if self.are_given else " No line of names was found; if there is one, give --header."
        raise InputError(f"{self.file} has no column {name!r} ({flag}). {suggest(name, self)}{hint}")

    def find_all(self, names: Iterable[str], flag: str) -> set[int]:
        """`find` for each name."""
        return {self.find(name, flag) for name in names}

    @cached_property
    def _by_folded(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for j, name in enumerate(self):
            alike.setdefault(folded(name), []).append(j)
        return alike
