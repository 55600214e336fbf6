"""Which rows meet a condition."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelblame.arrays import Mask
from modelblame.contract.conditions import Bounds, Condition
from modelblame.contract.spelling import value_key
from modelblame.data.readers.cells import as_times
from modelblame.errors import InputError, show

_COMPARISONS = {"min": operator.ge, "max": operator.le, "above": operator.gt, "below": operator.lt}


def meets(cells: pd.Series, condition: Condition, field: str) -> Mask:
    if not isinstance(condition, Bounds):
        return _among(cells, condition if isinstance(condition, list) else [condition], field)
    met = np.ones(len(cells), dtype=bool)
    for name, compare in _COMPARISONS.items():
        if (bound := getattr(condition, name)) is not None:
            values, limit = _comparable(cells, bound, field)
            met &= compare(values, limit).fillna(False).to_numpy(dtype=bool)
    if condition.contains is not None:
        found = cells.astype("string").str.contains(condition.contains, case=False, regex=False)
        met &= found.fillna(False).to_numpy(dtype=bool)
    if condition.other_than is not None:
        met &= ~_among(cells, condition.other_than, field)
    return met


def _among(cells: pd.Series, wanted: Sequence[Any], field: str) -> Mask:
    """A value matches as it is spelt or, failing that, as a label would: but for case and form."""
    codes, values = pd.factorize(cells)
    given = [value for value in wanted if value is not None]
    if cells.dtype.kind == "M":
        moments = {_comparable(cells[:1], value, field)[1] for value in given}
        chosen = [moment in moments for moment in in_order(pd.Series(values), field)]
    else:
        spelt = set(map(str, values))
        exact, loose = set(map(str, given)), {value_key(v) for v in given if str(v) not in spelt}
        chosen = [str(value) in exact or value_key(value) in loose for value in values]
    return np.asarray(np.take([*chosen, None in wanted], codes))  # A gap's code is -1.


def _comparable(cells: pd.Series, bound: Any, field: str) -> tuple[pd.Series, Any]:
    try:
        if isinstance(value_key(bound), float) and cells.dtype.kind != "M":
            return pd.to_numeric(cells.astype(object)), float(bound)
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
