"""Work on many rows a batch at a time, and keep what is large in mapped files.

The same code runs on every table. Inside a `workspace`, an array that outgrows a batch lies in a
nameless file, whose pages the system may drop. Outside one, it lies in memory.
"""

import math
import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from modelblame.arrays import Array, Features, Matrix, blocks, count_rows, take
from modelblame.errors import LimitError
from modelblame.scratch import removed_if_killed
from modelblame.scratch_maps import map_scratch

T = TypeVar("T")
#: Makes an item again, from the content of the file that it was written to.
_Reader: TypeAlias = Callable[[memoryview], Any]
_ALIGNMENT = 64


@dataclass(frozen=True)
class _Workspace:
    folder: Path | None = None
    memory: float = math.inf
    batch_cells: int = 2**23


_WORKSPACE = ContextVar("workspace", default=_Workspace())  # noqa: B039 - it is frozen


@contextmanager
def workspace(
    folder: Path, memory: float = math.inf, batch_cells: int = _Workspace.batch_cells
) -> Iterator[None]:
    """Keep large arrays in `folder`, and refuse work that needs more than `memory` bytes."""
    token = _WORKSPACE.set(_Workspace(folder, memory, batch_cells))
    try:
        yield
    finally:
        _WORKSPACE.reset(token)


def fits_in_memory(size: float) -> bool:
    return size <= _WORKSPACE.get().memory


def require_memory(size: float, subject: str, field: str = "training_data") -> None:
    """Call before work that cannot be done in pieces, with the bytes that it will hold."""
    if not fits_in_memory(size):
        raise LimitError(
            f"{subject} cannot be handled in pieces, and would need about {size:,.0f} bytes of "
            f"memory for {field}. That is past the limit of {_WORKSPACE.get().memory:,.0f} "
            "(MODELBLAME_JOB_MEMORY_BYTES).",
            field,
        )


def batch_bytes() -> int:
    """More than this is too large to keep in memory."""
    return 4 * _WORKSPACE.get().batch_cells


def batches(rows: int, width: float = 1) -> list[slice]:
    """Ranges of rows that have `width` numbers each. There is always one.

    Narrow rows count as wider, so that their batch stays in the processor's cache.
    """
    return blocks(rows, int(_WORKSPACE.get().batch_cells / max(width, 128))) or [slice(0, 0)]


def width_of(features: Features) -> float:
    """How many numbers a row holds, on average."""
    return float(features.size / max(count_rows(features), 1)) if hasattr(features, "size") else 1


def size_of(item: Any) -> int:
    """The bytes of an array, a column, a table, a CSR matrix or a tuple of these."""
    if sparse.issparse(item):
        return size_of((item.data, item.indices, item.indptr))
    if isinstance(item, tuple):
        return sum(map(size_of, item))
    if isinstance(item, pd.DataFrame):
        return sum(size_of(cells.array) for _, cells in item.items())
    if isinstance(item, pd.Series | pd.CategoricalIndex):
        return size_of(item.array)
    if isinstance(item, pd.Categorical):  # Its own `nbytes` warns of zoned times and periods.
        return int(item.codes.nbytes + item.categories.array.nbytes)
    return int(getattr(item, "nbytes", 0))


def scratch_file() -> IO[bytes]:
    """It has no name, so it goes with its last user, however that ends."""
    return TemporaryFile(dir=_WORKSPACE.get().folder)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For files that need names. It too goes, however this process ends."""
    folder = TemporaryDirectory(prefix="modelblame-scratch-", dir=_WORKSPACE.get().folder)
    with removed_if_killed(Path(folder.name)), folder:
        yield Path(folder.name)


def allocate(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """Zeros."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if not _needs_file(size) or np.dtype(dtype).hasobject:
        return np.zeros(shape, dtype)
    with scratch_file() as file:
        file.truncate(size)
        if hasattr(os, "posix_fallocate"):  # A full disk is then an error, and not a signal later.
            os.posix_fallocate(file.fileno(), 0, size)
        return np.frombuffer(map_scratch(file, mmap.ACCESS_WRITE), dtype).reshape(shape)


def _needs_file(size: int) -> bool:
    return _WORKSPACE.get().folder is not None and size > batch_bytes()


def by_rows(function: Callable[[slice], Matrix], rows: int, width: float = 1) -> Matrix:
    """The array or CSR matrix of which `function` gives any range of rows."""
    each = batches(rows, width)
    return function(each[0]) if len(each) == 1 else joined(map(function, each), rows)


def map_rows(function: Callable[[Features], Matrix], features: Features) -> Matrix:
    """`function(features)`, where that treats each row by itself and does not widen it much."""
    return by_rows(
        lambda own: function(take(features, own)), count_rows(features), width_of(features)
    )


def joined(pieces: Iterable[Matrix], rows: int) -> Matrix:
    """Arrays or CSR matrices, one below the other. They have so many `rows` together."""
    pieces = iter(pieces)
    first, end = next(pieces), 0
    if sparse.issparse(first):
        return _joined_sparse(spilled(map(sparse.csr_matrix, chain([first], pieces))), rows)
    whole = allocate((rows, *first.shape[1:]), first.dtype)
    for piece in chain([first], pieces):
        if (wider := np.result_type(whole, piece)) != whole.dtype:
            whole, earlier = allocate(whole.shape, wider), whole[:end]
            whole[:end] = earlier
        whole[end : (end := end + len(piece))] = piece
    return whole


def _joined_sparse(pieces: list[Matrix], rows: int) -> Matrix:
    cells, columns = sum(piece.nnz for piece in pieces), pieces[0].shape[1]
    kind = np.int32 if max(cells, rows, columns) < 2**31 else np.int64
    offsets = np.cumsum([0, *(piece.nnz for piece in pieces)], dtype=kind)
    ends = (p.indptr[1:].astype(kind) + at for p, at in zip(pieces, offsets, strict=False))
    arrays = (
        joined((piece.data[: piece.nnz] for piece in pieces), cells),
        joined((piece.indices[: piece.nnz].astype(kind) for piece in pieces), cells),
        joined(chain([offsets[:1]], ends), rows + 1),
    )
    return sparse.csr_matrix(arrays, (rows, columns))


def mapped(item: T) -> T:
    """A finished array or column, moved to a file if it is large."""
    return spilled([item])[0]


def compact(values: Array) -> Array:
    """As `mapped`, for (n,) numbers. If all are equal, a read-only view of one stands for them."""
    if len(values) and values.min() == values.max():
        return np.broadcast_to(values[0], values.shape)
    return mapped(values)


def spilled(items: Iterable[T]) -> list[T]:
    """The items. Once they outgrow a batch, each moves to one shared file as soon as it is made."""
    items, held, size = iter(items), [], 0
    for item in items:
        held.append(item)
        if _needs_file(size := size + size_of(item)):
            break
    else:
        return held
    del item
    with scratch_file() as file:
        readers = [_write(held.pop(0), file) for _ in range(len(held))]
        readers += map(partial(_write, file=file), items)
        file.write(bytes(1))  # An empty file cannot be mapped.
        file.flush()
        # Copy-on-write, since compiled code may demand writable arrays.
        content = memoryview(map_scratch(file, mmap.ACCESS_COPY))
    return [read(content) for read in readers]


def _write(item: Any, file: IO[bytes]) -> _Reader:
    """Append an item's numbers to the file. Python's own objects stay in memory."""
    file.write(bytes(-file.tell() % _ALIGNMENT))
    start = file.tell()
    if isinstance(item, np.ndarray) and not item.dtype.hasobject:
        file.write(item.ravel().view(np.uint8).data)
        shape, dtype = item.shape, item.dtype
        return lambda content: np.ndarray(shape, dtype, content, start)
    if isinstance(item, pa.Table):
        with pa.ipc.new_stream(file, item.schema) as writer:
            writer.write_table(item)
        return lambda content: pa.ipc.open_stream(pa.py_buffer(content[start:])).read_all()
    if (split := _taken_apart(item)) is None:
        return lambda content: item
    build, readers = split[0], [_write(part, file) for part in split[1]]
    return lambda content: build(*(read(content) for read in readers))


def _taken_apart(item: Any) -> tuple[Callable[..., Any], Iterable[Any]] | None:
    """What builds the item again without a copy, and the parts that it takes."""
    dtype: Any = getattr(item, "dtype", None)
    if isinstance(item, tuple):
        return (lambda *parts: parts), item
    if sparse.issparse(item):
        arrays = item.data, item.indices, item.indptr
        return sparse.csr_matrix, [arrays, item.shape]
    if isinstance(item, pd.DataFrame):
        return frame_from, [tuple(cells for _, cells in item.items()), item.index]
    if isinstance(item, pd.Series):
        cells = item.to_numpy() if isinstance(dtype, np.dtype) else item.array
        return partial(pd.Series, dtype=dtype, name=item.name, copy=False), [cells, item.index]
    if isinstance(item, pd.Categorical):
        return partial(pd.Categorical.from_codes, dtype=dtype), [item.codes]
    if isinstance(item, pd.arrays.ArrowExtensionArray):
        return (lambda table: dtype.__from_arrow__(table[0])), [pa.table([pa.array(item)], [""])]
    if isinstance(item, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        return type(item), [item.to_numpy(dtype.numpy_dtype, na_value=False), item.isna()]
    if isinstance(item, pd.arrays.DatetimeArray):
        return partial(pd.DatetimeIndex, dtype=dtype, copy=False), [item.asi8]
    return None


def frame_from(columns: Sequence[pd.Series], index: pd.Index) -> pd.DataFrame:
    """A table that shares these columns' memory. Their names may repeat."""
    frame = pd.DataFrame(dict(enumerate(columns)), index, copy=False)
    frame.columns = pd.Index([cells.name for cells in columns])
    return frame
