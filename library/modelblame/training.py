"""The rows that a model was trained on, checked and bound to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Features, Floats, Ints
from modelblame.errors import InputError, listing, show
from modelblame.model.inputs import Inputs
from modelblame.results import Label
from modelblame.signature import LARGEST_NUMBER
from modelblame.spelling import find_value
from modelblame.tables.cells import plain, records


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
