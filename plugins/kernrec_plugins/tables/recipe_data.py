"""A recipe's `data`: the one table that its steps work on."""

import dataclasses
import os
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationInfo, create_model, field_validator, model_validator

from kernrec_core.recipes.fields import AnyNumberOf, InputFile, Text
from kernrec_core.recipes.section import Section
from kernrec_core.terminal import counted, fact_lines, first_of
from kernrec_plugins.tables.options import ReadOptions

if TYPE_CHECKING:
    from kernrec_plugins.tables.table import Table

_SOURCES = ("path", "sklearn", "openml")
_MOST_NAMED = 8


class _Origin(Section):
    path: InputFile | None = None
    """A table file."""
    sklearn: Literal["breast_cancer", "diabetes", "digits", "iris", "wine"] | None = None
    """A data set that scikit-learn ships."""
    openml: Text | None = None
    """An OpenML data set's id, name or `name:version`. It is downloaded once and cached."""
    target: Text | None = None
    """The column to predict. Default: the last."""
    drop: AnyNumberOf[Text] = Field(default_factory=list)
    """Columns to leave out."""
    group: Text | None = None
    """The column that names each row's subject, whose rows then stay together. It is never a feature."""
    time: Text | None = None
    """The column that says which rows are later, or `rows` for their order. Tests are then on later rows."""
    labels: Text | list[Text] | None = None
    """Of a multi-label table: a Mulan XML file, the number of label columns at the end, names, or `auto`."""

    @field_validator("labels")
    @classmethod
    def _xml_beside_recipe(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, str) and value.lower().endswith(".xml"):
            return str(TypeAdapter(InputFile).validate_python(value, context=info.context))
        return value


def _as_field(option: "dataclasses.Field[Any]") -> tuple[Any, Any]:
    """`ReadOptions` declares each option once, for Python, recipes and flags alike."""
    if option.default == ():
        return AnyNumberOf[Text], Field(default_factory=list, description=option.metadata["help"])
    annotation = Text | None if option.type == str | None else option.type
    return annotation, Field(option.default, description=option.metadata["help"])


if TYPE_CHECKING:
    _OriginAndOptions = _Origin
else:
    _OriginAndOptions = create_model(
        "_OriginAndOptions",
        __base__=_Origin,
        **{o.name: _as_field(o) for o in dataclasses.fields(ReadOptions)},
    )


class Data(_OriginAndOptions):
    """A table, and any corrections to how it is read. A path alone may stand for the whole group."""

    @model_validator(mode="before")
    @classmethod
    def _from_lone_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | os.PathLike) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, source) not in (None, "") for source in _SOURCES) != 1:
            raise ValueError("Give exactly one of `path`, `sklearn` and `openml`.")
        ReadOptions.of(self.overrides())
        return self

    @property
    def name(self) -> str:
        """What titles call the table."""
        return self.path.name if self.path else self.sklearn or f"OpenML {self.openml}"

    def read_options(self) -> dict[str, Any]:
        """The keyword arguments of `read_table` that the recipe sets."""
        return {key: getattr(self, key) for key in sorted(self.model_fields_set) if key not in _SOURCES}

    def overrides(self) -> dict[str, Any]:
        """Those of them that correct a guess about the file, and so apply to a file of new rows too."""
        return {key: value for key, value in self.read_options().items() if key not in _Origin.model_fields}

    def read(self) -> "Table":
        """Read the table. Data sets pass through the file reader too, so that every option applies."""
        from kernrec_plugins.tables.table import read_table

        options: dict[str, Any] = self.read_options() | {"task": self.read_options().get("task") or "auto"}
        if self.path:
            return read_table(self.path, **options)
        if self.openml:
            from kernrec_plugins.tables.openml import read_openml

            return read_openml(self.openml, **options)
        from sklearn import datasets

        if self.sklearn == "diabetes":
            frame = datasets.load_diabetes(as_frame=True, scaled=False).frame
            frame = frame.rename(columns={"target": "progression"})
        else:
            shipped = getattr(datasets, f"load_{self.sklearn}")(as_frame=True)
            frame = shipped.data.assign(**{"class": shipped.target_names[shipped.target]})
        options = {"header": 1, "target": None if self.labels else frame.columns[-1]} | options
        return read_table(self.name, content=frame.to_csv(index=False).encode(), **options)

    def overview(self, table: "Table") -> list[str]:
        """How the table was read. It comes before the work, so that a misreading can be stopped."""
        data = table.summary()
        counts = [f"{name} ({n:,})" for name, n in (data.get("classes") or data.get("labels", {})).items()]
        if table.task == "regression":
            values = "from {:,.6g} to {:,.6g}, with a mean of {:,.6g}".format(*data["range"], data["mean"])
            facts = {"target": data["target"], "a number": values}
        elif table.Y is None:
            facts = {"target": data["target"], counted(len(counts), "class", "classes"): _some(counts)}
        else:
            facts = {counted(len(counts), "label"): _some(counts)}
        if table.group:
            facts[counted(data["groups"], "group")] = table.group
        facts |= {"time": table.time} if table.time else {}
        kinds = filter(data.get, ("numeric", "categorical", "text"))
        facts |= {f"{len(data[kind]):,} {kind}": _some(data[kind]) for kind in kinds}
        size = f"{counted(data['rows'], 'row')}, {counted(data['missing_cells'], 'missing cell')}"
        return fact_lines(f"{self.name}: {size}", facts)


def _some(names: list[str]) -> str:
    """As many names as fit on a line."""
    fitting = (count for count in range(1, _MOST_NAMED + 1) if len(", ".join(names[:count])) <= 56)
    return first_of(names, max(fitting, default=1))
