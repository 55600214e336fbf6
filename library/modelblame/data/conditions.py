"""Which rows meet a condition."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Array, Mask
from modelblame.contract.conditions import Bounds, Condition, Where
from modelblame.contract.signature import Signature
from modelblame.contract.spelling import match_columns, value_key
from modelblame.data.dataset import Dataset
from modelblame.data.images import images_in
from modelblame.data.readers.times import as_times
from modelblame.data.values import is_compound
from modelblame.errors import InputError, listing, show

_COMPARISONS = {"min": operator.ge, "max": operator.le, "above": operator.gt, "below": operator.lt}


@dataclass(frozen=True)
class Columns:
    """The columns of a dataset that a condition may name: its own, its labels and its ids."""

    dataset: Dataset
    signature: Signature
    #: What to call the dataset in a message.
    noun: str = "the training data"
    label_column: str = "label"
    id_column: str | None = None

    @property
    def own(self) -> list[str]:
        """The table's own columns. A sparse matrix has none with names."""
        return list(getattr(self.dataset.table, "columns", []))

    def find(self, name: str, field: str) -> str:
        """The column that `name` spells."""
        names = list(dict.fromkeys([*self.own, self.label_column, *filter(None, [self.id_column])]))
        if (found := match_columns([name], names).get(name)) is None:
            raise InputError(
                f"{field} names the column {show(name)}, which {self.noun} lacks. "
                f"It has {listing(names, 30)}.",
                field,
                name,
            )
        return found

    def cells(self, name: str, field: str) -> pd.Series:
        if (found := self.find(name, field)) in self.own:
            cells = self.dataset.table[found].reset_index(drop=True)
            if is_compound(cells.dtype):
                raise InputError(
                    f"{field} names {show(name)}, which holds "
                    f"{'vectors' if images_in(cells) is None else 'images'}. Name another column.",
                    field,
                    name,
                )
            if cells.dtype == object and not cells.map(pd.api.types.is_hashable).all():
                raise InputError(f"{field} names {show(name)}, which holds lists.", field, name)
            return cells
        if found == self.label_column:
            return self.labels(self.dataset.targets)
        return pd.Series(self.dataset.ids_of())

    def labels(self, targets: Array) -> pd.Series:
        """Class codes or values, as the user's own labels."""
        classes = self.signature.classes
        return pd.Series(targets if classes is None else np.array(classes, dtype=object)[targets])

    def meet(self, where: Where, field: str = "where") -> Mask:
        """(n,): the rows that meet every column's condition."""
        met = np.ones(len(self.dataset), dtype=bool)
        for name, condition in where.items():
            met &= meets(self.cells(name, field), condition, f"{field}.{name}")
        return met


def records_meet(records: Sequence[Mapping[str, Any]], where: Where) -> Mask:
    """The same for rows that each have fields of their own. One that lacks a field fails."""
    met = np.ones(len(records), dtype=bool)
    names = {keys: match_columns(where, keys) for keys in set(map(tuple, records))}
    for name, condition in where.items():
        keys = [names[tuple(record)].get(name) for record in records]
        values = [record.get(key or "") for record, key in zip(records, keys, strict=True)]
        met &= [
            key is not None and pd.api.types.is_hashable(value)
            for key, value in zip(keys, values, strict=True)
        ]
        cells = pd.Series(values, dtype=object, name=name)[met]
        met[met] = meets(cells, condition, f"where.{name}", prefer_exact=False)
    return met


def meets(cells: pd.Series, condition: Condition, field: str, prefer_exact: bool = True) -> Mask:
    """A value matches as a label would: but for case and form.

    With `prefer_exact`, one that some cell spells exactly matches only such cells.
    """
    if not isinstance(condition, Bounds):
        return _among(
            cells, condition if isinstance(condition, list) else [condition], field, prefer_exact
        )
    met = np.ones(len(cells), dtype=bool)
    for name, compare in _COMPARISONS.items():
        if (bound := getattr(condition, name)) is not None:
            values, limit = _comparable(cells, bound, field)
            met &= compare(values, limit).fillna(False).to_numpy(dtype=bool)
    if condition.contains is not None:
        found = cells.astype("string").str.contains(condition.contains, case=False, regex=False)
        met &= found.fillna(False).to_numpy(dtype=bool)
    if condition.other_than is not None:
        met &= ~_among(cells, condition.other_than, field, prefer_exact)
    return met


def _among(cells: pd.Series, wanted: Sequence[Any], field: str, prefer_exact: bool) -> Mask:
    codes, values = pd.factorize(cells)
    given = [value for value in wanted if value is not None]
    if cells.dtype.kind == "M":
        moments = {_comparable(cells[:1], value, field)[1] for value in given}
        chosen = [moment in moments for moment in in_order(pd.Series(values), field)]
    else:
        spelt = set(map(str, values)) if prefer_exact else set()
        exact, loose = set(map(str, given)), {value_key(v) for v in given if str(v) not in spelt}
        chosen = [str(value) in exact or value_key(value) in loose for value in values]
    return np.asarray(np.take([*chosen, None in wanted], codes))  # A gap's code is -1.


def _comparable(cells: pd.Series, bound: Any, field: str) -> tuple[pd.Series, Any]:
    try:
        if not isinstance(value_key(bound), str) and cells.dtype.kind != "M":
            numbers = cells if cells.dtype.kind in "iuf" else pd.to_numeric(cells.astype(object))
            return numbers, float(bound)
        times, moment = in_order(cells, field), pd.to_datetime(str(bound), format="ISO8601")
        if times.dtype.kind == "M":
            return times, moment.tz_localize(times.dt.tz) if moment.tz is None else moment
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"{field} cannot be compared with {show(bound)}. Give a number for a column of numbers, or "
        "an ISO 8601 date for a column of dates.",
        field,
        bound,
    )


def in_order(cells: pd.Series, field: str) -> pd.Series:
    """A column as numbers or as times with a zone, whether or not it was stored as text."""
    if cells.dtype.kind in "iuf":
        return cells
    times = cells if cells.dtype.kind == "M" else as_times(cells, str(cells.name), "the table")
    if times is not None:
        return times if times.dt.tz else times.dt.tz_localize("UTC")
    numbers = pd.to_numeric(cells.astype(object), errors="coerce")
    if numbers.count() < cells.count():
        raise InputError(f"{field} must name a column of dates or numbers.", field, cells.name)
    return numbers
