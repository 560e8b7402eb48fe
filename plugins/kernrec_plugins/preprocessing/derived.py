"""Columns that a model derives from the table's own: the parts of dates, and the scores of text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from kernrec_core.data.columns import LAYOUT_ATTRIBUTE, TEXT_ATTRIBUTE, Columns
from kernrec_core.data.dataset import Dataset
from kernrec_core.data.frames import TypedColumn, as_table, is_frame, positions_among
from kernrec_core.errors import InputError, listed, suggest
from kernrec_core.terminal import log
from kernrec_plugins.preprocessing.date_parts import date_part_columns, varying_parts
from kernrec_plugins.preprocessing.ranges import without_ranges
from kernrec_plugins.preprocessing.text import TextScores


@dataclass(frozen=True)
class DerivedColumns(Columns):
    """`values` ends with each of `date_parts`, a column's place and a part, and then the scores of `texts`.

    A column of the kind "text" has no value of its own. Text that often repeats is a category as well.
    """

    date_parts: Sequence[tuple[int, str]] = ()
    texts: Sequence[TextScores] = ()

    @classmethod
    def of(cls, columns: Columns, date_parts: Sequence[tuple[int, str]], texts: Sequence[TextScores]) -> Self:
        own = {field.name: getattr(columns, field.name) for field in fields(columns)}
        return cls(**own, date_parts=date_parts, texts=texts)

    @property
    def levels(self) -> np.ndarray:
        """For each of the `values`."""
        return np.pad(super().levels, (0, len(origins_of(self)) - len(self.names)))

    @property
    def notes(self) -> list[str]:
        """With what was derived."""
        notes = super().notes
        for j in dict.fromkeys(j for j, _ in self.date_parts):
            parts = ", ".join(part for column, part in self.date_parts if column == j)
            notes.append(f"The model also sees these parts of {self.names[j]!r}: {parts} (--no-date-parts).")
        if names := [self.names[text.column] for text in self.texts]:
            notes.append(f"The model reads the words in {listed(names)} (--categorical, or --drop).")
        return notes

    def values(self, X: Any, quiet: bool = False) -> np.ndarray:
        """A frame may lack the text columns, which draws a warning."""
        X, names = as_table(X), [self.names[text.column] for text in self.texts]
        if names and self.named and is_frame(X):
            places = positions_among(names, list(map(str, X.columns)))
            if absent := [name for name, place in zip(names, places, strict=True) if place < 0]:
                X = X.assign(**dict.fromkeys(absent))
        parts = [values := super().values(X, quiet)]
        parts += date_part_columns(values, self.date_parts)
        for name, text in zip(names, self.texts, strict=True):
            import pandas as pd

            parts.append(scores := text(pd.DataFrame(X).iloc[:, self._positions(X)[text.column]]))
            if not quiet and len(scores) and np.isnan(scores).all():
                log.warning(
                    f"No row has text in {name!r}, which the model reads. The predictions rest on the other "
                    "columns alone, and may be poor."
                )
        return np.hstack(parts)

    def _column(self, j: int, column: TypedColumn, counts_days: bool) -> tuple[np.ndarray, str]:
        if self.kinds[j] == "text":
            return np.full(len(column.series), np.nan), ""
        values, problem = super()._column(j, column, counts_days)
        return values, problem * all(text.column != j for text in self.texts)  # new text is expected


def origins_of(columns: Columns) -> np.ndarray:
    """For each column of `columns.values`, the place among `columns.names` of the one that it comes from."""
    origins = list(range(len(columns.names)))
    if isinstance(columns, DerivedColumns):
        origins += [j for j, _ in columns.date_parts]
        origins += [text.column for text in columns.texts for _ in range(text.coef.shape[1])]
    return np.array(origins, dtype=np.int64)


def set_text_aside(X: Any, named: Sequence[str] | str | None = None) -> tuple[Any, dict[int, Any]]:
    """The table, and its text columns by place. Without `named` ones, they are told by their values.

    Text that hardly repeats is replaced by a hash, by which copies of rows are still found.
    """
    if not is_frame(X := as_table(X)):
        if named:
            raise InputError("text names columns, so X must be a DataFrame.")
        return X, {}
    import pandas as pd

    frame = X
    texts = {j: frame.iloc[:, j] for j in _text_places(frame, [named] if isinstance(named, str) else named)}
    if texts or TEXT_ATTRIBUTE in frame.attrs:
        X = frame.copy(deep=False)
        X.attrs.pop(TEXT_ATTRIBUTE, None)
    for j, cells in texts.items():
        if cells.nunique() > cells.count() / 2:
            hashes = pd.util.hash_pandas_object(cells, index=False) % 2**40 / 2**40
            X.isetitem(j, hashes.where(cells.notna()).to_numpy())
        else:
            X.isetitem(j, cells.astype("category").array)
    return X, texts


def with_derived(
    columns: Columns, data: Dataset, texts: dict[int, Any], has_date_parts: bool, seed: int
) -> tuple[Columns, Dataset]:
    """`texts` are those of `set_text_aside`, in the rows of `data`."""
    dated = [j for j, kind in enumerate(columns.kinds) if kind in ("date", "days") and has_date_parts]
    date_parts = [(j, part) for j in dated for part in varying_parts(data.values[:, j])]
    if not (date_parts or texts):
        return columns, data
    learned = list(filter(None, (TextScores.learn(j, cells, data, seed) for j, cells in texts.items())))
    parts = date_part_columns(data.values, date_parts)
    values = np.hstack([data.values, *parts, *(scores for _, scores in learned)])
    values[:, hashed := [j for j in texts if columns.kinds[j] == "numeric"]] = np.nan
    kinds = tuple("text" if j in hashed else kind for j, kind in enumerate(columns.kinds))
    derived = DerivedColumns.of(replace(columns, kinds=kinds), date_parts, [text for text, _ in learned])
    return without_ranges(derived, list(texts)), replace(data, values=values, levels=derived.levels)


def _text_places(frame: Any, named: Sequence[str] | None) -> list[int]:
    """A file's reader has decided for its columns, and a user by giving the dtype category."""
    names = list(map(str, frame.columns))
    if named is not None:
        if absent := [name for name in map(str, named) if name not in names]:
            raise InputError(f"text names {absent[0]!r}, which X lacks. {suggest(absent[0], names)}")
        return sorted({names.index(str(name)) for name in named})
    as_read = json.loads(frame.attrs.get(LAYOUT_ATTRIBUTE) or "{}").get("features", {})
    places = []
    for j, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True)):
        if dtype.kind in "OU" and name in as_read:
            places += [j] * (as_read[name]["kind"] == "text")
        elif dtype.kind in "OU" and not (column := TypedColumn(frame.iloc[:, j])).is_declared:
            from kernrec_plugins.tables import holds_text

            places += [j] * holds_text(list(map(str, column.distinct)), int((column.codes >= 0).sum()))
    return places
