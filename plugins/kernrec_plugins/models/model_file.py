"""Model files: a ZIP archive of `model.json` and NumPy arrays, with no pickle. See docs/formats.md."""

import io
import json
import os
import zipfile
import zlib
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.errors import InputError
from kernrec_core.files import replacing
from kernrec_plugins.models.description import check_model
from kernrec_plugins.models.intervals import Intervals
from kernrec_plugins.models.member_file import described, restored, restored_terms
from kernrec_plugins.models.model import Model
from kernrec_plugins.preprocessing import DerivedColumns, TextScores

FORMAT, FORMAT_VERSION = "kernrec model", 3
#: The record's key for the classes that had no row of any weight, which the model therefore never saw.
WEIGHTLESS_CLASSES = "weightless_classes"

_INDEX = "model.json"
_COLUMN_KEYS = ("names", "kinds", "categories", "kept", "n_given", "ranges")
# What reading can raise if the bytes are not those that were written.
_UNREADABLE = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError
_MALFORMED = AttributeError, LookupError, TypeError, ValueError
_DAMAGE = (*_UNREADABLE, *_MALFORMED)


def save_model(path: str | os.PathLike[str], model: Model, record: dict[str, Any]) -> None:
    """Write atomically. `record` is any JSON that says how the model was made and how good it is."""
    from kernrec_plugins.tables import layout_of

    labels = model.classes.tolist()
    if labels and not isinstance(labels[0], str | int | float | np.number | np.bool_):
        raise InputError(
            f"A model file holds classes that are text or numbers, not {type(labels[0]).__name__}. "
            "Fit on y.astype(str), or pickle the classifier instead."
        )
    arrays: list[np.ndarray] = []

    def stored(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if model.columns.sparse and hasattr(value, "parts"):
            return {"sparse rows": value.parts()}
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise InputError(
                f"A model file cannot hold the {type(value).__name__} that one of its kernels keeps. "
                "A kernel's parameters and what it learns must be numbers, text, lists or arrays."
            )
        arrays.append(value)
        return {"array": f"{len(arrays) - 1}.npy"}

    index = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "record": json.loads(json.dumps(record, default=_plain), parse_constant=lambda _: None),
        "layout": layout_of(model.columns),
        "columns": {key: getattr(model.columns, key) for key in (*_COLUMN_KEYS, "sparse")},
        "derived": _derived(model.columns),
        "encoder": described(model.encoder),
        "classes": {"labels": labels, "dtype": model.classes.dtype.str},
        "members": described(model.members),
        "intervals": described(model.intervals),
    }
    text = json.dumps(index, default=stored, indent=1)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_INDEX), text)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def all_classes(model: Model, record: dict[str, Any]) -> np.ndarray:
    """The classes that have a column of probabilities."""
    classes = {*model.classes.tolist(), *record.get(WEIGHTLESS_CLASSES, ())}
    return np.array(sorted(classes), dtype=model.classes.dtype)


def load_model(path: str | os.PathLike[str]) -> tuple[Model, dict[str, Any]]:
    """The model and its record. A file that is damaged, foreign or too new is refused."""
    if not Path(path).is_file():
        raise InputError(f"There is no model at {path}. Check the path, or make one with `kernrec fit`.")
    try:
        with zipfile.ZipFile(path) as archive:
            index = json.loads(archive.read(_INDEX))
            _check_version(path, index)
            record = {**index.pop("record")} if index["version"] > 1 else {}

            def with_arrays(entry: dict[str, Any]) -> Any:
                if entry.keys() == {"sparse rows"}:
                    return _sparse().SparseRows.from_parts(entry["sparse rows"])
                if entry.keys() != {"array"} or not isinstance(entry["array"], str):
                    return entry
                return np.load(io.BytesIO(archive.read(entry["array"])), allow_pickle=False)

            index = json.loads(json.dumps(index), object_hook=with_arrays)
        if index["version"] == 1:
            _upgrade_to_2(index)
        if index["version"] <= 2:
            _upgrade_to_3(index)
        model = _model(path, index)
        check_model(model)
        return model, record
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a kernrec model, or it is damaged ({error}). "
            "Copy it again, or make a new one with `kernrec fit`."
        ) from error


def _derived(columns: Columns) -> dict[str, Any] | None:
    if not isinstance(columns, DerivedColumns):
        return None
    return {"date_parts": columns.date_parts, "texts": described(columns.texts)}


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _check_version(path: object, index: dict[str, Any]) -> None:
    if index["format"] != FORMAT:
        raise ValueError(f"its format is {index['format']!r}")
    if index["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has model format {index['version']}, from a newer kernrec; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade kernrec, or fit the model again."
        )


def _upgrade_to_2(index: dict[str, Any]) -> None:
    """From format 1, in which only the layout told dates from numbers, and both listed the categories."""
    columns, features = index["columns"], index["layout"]["features"]
    columns |= {"kinds": [], "ranges": None}
    index["layout"]["group"] = ""
    for name, known in zip(columns["names"], columns["categories"], strict=True):
        if sorted(features[name].pop("categories")) != (known or []):
            raise ValueError(f"its layout and its columns give {name!r} different categories")
        numbers = "days" if features[name]["kind"] == "date" else "numeric"
        columns["kinds"].append(numbers if known is None else "categorical" if known else "empty")
        features[name]["percent"] = None
    index["members"] = [{"kind": "svm", **member} for member in index["members"]]


def _upgrade_to_3(index: dict[str, Any]) -> None:
    """From format 2, which held only classifiers."""
    index["intervals"] = index["derived"] = None
    for member in index["members"]:
        member["loss"] = {"classes": len(index["classes"]["labels"])}
        if member["kind"] == "learned":
            member["model"]["linear"] = None


def _model(path: object, index: dict[str, Any]) -> Model:
    classes = np.array(index["classes"]["labels"], dtype=index["classes"]["dtype"])
    if classes.tolist() != index["classes"]["labels"]:
        raise ValueError("its classes and their type do not fit together")
    members = [restored(path, member) for member in index["members"]]
    columns = _columns(index["columns"], index["layout"])
    if derived := index["derived"]:
        parts, texts = [(j, part) for j, part in derived["date_parts"]], derived["texts"]
        columns = DerivedColumns.of(columns, parts, [TextScores(**text) for text in texts])
    encoder = (_sparse().SparseEncoder if columns.sparse else Encoder)(**index["encoder"])
    if intervals := index["intervals"]:
        intervals = Intervals(**intervals | {"spread": restored_terms(path, intervals["spread"])})
    return Model(columns, encoder, classes, members, intervals)


def _sparse() -> ModuleType:
    """Imported on demand, as it brings in SciPy."""
    return import_module("kernrec_plugins.preprocessing.sparse")


def _columns(stored: dict[str, Any], layout: dict[str, Any]) -> Columns:
    from kernrec_plugins.tables import layout_of

    names, kinds, categories, kept, n_given, ranges = (stored[key] for key in _COLUMN_KEYS)
    categories = tuple(None if known is None else tuple(known) for known in categories)
    cls = _sparse().SparseColumns if stored.get("sparse") else Columns
    named, spelt = layout["named"], json.dumps(layout)
    columns = cls(tuple(names), tuple(kinds), categories, tuple(kept), n_given, named, spelt, ranges)
    if not (
        (layout["version"], type(layout["target"]), type(layout["missing"])) == (1, str, list)
        and layout["decimal"] in (None, ".", ",")
        and layout["date_order"] in (None, "dmy", "mdy", "ymd")
    ):
        raise ValueError("its layout holds a value that has no meaning")
    # `layout_of` fills in what is lacking and mends what disagrees, so only a sound layout stays as it is.
    if layout_of(columns) != layout or list(layout["features"]) != names:
        raise ValueError("its layout lacks a key, or disagrees with its columns")
    return columns
