"""Model files: a ZIP archive of `model.json` and NumPy arrays, with no pickle. See docs/formats.md."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from kernrec_core.data.columns import Columns
from kernrec_core.data.encoding import Encoder
from kernrec_core.errors import InputError
from kernrec_core.files import replacing
from kernrec_plugins.autosvc import member_file
from kernrec_plugins.autosvc.model import Model

FORMAT, FORMAT_VERSION = "kernrec model", 1

_INDEX = "model.json"
# What reading can raise if the bytes are not those that were written.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
)


def save_model(path: str | os.PathLike[str], model: Model, layout: dict[str, Any]) -> None:
    """Write atomically. `layout` says how `predict` should read new files."""
    labels = model.classes.tolist()
    if not isinstance(labels[0], str | int | float | np.number | np.bool_):
        raise InputError(
            f"A model file holds classes that are text or numbers, not {type(labels[0]).__name__}. "
            "Fit on y.astype(str), or pickle the classifier instead."
        )
    arrays: list[np.ndarray] = []

    def stored(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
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
        "layout": layout,
        "columns": {key: value for key, value in vars(model.columns).items() if key != "layout"},
        "encoder": vars(model.encoder),
        "classes": {"labels": labels, "dtype": model.classes.dtype.str},
        "members": [member_file.described(member) for member in model.members],
    }
    text = json.dumps(index, default=stored, indent=1)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_INDEX), text)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def load_model(path: str | os.PathLike[str]) -> tuple[Model, dict[str, Any]]:
    """The model and its layout. A file that is damaged, foreign or too new is refused."""
    if not Path(path).is_file():
        raise InputError(f"There is no model at {path}. Check the path, or make one with `kernrec fit`.")
    try:
        with zipfile.ZipFile(path) as archive:
            text = archive.read(_INDEX)
            _check_version(path, json.loads(text))

            def restored(entry: dict[str, Any]) -> Any:
                if entry.keys() != {"array"} or not isinstance(entry["array"], str):
                    return entry
                return np.load(io.BytesIO(archive.read(entry["array"])), allow_pickle=False)

            index = json.loads(text, object_hook=restored)
        model = _model(path, index)
        _check_shapes(model)
        return model, index["layout"]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a kernrec model, or it is damaged ({error}). "
            "Copy it again, or make a new one with `kernrec fit`."
        ) from error


def _check_version(path: object, index: dict[str, Any]) -> None:
    if index["format"] != FORMAT:
        raise ValueError(f"its format is {index['format']!r}")
    if index["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has model format {index['version']}, from a newer kernrec; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade kernrec, or fit the model again."
        )


def _model(path: object, index: dict[str, Any]) -> Model:
    stored = index["columns"]
    categories = tuple(known and tuple(known) for known in stored["categories"])
    columns = Columns(tuple(stored["names"]), categories, tuple(stored["kept"]), stored["n_given"])
    classes = np.array(index["classes"]["labels"], dtype=index["classes"]["dtype"])
    return Model(
        columns,
        Encoder(**index["encoder"]),
        classes,
        [member_file.restored(path, m) for m in index["members"]],
    )


def _check_shapes(model: Model) -> None:
    """Compiled code trusts its arrays' sizes, so they are checked here, and then one row is predicted."""
    if not all(member_file.fits(member, model) for member in model.members):
        raise ValueError("its arrays do not fit together")
    if not np.isfinite(model.probabilities(np.full((1, len(model.columns.names)), np.nan))).all():
        raise ValueError("it gives no probabilities")
