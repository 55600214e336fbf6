"""Rows that a refit refuses because they hold a value that the edits took out of its table."""

import numpy as np

from modelblame.arrays import Mask
from modelblame.data.comparing.equality import combined, keys
from modelblame.data.decisions.edits import Edits
from modelblame.data.tables.dataset import Dataset
from modelblame.model.deployed import Model
from modelblame.model.failures import fails


def refused_rows(refitted: Model, rows: Dataset, training: Dataset, edits: Edits) -> Mask:
    """(rows,): for example, those that spell a category as it was before a `recode`.

    `refitted` was trained on `training` with these edits. One row is tried for each set of values
    that they took out.
    """
    if rows.schema is None or edits.only_relabels or not len(rows):
        return np.zeros(len(rows), dtype=bool)
    edited, sets = edits.apply(training), np.zeros(len(rows), np.uint64)
    for name in (own.name for own in rows.schema.features if own.required and own.is_scalar):
        own, before, after = keys(rows.table[name], training.table[name], edited.table[name])
        sets = np.where(np.isin(own, before) & ~np.isin(own, after), combined(sets, own), sets)
    found, first = np.unique(sets, return_index=True)
    tried = first[found != 0]
    if len(tried) and fails(refitted.outputs, rows.inputs(tried)):
        refused = [row for row in tried if fails(refitted.outputs, rows.inputs(np.array([row])))]
        return np.isin(sets, sets[refused])
    return np.zeros(len(rows), dtype=bool)
