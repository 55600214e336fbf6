"""Labelled rows with a model's predictions, and the columns that a condition may name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Ints, Mask
from modelblame.contract.conditions import Condition
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.conditions import meets
from modelblame.data.dataset import Dataset
from modelblame.errors import InputError, listing, show
from modelblame.model.deployed import Model
from modelblame.model.objective import Predictions


@dataclass(frozen=True)
class Scored:
    model: Model
    signature: Signature
    examples: Dataset
    predictions: Predictions
    #: The names that the labels and the ids go by.
    label_column: str = "label"
    id_column: str | None = None

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def wrong(self) -> Mask:
        return self.model.objective.wrong(self.predictions.decided, self.examples.targets)

    def subset(self, rows: Ints) -> "Scored":
        return replace(
            self, examples=self.examples.subset(rows), predictions=self.predictions[rows]
        )

    def on(self, examples: Dataset, field: str) -> "Scored":
        """The same model on other rows."""
        predictions = self.model.predict(examples.inputs(), field)
        return replace(self, examples=examples, predictions=predictions)

    def labels(self, codes: Array) -> pd.Series:
        """Class codes or values, as the user's own labels."""
        classes = self.signature.classes
        return pd.Series(codes if classes is None else np.array(classes, dtype=object)[codes])

    def rows_where(self, where: Mapping[str, Condition], field: str) -> Ints:
        """The positions of the rows that meet every column's condition."""
        met = np.ones(len(self), dtype=bool)
        for name, condition in where.items():
            met &= meets(self.column(name, field), condition, f"{field}.{name}")
        return np.flatnonzero(met)

    def column(self, name: str, field: str) -> pd.Series:
        own = [] if self.examples.schema is None else list(self.examples.table.columns)
        names = list(dict.fromkeys([*own, self.label_column, *filter(None, [self.id_column])]))
        if (found := match_columns([name], names).get(name)) is None:
            raise InputError(
                f"{field} names the column {show(name)}, which the holdout lacks. "
                f"It has {listing(names, 30)}.",
                field,
                name,
            )
        if found in own:
            cells = self.examples.table[found].reset_index(drop=True)
            if cells.dtype == object and not cells.map(pd.api.types.is_hashable).all():
                raise InputError(f"{field} names {show(name)}, which holds lists.", field, name)
            return cells
        if found == self.label_column:
            return self.labels(self.examples.targets)
        return pd.Series(self.examples.ids_of())
