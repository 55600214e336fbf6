"""Check that a row gets the same prediction whether it comes in the table or as a bug's JSON."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from modelblame.arrays import Floats, Mask
from modelblame.contract.signature import Signature
from modelblame.data.cells.images import image_names
from modelblame.data.cells.values import records
from modelblame.data.cells.vectors import width_of
from modelblame.data.tables.binding import bind_bugs
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.readings import telling_rows
from modelblame.errors import InputError, listing
from modelblame.model.deployed import Model

_MOST_ROWS = 200
_MOST_CELLS = 100_000
_MOST_ROWS_OF_IMAGES = 8


def prove_round_trip(model: Model, signature: Signature, training: Dataset) -> None:
    """Send training rows as JSON, the way that bugs come, and demand the same predictions."""
    if (schema := training.schema) is None:
        return
    features = training.table[list(schema.dtypes)]
    rows = telling_rows(features, min(rows_to_try(features), _MOST_CELLS // width_of(features) + 2))
    sent = dict(zip(rows, json.loads(json.dumps(records(features.iloc[rows]))), strict=True))
    sent = {row: record for row, record in sent.items() if _is_accepted(signature, record)}
    if not len(rows := np.array(list(sent), dtype=np.intp)):
        return
    labels = [signature.label(target) for target in training.targets[rows]]
    alone = replace(signature, group_column=None)  # No prediction depends on a row's query.
    bugs = bind_bugs(alone, schema, list(sent.values()), labels, field="training_data")[0]
    own, arrived = features.iloc[rows], bugs.table.set_axis(rows)

    def outputs(frame: pd.DataFrame) -> Floats:
        return model.predict(schema.present(frame), "training_data").outputs

    expected = outputs(own)

    def changed(frame: pd.DataFrame) -> Mask:
        try:
            return differing(outputs(frame), expected)
        except InputError:
            return np.ones(len(rows), dtype=bool)

    if not (misses := changed(arrived)).any() or changed(own).any():  # It may predict at random.
        return
    columns = [name for name in own if changed(own.assign(**{name: arrived[name]})).any()]
    raise InputError(
        f"The model would not be given a bug as it was given its training rows: sent as JSON, "
        f"row {rows[misses][0]} (counted from 0) gets another prediction, through "
        f"{listing(columns or own.columns)}. Train on columns that each hold numbers, text, truth "
        "values or times, with one kind of gap: None or NaN, not both.",
        "training_data",
    )


def rows_to_try(features: pd.DataFrame) -> int:
    """How many rows a check may run the model on, and hold in memory together."""
    return _MOST_ROWS_OF_IMAGES if image_names(features) else _MOST_ROWS


def differing(outputs: Floats, expected: Floats) -> Mask:
    """(rows,): where two sets of outputs differ by more than float32's rounding."""
    slack = 1e-5 * expected.std() + 1e-6 * np.abs(expected).max()
    return np.asarray((np.abs(outputs - expected) > slack).any(axis=1))


def _is_accepted(signature: Signature, record: dict[str, object]) -> bool:
    """Whether a bug could hold this row. One with a number past 1e100, say, would be refused."""
    try:
        signature.check_features(record, "training_data")
    except InputError:
        return False
    return True
