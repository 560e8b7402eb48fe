"""The part of `AutoSVC` that deals with files: saving, loading and reading new rows."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from kernrec_plugins.auto.wording import Account
from kernrec_plugins.models import Model, load_model, save_model
from kernrec_plugins.svm import TableClassifier

if TYPE_CHECKING:
    import pandas as pd


class StorableClassifier(TableClassifier):
    """A classifier whose fitted state is a `Model`."""

    notes_: list[str]
    plan_: str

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
            Those of `read_table`, such as `sheet` or `decimal`; and for a LIBSVM file `zero_based`,
            which says whether it numbers its columns from 0.
        """
        from kernrec_plugins.tables import read_like

        check_is_fitted(self)
        return read_like(path, self._columns, **options).X

    def save(self, path: str | os.PathLike[str], record: dict[str, Any] | None = None) -> None:
        """Write a model file, for `AutoSVC.load` and `kernrec predict`. It holds no pickle.

        Parameters
        ----------
        path : str or path
            A file that is there already is replaced, whole or not at all.
        record : dict, optional
            JSON to keep beside the parameters and notes, such as `{"assessment": ...}`.
        """
        check_is_fitted(self)
        parameters = {name: value for name, value in self.get_params().items() if name != "n_jobs"}
        if isinstance(weights := parameters["class_weight"], Mapping):
            parameters["class_weight"] = {str(label): weight for label, weight in weights.items()}
        own = getattr(self, "record_", {"parameters": parameters, "plan": self.plan_, "notes": self.notes_})
        save_model(path, self._model, own | (record or {}))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A classifier that predicts as the saved one did. Its `record_` is what was saved with it.

        Its own parameters are the defaults: `record_["parameters"]` has those that it was fitted with.

        Parameters
        ----------
        path : str or path
            A file that `save` or `kernrec fit` wrote.
        """
        loaded = cls()
        model, loaded.record_ = load_model(path)
        loaded._columns, loaded.classes_ = model.columns, model.classes
        loaded.n_features_in_, loaded.notes_ = model.columns.n_given, loaded.record_.get("notes", [])
        loaded.plan_ = Account(loaded.record_.get("plan", "The file keeps no account of the search."))
        if model.columns.named:
            loaded.feature_names_in_ = np.array(model.columns.names, dtype=object)
        loaded._set_model(model)
        return loaded
