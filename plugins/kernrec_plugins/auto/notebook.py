"""A list and a dict that a notebook shows as tables."""

from typing import Any


class Trials(list[dict[str, Any]]):
    """A row for each candidate."""

    def _repr_html_(self) -> str:
        shown = ("score", "metric", "auc", "accuracy", "balanced_accuracy", "rmse", "mae", "weight", "rows")
        rows = [
            {"method": trial["method"], "kernel": trial["label"]}
            | {name: value for name, value in trial["params"].items() if name in ("C", "scaling", "balanced")}
            | {name: trial[name] for name in shown if trial.get(name) is not None}
            for trial in self
        ]
        return _html(rows)


class CVResults(dict[str, Any]):
    """A column for each setting and score."""

    def _repr_html_(self) -> str:
        return _html({name: values for name, values in self.items() if name != "params"})


def _html(table: Any) -> str:
    import pandas as pd

    return pd.DataFrame(table).to_html(float_format="{:.4g}".format, na_rep="", border=0)
