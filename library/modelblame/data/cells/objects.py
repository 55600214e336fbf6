"""Python objects as JSON that says their type, for the cells that Parquet has no type for.

For example, `Decimal("1.10")` is `{"decimal": "1.10"}`. Reading these runs no code.
"""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa


@dataclass(frozen=True)
class _Kind:
    type: Any
    #: Gives the simpler values that an object is made of, and `build` takes them back.
    parts: Callable[[Any], Any]
    build: Callable[[Any], Any]


def _time_parts(moment: datetime) -> list[str | None]:
    zone = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return [moment.isoformat(), zone]


def _in_zone(moment: datetime, zone: str | None) -> datetime:
    return moment if zone is None else moment.astimezone(ZoneInfo(zone))


#: A subclass stands before its base.
_KINDS = {
    "decimal": _Kind(Decimal, str, Decimal),
    "uuid": _Kind(UUID, str, UUID),
    "complex": _Kind(complex, str, complex),
    "bytes": _Kind(bytes | bytearray, lambda own: base64.b64encode(own).decode(), base64.b64decode),
    "timestamp": _Kind(pd.Timestamp, _time_parts, lambda p: _in_zone(pd.Timestamp(p[0]), p[1])),
    "datetime": _Kind(
        datetime, _time_parts, lambda p: _in_zone(datetime.fromisoformat(p[0]), p[1])
    ),
    "date": _Kind(date, date.isoformat, date.fromisoformat),
    "time": _Kind(time, time.isoformat, time.fromisoformat),
    "duration": _Kind(pd.Timedelta, str, pd.Timedelta),
    "timedelta": _Kind(
        timedelta, lambda own: [own.days, own.seconds, own.microseconds], lambda p: timedelta(*p)
    ),
    "period": _Kind(
        pd.Period,
        lambda own: [own.ordinal, own.freqstr],
        lambda p: pd.Period(ordinal=p[0], freq=p[1]),
    ),
    "interval": _Kind(
        pd.Interval, lambda own: [own.left, own.right, own.closed], lambda p: pd.Interval(*p)
    ),
    "months": _Kind(pa.MonthDayNano, list, pa.MonthDayNano),
    "tuple": _Kind(tuple, list, tuple),
    "set": _Kind(set, list, set),
    "frozenset": _Kind(frozenset, list, frozenset),
    "dict": _Kind(dict, lambda own: [list(item) for item in own.items()], dict),
    "array": _Kind(
        np.ndarray, lambda own: [list(own), own.dtype.str], lambda p: np.array(p[0], p[1])
    ),
}


def tagged(value: Any) -> Any:
    """An object as JSON. Raises `TypeError`, with the type's name, for one of an unknown type."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Series([value]).iloc[0]
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [tagged(item) for item in value]
    for name, kind in _KINDS.items():
        if isinstance(value, kind.type):
            return {name: tagged(kind.parts(value))}
    raise TypeError(type(value).__name__)


def untagged(value: Any) -> Any:
    """The object that `tagged` was given."""
    if isinstance(value, list):
        return [untagged(item) for item in value]
    if isinstance(value, dict):
        [(name, parts)] = value.items()
        return _KINDS[name].build(untagged(parts))
    return value
