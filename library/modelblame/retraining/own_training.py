"""Hand an edited dataset to the user's own training, in the form that they gave their table."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from modelblame.arrays import Floats
from modelblame.contract.signature import Signature
from modelblame.data.cells.values import is_compound
from modelblame.data.tables.dataset import Dataset

#: Takes `X`, `y` and the rows' weights, and gives a fitted model.
Retrain: TypeAlias = Callable[[Any, Any, Floats], Any]


class OwnTraining:
    def __init__(self, retrain: Retrain, X: Any, training: Dataset, signature: Signature) -> None:
        """`training` was made of `X`."""
        self._retrain, self._X, self._training, self._signature = retrain, X, training, signature

    def __call__(self, edited: Dataset) -> Any:
        classes = self._signature.classes
        labels = edited.targets if classes is None else np.asarray(classes)[edited.targets]
        return self._retrain(self._rows(edited), labels.copy(), edited.sample_weights().copy())

    def with_labels(self, edited: Dataset, labels: pd.DataFrame) -> Any:
        """For a model with several outputs, whose `labels` have a column for each."""
        return self._retrain(self._rows(edited), labels, edited.sample_weights().copy())

    def _rows(self, edited: Dataset) -> Any:
        training, X = self._training, self._X
        kept = np.arange(len(training))
        if len(edited) < len(training):
            kept = np.array(training.find(edited.ids_of(), "retrain"))
        # Indexing copies, so training may change what it is given.
        rows = X[kept] if hasattr(X, "detach") else _safe_indexing(X, kept)
        if edited.schema is None or edited.table is training.table:
            return rows
        rewritten = {
            name: cells.array
            for name, cells in edited.table.items()
            if not is_compound(cells.dtype) and not cells.equals(training.table[name].iloc[kept])
        }
        if not rewritten:
            return rows
        if isinstance(rows, pd.DataFrame) and set(rewritten) <= set(rows.columns):
            return rows.assign(**rewritten)
        return X.new_tensor(edited.inputs()) if hasattr(X, "detach") else edited.inputs()
