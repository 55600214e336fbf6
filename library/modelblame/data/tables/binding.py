"""Bind bugs and holdout rows to a model, by column name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.contract.signature import Signature, require_unique
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.images.columns import check_images
from modelblame.data.tables.categories import unknown_categories
from modelblame.data.tables.columns import as_column, check_labels
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.identity import check_ids
from modelblame.data.tables.queries import with_queries
from modelblame.data.tables.schema import Schema
from modelblame.errors import InputError


def bind_bugs(
    signature: Signature,
    schema: Schema | None,
    rows: Any,
    labels: Sequence[Any],
    ids: Sequence[str] | None = None,
    field: str = "bugs",
    training: Dataset | None = None,
) -> tuple[Dataset, list[str]]:
    """`rows` is a list of records, or a sparse matrix if there is no schema.

    Also returns warnings. The `training` table shows the categories that no encoder lists.
    """
    if not len(labels):
        raise InputError("There are no bugs; send at least one.", "bugs")
    require_unique(ids or [])
    targets = [
        signature.check_label(label, f"{field}[{n}].label") for n, label in enumerate(labels)
    ]
    typed = np.array(targets, dtype=np.float64 if signature.classes is None else np.int32)
    named = None if ids is None else pd.Series(ids, dtype=object)
    if schema is None:
        return Dataset(rows, None, typed, named), []
    for n, row in enumerate(rows):
        signature.check_query(row, f"{field}[{n}].features")
    records = [
        signature.check_features(row, f"{field}[{n}].features") for n, row in enumerate(rows)
    ]
    others = {keys: match_columns(schema.others, keys) for keys in set(map(tuple, rows))}
    for record, row in zip(records, rows, strict=True):
        record |= {name: row[given] for name, given in others[tuple(row)].items()}
    frame = schema.conform(pd.DataFrame(records, dtype=object), field)
    warnings = signature.ignored(rows, schema.others) + unknown_categories(schema, frame, training)
    return Dataset(frame, schema, typed, named), warnings


def bind_holdout(
    signature: Signature,
    schema: Schema | None,
    table: Any,
    labels: Any,
    ids: Any = None,
    checked: bool = False,
) -> Dataset:
    """A holdout that was `checked` before it was stored does not have its images read again."""
    field, rows = "holdout_data", table.shape[0]
    named = None if ids is None else check_ids(as_column(ids, rows, field), field)
    targets = check_labels(as_column(labels, rows, field), signature.classes, named, field)
    if schema is None:
        return Dataset(table, None, targets, named)
    table = schema.conform(table, field)
    if schema.group_column is not None:
        table = with_queries(table, schema.group_column, field)
    for feature in () if checked else schema.features:
        if feature.required and feature.type == "image":
            check_images(table[feature.name], field)
    return Dataset(table, schema, targets, named)
