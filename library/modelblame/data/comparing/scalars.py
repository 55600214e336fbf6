"""A column's values as numbers, times or durations, in whichever type they were stored."""

import re
from contextlib import suppress
from datetime import timedelta
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from modelblame.arrays import Ints
from modelblame.contract.spelling import read_number
from modelblame.data.cells.values import workable
from modelblame.data.files.readers.cells import as_parsed
from modelblame.data.files.readers.times import as_times
from modelblame.errors import InputError

Kind: TypeAlias = Literal["number", "time", "duration", "clock", "period", "interval", "other"]

_FLOATS = ("floating", "mixed-integer-float")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys((*_FLOATS, "integer", "decimal", "boolean"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "time"),
    **dict.fromkeys(("timedelta64", "timedelta"), "duration"),
    "time": "clock",
    "period": "period",
    "interval": "interval",
}
_OFFSET = r" ?(?:Z|[+-]\d\d(?::?\d\d)?)"
_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_ISO_TIME = re.compile(rf"\d{{4}}-\d\d-\d\d(?:[ T]{_CLOCK}(?:{_OFFSET})?)?")
_PERIODS = {"M": r"\d{4}-(?:0[1-9]|1[0-2])", "Q": r"\d{4}-?Q[1-4]"}


def is_numeric(cells: pd.Series) -> bool:
    return cells.dtype.kind in "biuf"


def distinct(cells: pd.Series) -> tuple[Ints, pd.Series]:
    """Each cell's code, which is -1 for a gap, and the values that the codes stand for.

    The values have one of pandas' own types. Raises `TypeError` for cells such as lists.
    """
    if is_numeric(cells):
        stored = getattr(cells.dtype, "numpy_dtype", getattr(cells.dtype, "subtype", cells.dtype))
        numbers = cells.to_numpy(stored, na_value=np.nan if stored.kind == "f" else stored.type(0))
        codes, found = pd.factorize(numbers.astype("f4") if stored == "f2" else numbers)
        codes[cells.isna().to_numpy()] = -1
        return codes, pd.Series(found.astype(stored))
    try:
        codes, found = pd.factorize(cells)
    except NotImplementedError:  # Arrow cannot count all of its types.
        codes, found = pd.factorize(np.fromiter(cells, object, len(cells)))
    values = pd.Series(found)
    if isinstance(values.dtype, pd.ArrowDtype):
        try:
            values = pa.chunked_array(pa.array(values.array)).to_pandas(date_as_object=False)
        except pa.ArrowInvalid:  # Such as a time of day with nanoseconds.
            values = workable(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = pd.Series(values.cat.categories.take(values.cat.codes))
        inner, values = distinct(values)
        return np.append(inner, -1)[codes], values
    return codes, values.infer_objects()


def kind_of(values: pd.Series) -> Kind:
    """What the `distinct` values of a column are. Text is "other", whatever it spells."""
    return _KINDS.get(types.infer_dtype(values), "other")


def holds_floats(values: pd.Series) -> bool:
    return types.infer_dtype(values) in _FLOATS


def spell_times(values: pd.Series) -> bool:
    """Whether every value is text in ISO 8601, such as 2024-01-31 or 2024-01-31T12:00+01:00."""
    return all(isinstance(value, str) and _ISO_TIME.fullmatch(value) for value in values)


def as_decimals(values: pd.Series) -> pd.Series:
    """Exact numbers. Here and below, a value that cannot be read so becomes a gap."""
    return pd.Series([read_number(value) for value in values.tolist()], values.index, dtype=object)


def as_floats(values: pd.Series) -> pd.Series:
    """Text is read as a file's column is, so 12,50 is 12.5."""
    if is_numeric(values):
        return values
    numbers = as_parsed(values) if types.infer_dtype(values) == "string" else None
    return (as_decimals(values) if numbers is None else numbers).astype(np.float64)


def as_moments(values: pd.Series) -> pd.Series:
    """Times, with their zone if they have one. Times with several offsets may be given in UTC."""
    if values.dtype.kind == "M":
        return values
    if _are_plain_times(values):  # NumPy takes any year, such as 9999 for "never".
        return pd.Series(np.array(values.tolist(), "datetime64[us]"), values.index)
    texts = values.astype(str)
    with suppress(InputError):
        if (times := as_times(texts, "", "")) is not None:
            return times
    texts = texts.where(texts.str.fullmatch(_ISO_TIME.pattern, na=False))
    zoned = texts.str.contains(f"{_CLOCK}{_OFFSET}$", na=False).any()
    return pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=bool(zoned))


def _are_plain_times(values: pd.Series) -> bool:
    return kind_of(values) == "time" and not any(getattr(v, "tzinfo", None) for v in values)


def on_own_clock(values: pd.Series) -> pd.Series:
    """Local times without their zone. For example, 12:00+01:00 becomes 12:00."""
    if values.dtype.kind != "M" and not _are_plain_times(values):
        values = values.astype(str).str.replace(f"({_CLOCK}){_OFFSET}$", r"\1", regex=True)
    return as_moments(values).dt.tz_localize(None)


def as_periods(texts: pd.Series) -> pd.Series:
    """Text such as 2024-01 as months, or such as 2024Q1 as quarters."""
    unit = "Q" if texts.str.contains("Q").any() else "M"
    periods = texts.astype(object).where(texts.str.fullmatch(_PERIODS[unit]), None)
    return pd.Series(pd.PeriodIndex(periods, freq=unit), texts.index)


def as_clocks(texts: pd.Series) -> pd.Series:
    """Text such as 17:30 as times of day."""
    clocks = texts.where(texts.str.fullmatch(_CLOCK))
    return pd.to_datetime("2000-01-01 " + clocks, format="ISO8601", errors="coerce").dt.time


def as_durations(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "m":
        return values
    durations = [value if _may_be_duration(value) else None for value in values]
    return pd.to_timedelta(pd.Series(durations, values.index, dtype=object), errors="coerce")


def _may_be_duration(value: Any) -> bool:
    """A bare number is not a duration, as its unit is not known."""
    return isinstance(value, timedelta) or (isinstance(value, str) and read_number(value) is None)
