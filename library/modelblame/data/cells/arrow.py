"""Arrow's columns in pandas, with no cell changed.

Arrow's usual conversion turns integers with gaps into floats, which rounds large ones, and forgets
the type of a decimal, a struct or a map. Such columns stay in Arrow's memory, as `pd.ArrowDtype`.
"""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_PLAIN_TEXT = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def to_pandas(
    table: Any, given: Mapping[str, Any] | None = None, kept: Collection[str] = ()
) -> pd.DataFrame:
    """An Arrow table as a frame, with the index and the types that pandas noted in it.

    `given` holds pandas arrays that stand in for some columns. The columns named in `kept` stay
    Arrow's, whatever their type.
    """
    own, indexes = dict(given or {}), index_columns(table)
    columns = (table.schema.pandas_metadata or {}).get("columns", [])
    described = {c.get("field_name", c.get("name")): c["numpy_type"] for c in columns}
    for place, name in enumerate(names := table.column_names):
        if name in own or name in indexes:
            continue
        if (cells := _in_plain_layout(table.column(place))).type != table.field(place).type:
            table = table.set_column(place, name, cells)
        dtype = described.get(name, "object")
        was_arrow = dtype.endswith("[pyarrow]") and dtype != "string[pyarrow]"
        wanted = name in kept or was_arrow or (dtype == "object" and _is_altered(cells))
        if wanted and names.count(name) == 1:
            own[name] = pd.arrays.ArrowExtensionArray(cells)
    places = {name: names.index(name) for name in own}
    for name, place in places.items():
        table = table.set_column(place, name, pa.nulls(len(table)))
    frame: pd.DataFrame = without_dtypes(table, own).to_pandas(split_blocks=True)
    for name, place in places.items():
        frame.isetitem(place - sum(other in indexes for other in names[:place]), own[name])
    return frame


def index_columns(table: Any) -> list[Any]:
    """The columns of an Arrow table that hold a pandas index. A `RangeIndex` is a dict."""
    return list((table.schema.pandas_metadata or {}).get("index_columns", []))


def to_arrow(cells: pd.Series) -> Any:
    """The Arrow array behind a column of `pd.ArrowDtype`."""
    return pa.array(cells.array)


def to_python(cells: Any) -> list[Any]:
    """An Arrow array's values. A time with nanoseconds is text, as Python's cannot hold it."""
    if cells.type == pa.time64("ns"):
        rounded = cells.cast(pa.time64("us"), safe=False)
        exact = pa.compute.equal(pa.compute.nanosecond(cells), 0).to_pylist()
        texts = cells.cast(pa.string()).to_pylist()
        return [t if ok else s for t, ok, s in zip(rounded.to_pylist(), exact, texts, strict=True)]
    return list(cells.to_pylist())


def from_python(values: list[Any], kind: Any) -> Any:
    """The reverse of `to_python`, for an Arrow array of this type."""
    if isinstance(kind, pa.BaseExtensionType):
        # An extension is built from what it stores, such as a UUID's bytes or a truth value's 1.
        stored = [int(v) if isinstance(v, bool) else getattr(v, "bytes", v) for v in values]
        return kind.wrap_array(from_python(stored, kind.storage_type))
    if kind == pa.time64("ns"):
        spans = pd.to_timedelta([None if value is None else str(value) for value in values])
        return pa.array(spans.as_unit("ns")).cast(pa.int64()).cast(kind)
    if kind == pa.float16():
        return pa.array(np.array(values, np.float16), from_pandas=True)
    return pa.array(values, kind)


def as_pandas_reads(cells: pd.Series) -> pd.Series:
    """A column as `read_parquet` or `to_pandas` gives it, unless that would change a value.

    That is how a model that was trained in pandas saw it. For example, 1, null becomes 1.0, NaN.
    """
    if not isinstance(cells.dtype, pd.ArrowDtype):
        return cells
    arrow = to_arrow(cells)
    if _has_no_counterpart(arrow.type):
        return cells
    with suppress(pa.ArrowException, TypeError, ValueError):
        read = _converted(cells)
        if not (pa.types.is_integer(arrow.type) or pa.types.is_nested(arrow.type)):
            return read
        with np.errstate(invalid="ignore"):
            back = pa.array(read, arrow.type, from_pandas=True)
        if pa.chunked_array(back).equals(pa.chunked_array(arrow)):
            return read
    return _as_nullable(cells) if cells.dtype.kind in "iu" else cells


def computable(cells: pd.Series) -> pd.Series:
    """A column of `pd.ArrowDtype` in one of pandas' own types, or else as Python objects."""
    arrow = to_arrow(cells)
    if pa.types.is_string(arrow.type) or pa.types.is_large_string(arrow.type):
        return cells  # pandas works on text where it lies, and objects would take far more room.
    if pa.types.is_integer(arrow.type) and arrow.null_count:
        return _as_nullable(cells)
    if not (pa.types.is_nested(arrow.type) or _has_no_counterpart(arrow.type)):
        with suppress(pa.ArrowException):
            return _converted(cells)
    return pd.Series(np.fromiter(to_python(arrow), object), cells.index, object, cells.name)


def _converted(cells: pd.Series) -> pd.Series:
    read: pd.Series = to_arrow(cells).to_pandas()
    return read.set_axis(cells.index).rename(cells.name)


def _as_nullable(cells: pd.Series) -> pd.Series:
    """A column of Arrow's integers as pandas' own with gaps, such as `Int64`."""
    dtype = pd.array(np.empty(0, to_arrow(cells).type.to_pandas_dtype())).dtype
    numbers = to_arrow(cells).to_pandas(types_mapper=lambda _: dtype)
    return pd.Series(numbers.array, cells.index, name=cells.name)


def without_dtypes(table: Any, names: Collection[str]) -> Any:
    """The table, without the note that tells pandas which dtypes these columns had."""
    if not names or (known := table.schema.pandas_metadata) is None:
        return table
    for column in known["columns"]:
        if column.get("field_name") in names:
            column |= {"pandas_type": "object", "numpy_type": "object", "metadata": None}
    return table.replace_schema_metadata({**table.schema.metadata, b"pandas": json.dumps(known)})


def _in_plain_layout(cells: Any) -> Any:
    """Decode view and run-end types, since Arrow's `take` does not support them."""
    if pa.types.is_run_end_encoded(cells.type):
        cells = pa.compute.run_end_decode(cells)
    if (kind := _plain_type(cells.type)) == cells.type:
        return cells
    return pa.chunked_array([pa.array(chunk.to_pylist(), kind) for chunk in cells.chunks], kind)


def _plain_type(kind: Any) -> Any:
    if isinstance(kind, pa.ListViewType | pa.LargeListViewType):
        return pa.large_list(_plain_type(kind.value_type))
    if isinstance(kind, LISTS) and (inner := _plain_type(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    if isinstance(kind, pa.StructType):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in kind])
    return next((plain for view, plain in _PLAIN_TEXT.items() if kind == view), kind)


def _is_altered(cells: Any) -> bool:
    """Whether Arrow's usual conversion would lose a value or the column's type."""
    kind = cells.type
    if pa.types.is_integer(kind):
        return bool(cells.null_count)
    if pa.types.is_floating(kind):  # pandas has one kind of gap for both NaN and null.
        floats = cells.cast(pa.float32()) if kind == pa.float16() else cells
        return bool(pa.compute.any(pa.compute.is_nan(floats)).as_py())
    if isinstance(kind, LISTS) and not isinstance(kind, pa.MapType):
        while isinstance(cells.type, LISTS) and not isinstance(cells.type, pa.MapType):
            cells = pa.compute.list_flatten(cells)
        simple = is_number(cells.type) or cells.type in (pa.string(), pa.large_string())
        return bool(cells.null_count) or not simple
    if isinstance(kind, pa.BaseExtensionType):
        return not kind.extension_name.startswith("pandas.")
    tests = ("nested", "decimal", "time", "date64", "fixed_size_binary", "interval")
    return any(getattr(pa.types, f"is_{test}")(kind) for test in tests)


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or kind == pa.bool_())


def _has_no_counterpart(kind: Any) -> bool:
    """pandas would read a map as pairs, and a UUID as the bytes that it is stored in."""
    if isinstance(kind, pa.BaseExtensionType):
        return not pa.types.is_nested(kind.storage_type)
    return bool(pa.types.is_map(kind) or pa.types.is_interval(kind))
