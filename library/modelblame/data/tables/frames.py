"""Accept rows in the forms that Python programs hold them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.arrays import Array
from modelblame.contract.signature import Feature
from modelblame.data.cells import vectors
from modelblame.data.cells.arrow import to_arrow, to_pandas
from modelblame.data.cells.images.cell import form_of
from modelblame.data.cells.images.columns import BATCH_ROWS, with_images
from modelblame.data.cells.large import assigned
from modelblame.data.cells.values import plain, records
from modelblame.errors import InputError, listing


def in_pandas(rows: Any) -> Any:
    """Another library's table or column as pandas holds it. Anything else stays as it is."""
    if isinstance(rows := vectors.from_tensor(rows), pd.DataFrame | pd.Series | np.ndarray):
        return rows
    if isinstance(rows, pa.Array | pa.ChunkedArray):
        return to_pandas(pa.table({"cells": rows}))["cells"].rename(None)
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return to_pandas(pa.table(rows))
    found = nw.from_native(rows, pass_through=True, allow_series=True)
    if isinstance(found, nw.LazyFrame):
        found = found.collect()
    if isinstance(found, nw.Series):
        return _from_other_library(found.to_frame()).iloc[:, 0].rename(found.name or None)
    return _from_other_library(found) if isinstance(found, nw.DataFrame) else rows


def output_in_pandas(rows: Any) -> Any:
    """A pipeline step's output as scikit-learn reads it, where a gap among numbers is NaN."""
    if (found := in_pandas(rows)) is rows or not isinstance(found, pd.DataFrame):
        return found
    backed = [name for name, dtype in found.dtypes.items() if isinstance(dtype, pd.ArrowDtype)]
    return assigned(found, {name: to_arrow(found[name]).to_pandas() for name in backed})


def _from_other_library(frame: nw.DataFrame[Any]) -> pd.DataFrame:
    """By way of Arrow, which has a type for all but polars' objects and 128-bit integers."""
    if frame.implementation.is_pandas_like():
        return frame.to_pandas()
    objects = {
        name: np.fromiter(frame[name].to_list(), object, len(frame))
        for name, dtype in frame.schema.items()
        if dtype in (nw.Object, nw.Int128, nw.UInt128)
    }
    rest = frame.with_columns(nw.lit(None, nw.Boolean).alias(name) for name in objects)
    return to_pandas(rest.to_arrow(), objects)


def as_frame(rows: Any, columns: Sequence[str | Feature] | None, field: str) -> pd.DataFrame:
    """A frame with a default index and string names. Unnamed columns take `columns`, or x0, x1...

    An array of three or more dimensions becomes one column of vectors. A 2-D array is split by the
    widths of the `columns`, if some of them are vector features.
    """
    rows, names = in_pandas(rows), _names(columns or ())
    if isinstance(rows, pd.Series):
        rows = rows.to_frame() if rows.name is not None else rows.to_numpy()
    if isinstance(rows, list | tuple) and rows:
        if any(map(form_of, rows[:BATCH_ROWS])) or _are_arrays(rows, columns or ()):
            rows = np.fromiter(rows, object, len(rows))
        elif isinstance(rows[0], Mapping):
            rows = pd.DataFrame(rows)
    if not isinstance(rows, pd.DataFrame):
        cells = rows if isinstance(rows, np.ndarray) else np.asarray(rows, dtype=object)
        rows = _from_array(cells, columns or (), field)
    if _is_unnamed(rows, names):
        if names and len(names) != rows.shape[1]:
            raise InputError(
                f"{field} has {rows.shape[1]} unnamed columns, but the model takes {len(names)}: "
                f"{listing(names)}.",
                field,
            )
        rows = rows.set_axis(names or [f"x{place}" for place in range(rows.shape[1])], axis=1)
    if rows.columns.has_duplicates:
        repeated = listing(rows.columns[rows.columns.duplicated()])
        raise InputError(f"{field} has more than one column named {repeated}.", field)
    return with_images(rows.rename(columns=str).reset_index(drop=True), field)


def _names(columns: Sequence[str | Feature]) -> list[str]:
    return [column if isinstance(column, str) else column.name for column in columns]


def _shapes(columns: Sequence[str | Feature]) -> list[tuple[int, ...]]:
    return [() if isinstance(column, str) else tuple(column.shape or ()) for column in columns]


def _are_arrays(rows: Sequence[Any], columns: Sequence[str | Feature]) -> bool:
    """Whether each item of a list is the vector of a row that has nothing else."""
    first = vectors.from_tensor(rows[0])
    if len(shapes := _shapes(columns)) == 1 and len(shapes[0]) == 1:
        return isinstance(first, list | tuple | np.ndarray) and np.ndim(first[:1]) == 1
    return isinstance(first, np.ndarray) and first.ndim > 1


def _from_array(cells: Array, columns: Sequence[str | Feature], field: str) -> pd.DataFrame:
    shapes = _shapes(columns)
    if cells.ndim == 0 or (cells.ndim > 2 and not all(cells.shape[1:])):
        raise InputError(f"{field} must be a table: one row for each example.", field)
    ends = np.cumsum([0, *map(math.prod, shapes)])
    if cells.ndim == 2 and any(shapes) and cells.shape[1] == ends[-1]:
        parts = [
            cells[:, start:end].reshape(len(cells), *shape)
            for start, end, shape in zip(ends, ends[1:], shapes, strict=False)
        ]
    elif cells.ndim > 2 or (cells.shape[1:] > (1,) and len(shapes) == 1 and shapes[0]):
        parts = [cells]
    else:
        return pd.DataFrame(cells).infer_objects()
    return pd.DataFrame(dict(enumerate(map(_as_column, parts))))


def _as_column(cells: Array) -> pd.Series:
    if cells.ndim == 1:
        return pd.Series(cells).infer_objects()
    if cells.dtype.kind in "biuf":
        return vectors.to_column(cells)
    return pd.Series(cells.tolist(), dtype=object)


def _is_unnamed(rows: pd.DataFrame, names: Sequence[str] | None) -> bool:
    """Integers are names if the model knows them, or if they are not just the positions."""
    if any(isinstance(name, str) for name in rows.columns):
        return False
    if names:
        return not set(names) <= set(map(str, rows.columns))
    return list(rows.columns) == list(range(rows.shape[1]))


def as_labels(labels: Any) -> list[Any]:
    return [plain(label) for label in np.asarray(in_pandas(labels), dtype=object).ravel()]


def as_records(rows: Any, count: int, columns: Sequence[str | Feature]) -> list[dict[str, Any]]:
    """`count` bugs as plain records. One may come alone: a dict, one value or a flat row."""
    rows, names, shapes = in_pandas(rows), _names(columns), _shapes(columns)
    if isinstance(rows, Mapping | str | bytes) or form_of(rows):
        rows = [rows]
    elif isinstance(rows, pd.Series):
        whole_row = count == 1 and any(name in rows.index for name in names)
        rows = [rows.to_dict()] if whole_row else rows.to_numpy()
    if isinstance(rows, list | tuple) and all(map(_is_record, rows)):
        found = [{str(name): plain(value) for name, value in row.items()} for row in rows]
    else:
        alone = count == 1 and _is_one_row(rows, shapes)
        if alone and len(shapes) > 1 and len(rows) == len(shapes):
            found = [dict(zip(names, map(plain, rows), strict=True))]
        else:
            found = records(as_frame([plain(rows)] if alone else rows, columns, "bugs"))
    if len(found) != count:
        raise InputError(f"There are {len(found):,} bugs but {count:,} labels.", "bugs")
    return found


def _is_record(row: Any) -> bool:
    return isinstance(row, Mapping) and not form_of(row)


def _is_one_row(rows: Any, shapes: list[tuple[int, ...]]) -> bool:
    """Whether `rows` is a single row's values or a single vector, and not a list of rows."""
    if isinstance(rows, pd.DataFrame) or (len(shapes) < 2 and not any(shapes)):
        return False
    found = np.shape(rows) if isinstance(rows, np.ndarray) else np.asarray(rows, object).shape
    if len(shapes) > 1:
        return len(found) == 1
    return found == shapes[0] != (1,) or (len(found) == 1 and np.isscalar(rows[0]))
