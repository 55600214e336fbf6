"""Labelled rows that are bound to a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Features, Floats, Ints
from modelblame.model.inputs import Inputs
from modelblame.tables.values import plain, records


@dataclass(frozen=True)
class Examples:
    """Labelled rows: the training set, a holdout, or bugs."""

    #: Features, and the other columns that are only shown. A sparse matrix stays as it is.
    table: Any
    #: None when `table` is a sparse matrix.
    form: Inputs | None
    #: Class codes, or values.
    targets: Array
    #: None: a row's id is its position.
    ids: pd.Series | None = None
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.targets)

    def inputs(self, rows: Ints | slice = slice(None)) -> Features:
        return self.table[rows] if self.form is None else self.form.present(self.table.iloc[rows])

    def subset(self, rows: Ints) -> "Examples":
        table = self.table[rows] if self.form is None else self.table.iloc[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Examples(table, self.form, self.targets[rows], pd.Series(self.ids_of(rows)), weights)

    def ids_of(self, rows: Ints | None = None) -> list[str]:
        rows = np.arange(len(self)) if rows is None else rows
        return list(map(str, rows) if self.ids is None else self.ids.iloc[rows])

    def contents(self, rows: Ints) -> list[dict[str, Any]]:
        if self.form is not None:
            return records(self.table.iloc[rows])
        cells = (zip(row.indices, row.data, strict=True) for row in self.table[rows])
        return [{f"x{column}": plain(value) for column, value in row} for row in cells]
