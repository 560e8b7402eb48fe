"""The part of `AutoSVC` that deals with files: saving, loading and reading new rows."""

import json
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from kernrec_plugins.autosvc.model import Model
from kernrec_plugins.autosvc.model_file import load_model, save_model
from kernrec_plugins.svm.estimator import TableClassifier

if TYPE_CHECKING:
    import pandas as pd


class StorableClassifier(TableClassifier):
    """A classifier whose fitted state is a `Model`."""

    def _set_model(self, model: Model) -> None:
        """Take a model that was fitted or loaded. A subclass adds the attributes that describe it."""
        self._model = model

    def read_rows(self, path: str | os.PathLike[str], **options: Any) -> "pd.DataFrame":
        """Read a file's rows, ready to predict, as `kernrec predict` does.

        Parameters
        ----------
        path : str or path
            A table in any format that `read_table` reads.
        **options
            Those of `read_table`, such as `sheet` or `decimal`.
        """
        from kernrec_plugins.tables.new_rows import read_like

        X = read_like(path, self._layout(), **options).X
        return X if hasattr(self, "feature_names_in_") else X.set_axis(range(X.shape[1]), axis=1)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, for `AutoSVC.load` and `kernrec predict`. It holds no pickle.

        Parameters
        ----------
        path : str or path
            A file that is there already is replaced, whole or not at all.
        """
        layout = self._layout()
        save_model(path, self._model, layout)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A classifier that predicts as the saved one did. The record of its search is not kept.

        Parameters
        ----------
        path : str or path
            A file that `save` or `kernrec fit` wrote.
        """
        loaded = cls()
        model, layout = load_model(path)
        loaded._columns = replace(model.columns, layout=json.dumps(layout))
        loaded.classes_, loaded.n_features_in_ = model.classes, model.columns.n_given
        if layout["named"]:
            loaded.feature_names_in_ = np.array(model.columns.names, dtype=object)
        loaded._set_model(model)
        return loaded

    def _layout(self) -> dict[str, Any]:
        from kernrec_plugins.tables.layout import layout_of

        check_is_fitted(self)
        return layout_of(
            self._columns, named=tuple(getattr(self, "feature_names_in_", ())) == self._columns.names
        )
