"""Check the columns that hold ids, labels and weights."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats
from modelblame.errors import InputError, listing, show
from modelblame.results import Label
from modelblame.signature import LARGEST_NUMBER
from modelblame.spelling import find_value
from modelblame.tables.values import plain


def as_column(values: Any, length: int, field: str) -> pd.Series:
    """One value for each row, taken by position."""
    if not isinstance(values, pd.Series):
        array = values if isinstance(values, np.ndarray) else np.asarray(values, dtype=object)
        if array.ndim > 1 and array.size != len(array):
            raise InputError(f"{field} has several columns; only one label is supported.", field)
        values = pd.Series(array.ravel()).infer_objects()
    if len(values) != length:
        raise InputError(f"{field} has {len(values):,} values for {length:,} rows.", field)
    return values.reset_index(drop=True)


def check_ids(values: pd.Series, field: str = "id_column") -> pd.Series:
    _refuse_rows(_blank(values), None, "have no id", "Give each row one", field)
    if values.dtype.kind == "f" and (values % 1 == 0).all():
        values = values.astype(np.int64)
    ids = values.astype("string[pyarrow]")
    if not ids.is_unique:
        repeats = ids[ids.duplicated(keep=False)]
        rows = repeats.index[repeats == repeats.iloc[0]].tolist()
        raise InputError(
            f"Ids must be unique, but these repeat: {listing(repeats.unique())}. "
            f"{show(repeats.iloc[0])} is on rows {listing(rows)} (counted from 0).",
            field,
            repeats.iloc[0],
        )
    return ids


def check_weights(values: pd.Series, ids: pd.Series | None) -> Floats:
    weights = _numbers(values)
    bad = ~(np.isfinite(weights) & (weights >= 0)) | (not weights.any())
    _refuse_rows(bad, ids, "have no usable weight", "Use numbers from 0 up", "weight_column")
    return weights


def check_labels(
    values: pd.Series, classes: Sequence[Label] | None, ids: pd.Series | None, field: str
) -> Array:
    """Class codes, or values for regression."""
    _refuse_rows(_blank(values), ids, "have an empty label", "Label or remove them", field)
    if classes is None:
        numbers = _numbers(values)
        bad = ~(np.abs(numbers) <= LARGEST_NUMBER)
        remedy = "The model is a regressor, so check label_column"
        _refuse_rows(bad, ids, "have a label that is not a finite number", remedy, field)
        return numbers
    places, spellings = pd.factorize(values)
    spellings = spellings[: len(classes) * 20]  # Enough to name the fault in a column of junk.
    codes = [find_value(plain(spelling), classes) for spelling in spellings]
    if unknown := [plain(s) for s, code in zip(spellings, codes, strict=True) if code is None]:
        raise InputError(
            f"{field} has the labels {listing(unknown)}, but the model's classes are "
            f"{listing(classes)}. Check label_column; if the model knows its classes only as "
            "integers, list their names in order in classes.",
            field,
            unknown[0],
        )
    return np.array(codes, dtype=np.int32).take(np.asarray(places))


def _numbers(values: pd.Series) -> Floats:
    numbers = pd.to_numeric(
        values.astype(object) if values.dtype == "category" else values, "coerce"
    )
    return np.array(numbers.to_numpy(dtype=np.float64, na_value=np.nan))


def _blank(values: pd.Series) -> Array:
    blank = values.isna()
    if values.dtype.kind == "O":
        blank |= values.astype("string[pyarrow]").str.strip().eq("").fillna(True)
    return np.asarray(blank, dtype=bool)


def _refuse_rows(bad: Array, ids: pd.Series | None, fault: str, remedy: str, field: str) -> None:
    if len(rows := np.flatnonzero(bad)):
        named = f"rows {listing(rows.tolist())} (counted from 0)"
        if ids is not None:
            named = f"ids {listing(ids.iloc[rows])}, on {named}"
        raise InputError(f"These rows {fault}: {named}. {remedy}.", field)


def find_rows(ids: pd.Series | None, rows: int, wanted: Sequence[str], field: str) -> list[int]:
    """The positions of training ids. Without `ids`, a row's id is its position."""
    if ids is None:
        places = {
            n: int(n) for n in wanted if re.fullmatch("0|[1-9][0-9]{0,17}", n) and int(n) < rows
        }
    else:
        places = {name: row for row, name in ids[ids.isin(wanted)].items()}
    if unknown := [name for name in wanted if name not in places]:
        raise InputError(
            f"No training row has the id {listing(unknown)}. Use a training_id from a fix.",
            field,
            unknown[0],
        )
    return [places[name] for name in wanted]
