"""Data sets from OpenML, which scikit-learn downloads once and keeps in its own cache."""

from collections.abc import Iterable
from http.client import HTTPException
from typing import Any

import pandas as pd

from kernrec_core.data.frames import text_of
from kernrec_core.errors import InputError
from kernrec_plugins.tables.reading.limits import check_shape
from kernrec_plugins.tables.table import Table, read_table


def read_openml(
    reference: int | str, target: str | None = None, drop: Iterable[str] = (), **options: Any
) -> Table:
    """The data set with this id, or with this `name` or `name:version`. The default target is OpenML's."""
    from sklearn.datasets import fetch_openml
    from sklearn.externals._arff import ArffException

    name, _, version = str(reference).partition(":")
    which: dict[str, Any] = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    if version:
        if name.isdecimal() or not version.isdecimal():
            raise InputError(f"{reference!r} is no OpenML data set. Give an id, a name or name:version.")
        which["version"] = int(version)
    which |= {"target_column": target or "default-target", "as_frame": "auto"}
    try:
        try:
            # The default parser fails where pandas takes nominal values for numbers or booleans.
            fetched = fetch_openml(**which, parser="liac-arff")
        except ArffException:  # this one knows no dates, nor a range after a type
            fetched = fetch_openml(**which)
    except (OSError, HTTPException, ValueError, KeyError) as error:
        raise InputError(
            f"Cannot fetch {reference!r} from OpenML: {error}. Check its id, its target and the network, "
            "or download it and name the file."
        ) from error
    if len(fetched.target_names) != 1:
        raise InputError(f"OpenML names no single target for {reference!r}. Give one as `target`.")
    # Passing through the reader treats missing values, labels and dropped columns exactly as for a file.
    frame = _dense(fetched) if fetched.frame is None else fetched.frame
    target = fetched.target_names[0]
    frame = frame.assign(**{target: frame[target].map(text_of, na_action="ignore")})
    nominal = [c for c in fetched.feature_names if frame[c].dtype.kind not in "iuf" and c not in drop]
    declared: dict[str, Any] = {
        "format": "delimited",
        "delimiter": ",",
        "header": 1,
        "categorical": nominal,
        "guess": False,
    }
    content = frame.to_csv(index=False).encode()
    return read_table(f"openml-{name}.csv", target, drop, content=content, **declared | options)


def _dense(fetched: Any) -> pd.DataFrame:
    """A sparse data set, whose nominal features come as codes."""
    check_shape(fetched.details["name"], *fetched.data.shape)
    frame = pd.DataFrame(fetched.data.toarray(), columns=fetched.feature_names)
    for name in frame.columns.intersection(list(fetched.categories)):
        frame[name] = frame[name].map(dict(enumerate(fetched.categories[name])))
    return frame.assign(**{fetched.target_names[0]: fetched.target})
