"""One column in a type that Parquet has, with a note of how to get the column itself back.

Parquet has one kind of gap, categories only for text, and nothing for sparse columns, complex
numbers or a column of mixed objects.
"""

import base64
import json
from datetime import date, datetime
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api import types

from modelblame.data.cells.arrow import as_pandas_reads, from_python, to_arrow, to_python
from modelblame.data.cells.objects import tagged, untagged
from modelblame.data.cells.values import as_objects, as_text, cells_of, gap_of, with_gaps
from modelblame.errors import InputError, show

#: Notes are saved in stored tables, so never change what a key means.
Note: TypeAlias = dict[str, Any]

#: Arrow converts a column of any one of these both ways by itself.
_NATIVE = (str, bool | np.bool_, int | np.integer, float | np.floating, bytes, np.ndarray)


def storable(cells: pd.Series, exact: bool) -> tuple[pd.Series, Note]:
    """The column to write, and the note for `restored`.

    A table that is not `exact` is meant for other readers. What Parquet cannot hold is then written
    as plain text, such as `(1+2j)`, and the note is of no use.
    """
    dtype = cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _of_categories(cells, exact)
    if isinstance(dtype, pd.SparseDtype):
        dense, note = storable(cells.sparse.to_dense(), exact)
        return dense, {"sparse": tagged(dtype.fill_value), "values": note}
    if isinstance(dtype, pd.ArrowDtype):
        schema = pa.schema({"cells": dtype.pyarrow_dtype})
        note = {"arrow": base64.b64encode(schema.serialize()).decode()}
        if _fits_parquet(dtype.pyarrow_dtype):
            return cells, note
        return _spelt(as_objects(cells_of(cells), cells), exact), note | {"tagged": True}
    if dtype.kind == "c":
        return _spelt(cells, exact), {"tagged": True, "dtype": str(dtype)}
    if types.is_object_dtype(dtype):
        return _of_objects(cells, exact)
    return cells, {"unit": cells.dt.unit} if dtype.kind == "M" else {}


def restored(cells: pd.Series, note: Note) -> pd.Series:
    """The column that `storable` was given. `cells` must be Arrow's if the note `needs_arrow`."""
    if "categories" in note:
        return _as_categories(restored(cells, note.get("values", {})), note)
    if "sparse" in note:
        dense = restored(cells, note["values"])
        return dense.astype(pd.SparseDtype(dense.dtype, untagged(note["sparse"])))
    if "tagged" in note:
        cells = as_objects((text and untagged(json.loads(text)) for text in cells_of(cells)), cells)
    elif "python" in note or note.get("holds") == "integer":
        cells = as_objects(cells_of(cells), cells)
    if "arrow" in note:
        kind = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(note["arrow"]))).types[0]
        own = (
            from_python(cells.tolist(), kind) if "tagged" in note else _cast(to_arrow(cells), kind)
        )
        return pd.Series(pd.arrays.ArrowExtensionArray(own), cells.index)
    if "gap" in note:
        return with_gaps(as_pandas_reads(cells), note["gap"])
    if "unit" in note:
        return cells.dt.as_unit(note["unit"])
    return cells.astype(note["dtype"]) if "dtype" in note else cells


def needs_arrow(note: Note) -> bool:
    """Whether `restored` starts from Arrow's own column, and not from pandas' reading of it."""
    own = note.get("values", note)
    return bool(own.keys() & {"arrow", "tagged", "python"}) or own.get("holds") == "integer"


def _of_categories(cells: pd.Series, exact: bool) -> tuple[pd.Series, Note]:
    categories = cells.cat.categories
    if types.infer_dtype(categories) == "string":
        return cells, {}
    known = pd.Series(categories, name=cells.name)
    if cells.hasnans and known.dtype.kind in "biu":
        known = known.convert_dtypes()
    values, note = storable(known, exact)
    taken = values.array.take(cells.cat.codes.to_numpy(), allow_fill=True)
    return pd.Series(taken, cells.index, taken.dtype), {
        "categories": _tagged(categories.tolist(), cells.name),
        "ordered": bool(cells.cat.ordered),
        "values": note,
        **({} if isinstance(known.dtype, pd.ArrowDtype) else {"dtype": str(categories.dtype)}),
    }


def _as_categories(cells: pd.Series, note: Note) -> pd.Series:
    categories = pd.Index(untagged(note["categories"]), note.get("dtype"), tupleize_cols=False)
    codes, values = pd.factorize(cells)
    places = {category: place for place, category in enumerate(categories)}
    found = np.array([*(places[value] for value in values), -1])[codes]  # A gap's code is -1.
    return pd.Series(pd.Categorical.from_codes(found, categories, note["ordered"]), cells.index)


def _of_objects(cells: pd.Series, exact: bool) -> tuple[pd.Series, Note]:
    filled = cells.dropna()
    note = {"gap": gap_of(cells), "holds": types.infer_dtype(filled)}
    kinds = set(map(type, filled))
    arrow = _inferred(cells)
    if arrow is not None:
        column = pd.Series(pd.arrays.ArrowExtensionArray(arrow), cells.index)
        uniform = any(all(issubclass(kind, native) for kind in kinds) for native in _NATIVE)
        if kinds == {date} or (uniform and (bool not in kinds or len(kinds) == 1)):
            return cells, note
        before, after = filled.tolist(), to_python(arrow.drop_null())
        if _are_same(before, after, exact or any(issubclass(k, datetime) for k in kinds)):
            return column, note | {"python": True}
    return _spelt(cells, exact), {"gap": note["gap"], "tagged": True}


def _inferred(cells: pd.Series) -> Any:
    """Objects as an Arrow array of one type that Parquet has. None if there is no such type."""
    try:
        arrow = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return None
    return arrow if _fits_parquet(arrow.type) else None


def _are_same(before: list[Any], after: list[Any], strictly: bool) -> bool:
    """With `strictly`, types and zones count too: 1 then differs from 1.0."""
    try:
        if not strictly:
            return before == after
        pairs = zip(before, after, strict=True)
        return all(json.dumps(tagged(one)) == json.dumps(tagged(other)) for one, other in pairs)
    except (TypeError, ValueError):
        return False


def _spelt(cells: pd.Series, exact: bool) -> pd.Series:
    def spell(cell: Any) -> str:
        return json.dumps(_tagged(cell, cells.name)) if exact else as_text(cell)

    pairs = zip(cells, cells.isna(), strict=True)
    return as_objects((None if gap else spell(cell) for cell, gap in pairs), cells)


def _tagged(value: Any, column: Any) -> Any:
    try:
        return tagged(value)
    except TypeError as error:
        raise InputError(
            f"The column {show(column)} holds objects of the type {error}, which a file cannot "
            "hold. Convert them to text or numbers, or drop the column.",
            value=column,
        ) from None


def _cast(cells: Any, kind: Any) -> Any:
    """Parquet gives back seconds as milliseconds, and a dictionary of numbers as the numbers."""
    if pa.types.is_dictionary(kind) and not pa.types.is_dictionary(cells.type):
        cells = cells.cast(kind.value_type).dictionary_encode()
    return cells if cells.type == kind else cells.cast(kind)


def _fits_parquet(kind: Any) -> bool:
    return _can_write(pa.schema({"cells": kind}).serialize().to_pybytes())


@cache
def _can_write(schema: bytes) -> bool:
    try:
        pa.parquet.ParquetWriter(pa.BufferOutputStream(), pa.ipc.read_schema(pa.py_buffer(schema)))
    except pa.ArrowException:
        return False
    return True
