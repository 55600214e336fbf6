"""Which served rows a model can predict. Traffic keeps the others, since they may be the fault."""

import numpy as np
import pandas as pd

from modelblame.arrays import Mask
from modelblame.data.cells.values import workable
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.schema import Column
from modelblame.model.deployed import Model
from modelblame.model.failures import fails


def usable_rows(model: Model, rows: Dataset) -> Mask:
    """(rows,): all but those with a gap, an infinity or a new category that the model fails on.

    A row that fails for another reason stays in, so that the model's own error is raised later.
    """
    usable = np.ones(len(rows), dtype=bool)
    if rows.schema is None or not _fails(model, rows, usable):
        return usable
    odd = [own for column in rows.schema.columns for own in _oddities(column, rows.table)]
    counts = sum(odd, np.zeros(len(rows), dtype=int))
    # Each oddity is tried on the rows that have no other. Those with several are tried after that.
    for marked in odd:
        if _fails(model, rows, marked & (counts == 1)):
            usable &= ~marked
    return usable & (counts < 2) if _fails(model, rows, usable & (counts > 1)) else usable


def _oddities(column: Column, table: pd.DataFrame) -> list[Mask]:
    feature = column.feature
    if feature.is_compound or not feature.required:
        return []
    cells = workable(table[feature.name])
    found = [cells.isna()]
    if feature.categories is not None:
        found.append(cells.notna() & ~cells.isin(feature.categories))
    elif feature.type == "number":
        found.append(cells.isin([np.inf, -np.inf]))
    return [marked.to_numpy(bool) for marked in found]


def _fails(model: Model, rows: Dataset, marked: Mask) -> bool:
    return bool(marked.any()) and fails(model.predict, rows.inputs(np.flatnonzero(marked)))
