"""Check the columns that hold labels and weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Floats
from modelblame.contract.options import Label
from modelblame.contract.signature import LARGEST_NUMBER
from modelblame.contract.spelling import find_value
from modelblame.data.cells.values import as_texts, plain, workable
from modelblame.data.tables.frames import in_pandas
from modelblame.errors import InputError, listing
from modelblame.pieces import map_rows


def as_column(values: Any, length: int, field: str) -> pd.Series:
    """One value for each row, taken by position."""
    if not isinstance(values := in_pandas(values), pd.Series):
        array = values if isinstance(values, np.ndarray) else np.asarray(values, dtype=object)
        if array.ndim > 1 and array.size != len(array):
            raise InputError(f"{field} has several columns; only one label is supported.", field)
        values = pd.Series(array.ravel()).infer_objects()
    if len(values) != length:
        raise InputError(f"{field} has {len(values):,} values for {length:,} rows.", field)
    return workable(values).reset_index(drop=True)


def check_weights(values: pd.Series, ids: pd.Series | None) -> Floats:
    weights = as_numbers(values)
    bad = ~(np.isfinite(weights) & (weights >= 0)) | (not weights.any())
    refuse_rows(bad, ids, "have no usable weight", "Use numbers from 0 up", "weight_column")
    return weights


def check_labels(
    values: pd.Series, classes: Sequence[Label] | None, ids: pd.Series | None, field: str
) -> Array:
    """Class codes, or values for regression."""
    refuse_rows(blank_rows(values), ids, "have an empty label", "Label or remove them", field)
    if classes is None:
        numbers = as_numbers(values)
        bad = ~(np.abs(numbers) <= LARGEST_NUMBER)
        remedy = "The model is a regressor, so check label_column"
        refuse_rows(bad, ids, "have a label that is not a finite number", remedy, field)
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


def as_numbers(values: pd.Series) -> Floats:
    numbers = pd.to_numeric(
        values.astype(object) if values.dtype == "category" else values, "coerce"
    )
    return np.array(numbers.to_numpy(dtype=np.float64, na_value=np.nan))


def blank_rows(values: pd.Series) -> Array:
    def blank(own: pd.Series) -> Array:
        gaps = own.isna()
        if own.dtype.kind == "O":
            gaps |= as_texts(own).str.strip().eq("").fillna(True)
        return np.asarray(gaps, dtype=bool)

    return np.asarray(map_rows(blank, values))


def refuse_rows(bad: Array, ids: pd.Series | None, fault: str, remedy: str, field: str) -> None:
    if len(rows := np.flatnonzero(bad)):
        named = f"rows {listing(rows.tolist())} (counted from 0)"
        if ids is not None:
            named = f"ids {listing(ids.iloc[rows])}, on {named}"
        raise InputError(f"These rows {fault}: {named}. {remedy}.", field)
