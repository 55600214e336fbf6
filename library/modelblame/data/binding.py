"""Bind bugs and holdout rows to a model, by column name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.contract.signature import Signature, require_unique
from modelblame.data.columns import as_column, check_labels
from modelblame.data.dataset import Dataset
from modelblame.data.identity import check_ids
from modelblame.data.schema import Schema
from modelblame.errors import InputError


def bind_bugs(
    signature: Signature,
    schema: Schema | None,
    rows: Any,
    labels: Sequence[Any],
    ids: Sequence[str] | None = None,
    field: str = "bugs",
) -> tuple[Dataset, list[str]]:
    """`rows` is a list of records, or a sparse matrix if there is no schema.

    Also returns warnings.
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
    records: list[Mapping[str, Any]] = [
        signature.check_features(row, f"{field}[{n}].features") for n, row in enumerate(rows)
    ]
    frame = schema.conform(pd.DataFrame(records, dtype=object), field)
    return Dataset(frame, schema, typed, named), signature.ignored(rows)


def bind_holdout(
    signature: Signature, schema: Schema | None, table: Any, labels: Any, ids: Any = None
) -> Dataset:
    field, rows = "holdout_data", table.shape[0]
    named = None if ids is None else check_ids(as_column(ids, rows, field), field)
    targets = check_labels(as_column(labels, rows, field), signature.classes, named, field)
    return Dataset(
        table if schema is None else schema.conform(table, field), schema, targets, named
    )
