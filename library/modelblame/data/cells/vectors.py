"""A column of vectors: Arrow lists of a fixed size, so that all its numbers lie in one buffer.

A vector may have several dimensions. Every row has the same shape, and only finite numbers.
"""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from modelblame.arrays import Array
from modelblame.contract.signature import describe_shape, vector_fault
from modelblame.data.cells.arrow import LISTS, is_number, to_arrow
from modelblame.errors import InputError, show
from modelblame.pieces import batches, joined

_JSON_START = re.compile(r"\s*(\[\s*)+[-+\d\]NIn]")
_PEEKED_ROWS = 16


def shape_of(dtype: Any) -> tuple[int, ...]:
    """The shape of a column's vectors. It is empty for any other column."""
    kind, shape = getattr(dtype, "pyarrow_dtype", None), []
    while isinstance(kind, pa.FixedSizeListType):
        shape.append(kind.list_size)
        kind = kind.value_type
    return tuple(shape) if shape and is_number(kind) else ()


def width_of(frame: pd.DataFrame) -> int:
    """How many numbers a row holds. For example, a scalar and a vector of 3 make 4."""
    return sum(math.prod(shape_of(dtype)) for dtype in frame.dtypes)


def to_column(numbers: Array, index: Any = None) -> pd.Series:
    """(rows, *shape) numbers as a column, which shares their memory where it can."""
    lists = pa.array(numbers.reshape(-1))
    for size in reversed(numbers.shape[1:]):
        lists = pa.FixedSizeListArray.from_arrays(lists, size)
    return pd.Series(pd.arrays.ArrowExtensionArray(lists), index)


def to_numbers(cells: pd.Series) -> Array:
    """(rows, *shape), in the column's own precision. It may be a read-only view."""
    lists, shape = to_arrow(cells), shape_of(cells.dtype)
    if isinstance(lists, pa.ChunkedArray):
        lists = lists.combine_chunks()
    for _ in shape:
        lists = lists.flatten()
    return np.asarray(lists.to_numpy(zero_copy_only=False)).reshape(len(cells), *shape)


def to_objects(cells: pd.Series) -> pd.Series:
    """A column of objects, with a NumPy array in each cell."""
    filled, arrays = cells.notna().to_numpy(), np.full(len(cells), None)
    numbers = to_numbers(cells if filled.all() else cells[filled])
    arrays[filled] = np.fromiter(numbers, object, len(numbers))
    return pd.Series(arrays, cells.index, dtype=object, name=cells.name)


def to_lists(cells: pd.Series) -> Any:
    """As Arrow's plain lists, which every reader of Parquet takes."""
    kind = _number_type(cells.dtype)
    for _ in shape_of(cells.dtype):
        kind = pa.list_(kind)
    return to_arrow(cells).cast(kind)


def to_json(cells: pd.Series) -> pd.Series:
    """JSON arrays, with each number in the shortest spelling that its precision allows."""
    numbers = to_numbers(cells).ravel()
    texts = pa.array(numbers.astype(np.float32) if numbers.dtype == np.float16 else numbers)
    texts = texts.cast(pa.string())
    for size in reversed(shape_of(cells.dtype)):
        lists = pa.FixedSizeListArray.from_arrays(texts, size).cast(pa.list_(pa.string()))
        joined = pa.compute.binary_join(lists, ",")
        texts = pa.compute.binary_join_element_wise("[", joined, "]", "")
    return pd.Series(texts.to_pylist(), cells.index, dtype=object)


def spread(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with a column for each of a vector's numbers. All are named by position."""
    parts = [
        pd.DataFrame(to_numbers(cells).reshape(len(cells), -1), frame.index, copy=False)
        if shape_of(cells.dtype)
        else cells
        for _, cells in frame.items()
    ]
    return pd.concat(parts, axis=1, ignore_index=True)


def from_arrow(lists: Any) -> pd.Series | None:
    """An Arrow column as vectors, with no Python object for a row. None if it holds no such."""
    rows, shape = len(lists), []
    while isinstance(lists.type, LISTS):
        sizes = pa.compute.min_max(pa.compute.list_value_length(lists)).as_py()
        if lists.null_count or not sizes["min"] or sizes["min"] != sizes["max"]:
            return None
        shape.append(sizes["min"])
        lists = pa.compute.list_flatten(lists)
    if not shape or not is_number(lists.type) or lists.null_count:
        return None
    chunks = lists.chunks if isinstance(lists, pa.ChunkedArray) else [lists]
    numbers = joined(map(np.asarray, chunks), len(lists)).reshape(rows, *shape)
    return to_column(numbers) if _are_finite(numbers) else None


def are_whole(cells: pd.Series) -> bool:
    """Whether a column of vectors is free of gaps and infinities. A non-feature may have them."""
    return from_arrow(to_arrow(cells)) is not None


def _are_finite(numbers: Array) -> bool:
    each = batches(len(numbers), math.prod(numbers.shape[1:]))
    return all(np.isfinite(numbers[rows]).all() for rows in each)


def seem_vectors(cells: pd.Series) -> bool:
    """Whether a column starts with lists of numbers, or with JSON text such as "[1, 2]"."""
    if shape_of(cells.dtype):
        return True
    if cells.dtype.kind not in "OU" or cells.dtype == "category":
        return False
    return any(numbers_in(cell) is not None for cell in cells.head(_PEEKED_ROWS))


def packed(cells: pd.Series, field: str, like: Any = None) -> pd.Series:
    """Lists, arrays, tensors or JSON arrays as a column of vectors, of the dtype `like` if given.

    Raises `InputError`, which names the first row that does not fit.
    """
    shape = shape_of(like)
    if isinstance(cells.dtype, pd.ArrowDtype) and not shape_of(cells.dtype):
        found = from_arrow(to_arrow(cells))  # Python's lists would lose the precision.
        cells = cells if found is None else found.set_axis(cells.index).rename(cells.name)
    if shape_of(cells.dtype) and not cells.hasnans:
        numbers = to_numbers(cells)
        if shape not in ((), numbers.shape[1:]) or not _are_finite(numbers):
            raise _refusal(cells, shape or numbers.shape[1:], field)
    else:
        arrays = [found for found in map(numbers_in, cells) if found is not None]
        shapes = Counter(array.shape for array in arrays)
        shape = shape or max(shapes, key=shapes.__getitem__, default=(1,))
        if shapes[shape] < len(cells):
            raise _refusal(cells, shape, field)
        numbers = np.stack(arrays) if arrays else np.empty((0, *shape))
        if not _are_finite(numbers):
            raise _refusal(cells, shape, field)
    return to_column(numbers if like is None else _like(numbers, like), cells.index)


def parsed(cell: Any) -> Any:
    """The list that a cell of text spells in JSON. Any other cell stays as it is."""
    if isinstance(cell, str) and _JSON_START.match(cell):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def from_tensor(value: Any) -> Any:
    """A PyTorch tensor as an array. Anything else stays as it is."""
    if not (hasattr(type(value), "detach") and hasattr(type(value), "cpu")):
        return value
    tensor = value.detach().cpu()
    return (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()


def _number_type(dtype: Any) -> Any:
    kind = dtype.pyarrow_dtype
    while isinstance(kind, pa.FixedSizeListType):
        kind = kind.value_type
    return kind


def numbers_in(cell: Any) -> Array | None:
    """A cell's numbers, if it holds a vector as a list, an array, a tensor or JSON."""
    numbers = _as_array(cell)
    return numbers if numbers.ndim and numbers.size and numbers.dtype.kind in "biuf" else None


def _as_array(cell: Any) -> Array:
    """A cell that is not a list of numbers gives a 0-d array, or a dtype that is not numeric."""
    cell = from_tensor(parsed(cell))
    if not isinstance(cell, list | tuple | np.ndarray):
        return np.array(None)
    try:
        if isinstance(cell, np.ndarray) and cell.dtype == object and cell.ndim == 1 and len(cell):
            return np.stack([_as_array(i) if np.ndim(i) else i for i in cell])  # Arrow nests so.
        return np.asarray(cell)
    except (ValueError, RecursionError):
        return np.array(None)


def _like(numbers: Array, dtype: Any) -> Array:
    """In a column's precision, unless that would lose a large value, or an integer's fraction."""
    with np.errstate(all="ignore"):
        narrow = numbers.astype(_number_type(dtype).to_pandas_dtype(), copy=False)
    kept = np.isfinite(narrow) if narrow.dtype.kind == "f" else narrow == numbers
    return narrow if kept.all() else numbers


def _refusal(cells: pd.Series, shape: tuple[int, ...], field: str) -> InputError:
    def fault(cell: Any) -> str | None:
        if (numbers := _as_array(cell)).ndim and numbers.dtype.kind in "biuf":
            return vector_fault(numbers, shape)
        return vector_fault(None if pd.isna(cell) is True else parsed(cell), shape)

    faults = ((row, found) for row, cell in enumerate(cells) if (found := fault(cell)))
    row, found = next(faults)
    return InputError(
        f"In the column {show(cells.name)} of {field}, row {row} (counted from 0) {found}. "
        f"Give every row a vector of {describe_shape(shape)}, all finite.",
        field,
    )
