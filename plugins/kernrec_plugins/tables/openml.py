"""Data sets from OpenML, which scikit-learn downloads once and keeps in its own cache."""

import io
from collections.abc import Iterable
from http.client import HTTPException
from typing import Any

from kernrec_core.errors import InputError
from kernrec_plugins.tables.table import Table, read_table


def read_openml(
    reference: int | str, target: str | None = None, drop: Iterable[str] = (), **options: Any
) -> Table:
    """The data set with this id, or with this `name` or `name:version`. The default target is OpenML's."""
    from sklearn.datasets import fetch_openml

    name, _, version = str(reference).partition(":")
    which: dict[str, Any] = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    if version:
        if name.isdecimal() or not version.isdecimal():
            raise InputError(f"{reference!r} is no OpenML data set. Give an id, a name or name:version.")
        which["version"] = int(version)
    try:
        fetched = fetch_openml(**which, target_column=target or "default-target", as_frame=True)
    except (OSError, HTTPException, ValueError, KeyError) as error:
        raise InputError(
            f"Cannot fetch {reference!r} from OpenML: {error}. Check its id, its target and the network, "
            "or download it and name the file."
        ) from error
    if len(fetched.target_names) != 1:
        raise InputError(f"OpenML names no single target for {reference!r}. Give one as `target`.")
    # Passing through the reader treats missing values, labels and dropped columns exactly as for a file.
    frame = fetched.frame
    text = io.StringIO()
    frame.to_csv(text, index=False)
    nominal = [c for c in fetched.feature_names if frame[c].dtype.kind not in "iuf" and c not in drop]
    declared = {"format": "delimited", "delimiter": ",", "header": 1, "categorical": nominal, "guess": False}
    content = text.getvalue().encode()
    return read_table(
        f"openml-{name}.csv", fetched.target_names[0], drop, content=content, **declared | options
    )
