"""Bind bugs and holdout rows to a model, by column name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.columns import as_column, check_ids, check_labels
from modelblame.errors import InputError
from modelblame.index import Index
from modelblame.signature import require_unique
from modelblame.training import Examples


def bind_bugs(
    index: Index,
    rows: Any,
    labels: Sequence[Any],
    ids: Sequence[str] | None = None,
    field: str = "bugs",
) -> tuple[Examples, list[str]]:
    """`rows` is a list of records, or a sparse matrix for a model indexed with one.

    Also returns warnings.
    """
    signature, form = index.signature, index.training.form
    if not len(labels):
        raise InputError("There are no bugs; send at least one.", "bugs")
    require_unique(ids or [])
    targets = [
        signature.check_label(label, f"{field}[{n}].label") for n, label in enumerate(labels)
    ]
    typed = np.array(targets, dtype=index.training.targets.dtype)
    named = None if ids is None else pd.Series(ids, dtype=object)
    if form is None:
        return Examples(rows, None, typed, named), []
    records: list[Mapping[str, Any]] = [
        signature.check_features(row, f"{field}[{n}].features") for n, row in enumerate(rows)
    ]
    frame = form.conform(pd.DataFrame(records, dtype=object), field)
    return Examples(frame, form, typed, named), signature.ignored(rows)


def bind_holdout(index: Index, table: Any, labels: Any, ids: Any = None) -> Examples:
    field, form, rows = "holdout_data", index.training.form, table.shape[0]
    named = None if ids is None else check_ids(as_column(ids, rows, field), field)
    targets = check_labels(as_column(labels, rows, field), index.signature.classes, named, field)
    return Examples(table if form is None else form.conform(table, field), form, targets, named)
