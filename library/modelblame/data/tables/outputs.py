"""Labels for a model with several outputs, in the forms that callers give them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns
from modelblame.data.cells.values import plain, records
from modelblame.data.tables.binding import bind_bugs
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.frames import in_pandas
from modelblame.data.tables.schema import Schema
from modelblame.errors import InputError, listing


def has_several_columns(labels: Any) -> bool:
    if isinstance(labels, list | tuple):
        return bool(labels) and isinstance(labels[0], list | tuple) and len(labels[0]) > 1
    shape: Sequence[int] = getattr(labels, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def label_frame(labels: Any, names: Sequence[str] | None = None, field: str = "y") -> pd.DataFrame:
    """A column for each output. A frame's are found by name, and an array's taken in order."""
    labels = in_pandas(labels.toarray() if sparse.issparse(labels) else labels)
    frame = pd.DataFrame(labels).rename(columns=str)
    if names is None:
        return frame
    if not isinstance(labels, pd.DataFrame) and frame.shape[1] == len(names):
        return frame.set_axis(list(names), axis=1)
    if len(found := match_columns(names, frame.columns)) < len(names):
        raise InputError(f"{field} needs a column for each of {listing(names)}.", field)
    return pd.DataFrame({name: frame[found[name]] for name in names})


def label_mappings(labels: Any, names: Sequence[str]) -> list[Any]:
    """Each bug's label. They come as mappings, a frame, or rows with a value for each output."""
    labels = in_pandas(labels.toarray() if sparse.issparse(labels) else labels)
    if isinstance(labels, pd.DataFrame):
        return records(labels.rename(columns=str))
    if isinstance(labels, pd.Series) and set(map(str, labels.index)) <= set(names):
        labels = labels.to_dict()
    rows = np.asarray([labels] if isinstance(labels, Mapping) else labels, dtype=object)
    if rows.ndim == 2 and rows.shape[1] == len(names):
        return [dict(zip(names, map(plain, row), strict=True)) for row in rows]
    if rows.ndim == 2:
        raise InputError(f"Each bug needs a value, or None, for each of {listing(names)}.", "bugs")
    return [plain(label) for label in rows.ravel()]


def bind_by_output(
    signature: Signature,
    schema: Schema | None,
    rows: Any,
    labels: Sequence[Any],
    ids: Sequence[str] | None = None,
    training: Dataset | None = None,
) -> tuple[dict[str, Dataset], list[str]]:
    """As `bind_bugs`. For each output that some bug names, the bugs that name it."""
    given = [signature.by_output(label, f"bugs[{n}].label") for n, label in enumerate(labels)]
    # The features are bound once, beside labels that are then replaced.
    of_values, blanks = Signature(signature.features, None), [0.0] * len(labels)
    bugs, warnings = bind_bugs(of_values, schema, rows, blanks, ids, training=training)
    found = {}
    for output in signature.parts:
        name = str(output.output)
        if places := [place for place, label in enumerate(given) if name in label]:
            targets = output.check_labels((given[place][name] for place in places), "bugs")
            typed = np.array(targets, np.float64 if output.classes is None else np.int32)
            own = bugs.subset(np.array(places))
            found[name] = Dataset(own.table, schema, typed, own.ids)
    return found, warnings
