"""Compare cells across libraries and formats, by code that shares nothing with the product's."""

import base64
import datetime as dt
import json
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def values_of(column):
    """As the column's own library gives them, but for the nanoseconds that Python would lose."""
    if isinstance(column, pl.Series):
        is_pythons = column.dtype in (pl.Object, pl.Int128)
        return column.to_list() if is_pythons else values_of(column.to_arrow())
    if isinstance(column, pd.Series):
        if column.dtype == "category":
            known = [*column.cat.categories, None]
            return [known[code] for code in column.cat.codes]
        is_arrow = isinstance(column.dtype, pd.ArrowDtype)
        return values_of(pa.array(column.array)) if is_arrow else list(column.array)
    if pa.types.is_time(column.type):
        ticks = column.cast(pa.time64("ns")).cast(pa.int64()).to_pylist()
        return [None if tick is None else pd.Timedelta(tick) for tick in ticks]
    if pa.types.is_floating(column.type) or pa.types.is_timestamp(column.type):
        return list(column.to_pandas().array)
    return column.to_pylist()


def is_gap(value):
    return value is None or (pd.api.types.is_scalar(value) and pd.isna(value))


def holds(cell, value):
    """Whether a cell is this value, or text that spells all of it."""
    if is_gap(value) or is_gap(cell):
        return is_gap(value) and (is_gap(cell) or cell == "")
    value = value.item() if isinstance(value, np.bool_ | np.integer) else value
    if isinstance(value, dict | list | tuple | set | np.ndarray):
        cell = json.loads(cell) if isinstance(cell, str) else cell
        if isinstance(value, dict):
            return cell.keys() == value.keys() and all(holds(cell[k], value[k]) for k in value)
        cell, value = (sorted(cell), sorted(value)) if isinstance(value, set) else (cell, value)
        return len(cell) == len(value) and all(map(holds, cell, value))
    if isinstance(value, dt.time):
        value = pd.Timedelta(value.isoformat())
    if isinstance(cell, dt.time):
        cell = cell.isoformat()
    if isinstance(cell, bytes) and isinstance(value, uuid.UUID):
        cell = uuid.UUID(bytes=cell)
    if isinstance(cell, str) and not isinstance(value, str):
        cell = next(read for kind, read in READERS.items() if isinstance(value, kind))(cell, value)
    if isinstance(cell, float) and isinstance(value, Decimal):  # It spells the same digits.
        cell = Decimal(repr(float(cell)))
    if isinstance(value, str) and isinstance(cell, float | np.integer):  # CSV has no types.
        return value in (str(cell), str(cell).removesuffix(".0"))
    if isinstance(value, dt.datetime) and cell.utcoffset() != value.utcoffset():
        return False
    if isinstance(value, np.float32):  # A CSV file has its shortest spelling.
        cell = np.float32(cell)
    return bool((cell.item() if isinstance(cell, np.number) else cell) == value)


READERS = {
    bool: lambda text, _: {"True": True, "False": False}[text],
    int | Decimal: lambda text, _: Decimal(text),
    float | np.floating: lambda text, _: float(text),
    complex: lambda text, _: complex(text),
    bytes: lambda text, _: base64.b64decode(text),
    uuid.UUID: lambda text, _: uuid.UUID(text),
    pd.Timestamp: lambda text, _: pd.Timestamp(text),
    dt.datetime: lambda text, _: dt.datetime.fromisoformat(text),
    dt.date: lambda text, _: dt.date.fromisoformat(text),
    dt.timedelta: lambda text, _: pd.Timedelta(text),
    pd.Period: lambda text, value: value if text == str(value) else None,
    pd.Interval: lambda text, value: value if text == str(value) else None,
}


def differences(before, after, names, how):
    found = []
    for name in names:
        cells, values = values_of(after[name]), values_of(before[name])
        if len(cells) != len(values) or not all(map(holds, cells, values)):
            found.append(f"{name}, {how}: {values} became {cells}")
    return found
