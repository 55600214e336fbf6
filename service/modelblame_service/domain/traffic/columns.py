"""The columns of stored traffic, and their types.

Batches may disagree on a column's type, and no cell may be lost. So a column that no plain Arrow
type holds, such as `[1.5, "n/a"]`, is stored as binary, with each cell in JSON.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modelblame.data.cells.values import plain

#: What every row has, in this order, before its features and other columns.
OWN = ("id", "served_at", "label", "prediction", "probability", "model_id")
#: A hash of what identifies a row. Rows with one key are the same row, sent more than once.
KEY = "_key"
#: Rises with the time of arrival, and with the place in a batch.
ORDER = "_order"
#: The name of the token that sent the row.
SENDER = "_sender"
HIDDEN = (KEY, ORDER, SENDER)
#: Keys are spread evenly from 0 up to this, so those under a tenth of it are a tenth of the rows.
KEY_SPACE = 2**62
TIME = pa.timestamp("us", "UTC")

_JSON = pa.binary()
_NOT_ONE_TYPE = (pa.ArrowException, OverflowError)


def stored_name(feature: str) -> str:
    """A feature called `id`, say, is stored as `features.id`, beside the row's own id."""
    return f"features.{feature}" if feature in OWN + HIDDEN else feature


def of_values(values: Sequence[Any]) -> Any:
    """JSON values as an Arrow array."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float} or kinds in ({str}, {bool}):
        with suppress(*_NOT_ONE_TYPE):
            return pa.array(values)
    return _in_json(values)


def of_series(cells: pd.Series) -> Any:
    if cells.dtype != object:
        with suppress(*_NOT_ONE_TYPE, TypeError):
            if (array := _plainly_typed(pa.array(cells, from_pandas=True))) is not None:
                return array
    return of_values([plain(cell) for cell in cells])


def of_arrow(array: Any) -> Any:
    if (simple := _plainly_typed(array)) is not None:
        return simple
    return of_values([plain(cell) for cell in array.to_pylist()])


def _plainly_typed(array: Any) -> Any:
    """The array in one of the few types that are stored as they are, or None."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    kind = array.type
    with suppress(*_NOT_ONE_TYPE):
        if pa.types.is_integer(kind):
            return array.cast(pa.int64())
        if kind in (pa.string(), pa.large_string(), pa.string_view()):
            return array.cast(pa.string())
        if kind in (pa.float32(), pa.float64()):
            return pc.if_else(pc.is_nan(array), None, array)
    is_plain = kind in (pa.null(), pa.bool_(), pa.date32()) or pa.types.is_timestamp(kind)
    return array if is_plain else None


def _in_json(values: Iterable[Any]) -> Any:
    return pa.array([None if own is None else json.dumps(own).encode() for own in values], _JSON)


def values_of(array: Any) -> list[Any]:
    """A stored column's cells as JSON values."""
    if array.type == _JSON:
        return [cell and json.loads(cell) for cell in array.to_pylist()]
    return [plain(cell) for cell in array.to_pylist()]


def stacked(tables: Sequence[Any]) -> Any:
    """One table of all their rows. A row has gaps in the columns that its own table lacked."""
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables)
    own = [dict(zip(table.column_names, table.columns, strict=True)) for table in tables]
    columns = {}
    for name in dict.fromkeys(name for table in own for name in table):
        parts = [
            found[name] if name in found else pa.chunked_array([pa.nulls(len(table))])
            for found, table in zip(own, tables, strict=True)
        ]
        chunks = [chunk for part in _in_one_type(parts) for chunk in part.chunks]
        columns[name] = pa.chunked_array(chunks, None if chunks else pa.null())
    return pa.table(columns)


def _in_one_type(parts: Sequence[Any]) -> list[Any]:
    kinds = {part.type for part in parts if part.null_count < len(part)} or {parts[0].type}
    are_numbers = kinds <= {pa.int64(), pa.float32(), pa.float64()}
    if len(kinds) == 1 or are_numbers:
        kind = kinds.pop() if len(kinds) == 1 else pa.float64()
        with suppress(*_NOT_ONE_TYPE):  # A float would round a large integer.
            return [
                part.cast(kind)
                if part.null_count < len(part)
                else pa.chunked_array([pa.nulls(len(part), kind)])
                for part in parts
            ]
    return [
        part if part.type == _JSON else pa.chunked_array([_in_json(values_of(part))])
        for part in parts
    ]


def as_series(array: Any) -> pd.Series:
    if array.type == _JSON:
        return pd.Series(np.fromiter(values_of(array), object, len(array))).infer_objects()
    has_gaps = array.type == pa.int64() and 0 < array.null_count < len(array)
    would_round = has_gaps and max(map(abs, pc.min_max(array).as_py().values())) > 2**53
    return pd.Series(array.to_pandas(integer_object_nulls=would_round)).reset_index(drop=True)


def cells_in(table: Any, name: str) -> pd.Series:
    """A column of a table, or gaps if these rows came without it."""
    found = table[name] if name in table.column_names else pa.nulls(len(table))
    return as_series(found).rename(name)


def as_frame(table: Any) -> pd.DataFrame:
    others = [name for name in table.column_names if name not in OWN + HIDDEN]
    return pd.DataFrame({name: cells_in(table, name) for name in (*OWN, *others)})
