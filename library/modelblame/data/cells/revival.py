"""Turn a value that JSON could only spell back into the kind of object that its column holds.

For example, a bug's `"2024-11"` becomes a `pd.Period` if the training table has periods.
"""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa

_INTERVAL = re.compile(r"([(\[])(.+?), *(.+)([)\]])")
_CLOSED = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}


def revived(value: Any, example: Any) -> Any:
    """`value` as an object like `example`. It stays as it is if it does not spell one."""
    with suppress(TypeError, ValueError, ArithmeticError, SyntaxError):
        if isinstance(value, dict) and isinstance(example, dict):
            return {key: revived(item, example.get(key)) for key, item in value.items()}
        if isinstance(value, list):
            return _collection(value, example)
        if isinstance(example, Decimal) and isinstance(value, str | int | float):
            return Decimal(str(value))
        for kind, parse in _PARSERS.items() if isinstance(value, str) else ():
            if isinstance(example, kind):
                return parse(value, example)
    return value


def _collection(items: list[Any], example: Any) -> Any:
    if isinstance(example, pa.MonthDayNano):
        return pa.MonthDayNano(items)
    if isinstance(example, tuple) and len(example) == len(items):
        return tuple(map(revived, items, example))
    if not isinstance(example, list | tuple | set | frozenset | np.ndarray):
        return items
    items = [revived(item, next(iter(example), None)) for item in items]
    if isinstance(example, np.ndarray):
        return np.fromiter(items, object) if example.dtype == object else np.array(items)
    return type(example)(items)


def _interval(text: str, example: Any) -> Any:
    if (found := _INTERVAL.fullmatch(text)) is None:
        return text
    ends: list[Any] = [revived(end, example.left) for end in found.group(2, 3)]
    ends = [
        (int if end.lstrip("-").isdecimal() else float)(end) if isinstance(end, str) else end
        for end in ends
    ]
    closed: Any = _CLOSED[found[1] + found[4]]
    return pd.Interval(ends[0], ends[1], closed)


def _clock(text: str, _: time) -> Any:
    """Python's times end at microseconds, so one with nanoseconds stays text for Arrow to read."""
    return text if re.search(r"\.\d{7}", text) else time.fromisoformat(text)


def _bytes(text: str, _: bytes) -> Any:
    return ast.literal_eval(text) if re.fullmatch(r"b(['\"]).*\1", text) else text


#: A subclass stands before its base.
_PARSERS: dict[type, Callable[[str, Any], Any]] = {
    pd.Timestamp: lambda text, _: pd.Timestamp(text),
    datetime: lambda text, _: datetime.fromisoformat(text),
    date: lambda text, _: date.fromisoformat(text),
    time: _clock,
    pd.Timedelta: lambda text, _: pd.Timedelta(text),
    timedelta: lambda text, _: pd.Timedelta(text).to_pytimedelta(),
    pd.Period: lambda text, example: pd.Period(text, example.freq),
    pd.Interval: _interval,
    complex: lambda text, _: complex(text),
    UUID: lambda text, _: UUID(text),
    bytes: _bytes,
}
