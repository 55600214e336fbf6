"""Work on many rows a batch at a time, and keep what is large in mapped files.

The same code runs on every table. Inside a `workspace`, an array that outgrows a batch lies in a
nameless file, whose pages the system may drop. Outside one, it lies in memory.
"""

import io
import math
import mmap
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from modelblame.arrays import Array, Features, Matrix, blocks, count_rows, take
from modelblame.errors import LimitError

T = TypeVar("T")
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
    """The bytes of an array, a column, a table or a CSR matrix, less any objects pointed to."""
    if sparse.issparse(item):
        return sum(map(size_of, (item.data, item.indices, item.indptr)))
    if isinstance(item, pd.DataFrame):
        return int(item.memory_usage(index=False).sum())
    return int(getattr(item, "nbytes", 0))


def scratch_file() -> IO[bytes]:
    """It has no name, so it goes with its last user, however that ends."""
    return TemporaryFile(dir=_WORKSPACE.get().folder)


def allocate(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """Zeros."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if not _needs_file(size) or np.dtype(dtype).hasobject:
        return np.zeros(shape, dtype)
    with scratch_file() as file:
        file.truncate(size)
        if hasattr(os, "posix_fallocate"):  # A full disk is then an error, and not a signal later.
            os.posix_fallocate(file.fileno(), 0, size)
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype).reshape(shape)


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
        objects: list[Any] = []
        written = [_write(held.pop(0), file, objects) for _ in range(len(held))]
        written += map(partial(_write, file=file, objects=objects), items)
        file.write(bytes(1))  # An empty file cannot be mapped.
        file.flush()
        # Copy-on-write, since compiled code may demand writable arrays.
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return objects[number]

    return [
        Unpickler(io.BytesIO(body), buffers=[content[place] for place in places]).load()
        for body, places in written
    ]


def _write(item: Any, file: IO[bytes], objects: list[Any]) -> tuple[bytes, list[slice]]:
    """Append an item's buffers to the file. Gives a pickle of the rest, and their places.

    Whatever holds Python objects stays in memory, among the `objects`.
    """
    places = []

    def append(buffer: pickle.PickleBuffer) -> None:
        file.write(bytes(-file.tell() % _ALIGNMENT))
        places.append(slice(file.tell(), file.tell() + file.write(buffer.raw())))

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            plain = isinstance(part, np.ndarray) and part.dtype.hasobject
            column = isinstance(part, pd.api.extensions.ExtensionArray)
            if not (plain or (column and not type(part).__module__.startswith("pandas"))):
                return None
            objects.append(part)
            return len(objects) - 1

        def reducer_override(self, part: Any) -> Any:
            return reduce_in_place(part) or NotImplemented

    Pickler(body := io.BytesIO(), protocol=5, buffer_callback=append).dump(item)
    return body.getvalue(), places


def reduce_in_place(item: Any) -> tuple[Any, ...] | None:
    """How to pickle times and Arrow columns as plain buffers. Their own ways make a copy."""
    if type(item) is np.ndarray and item.dtype.kind in "Mm" and item.ndim:
        return np.ndarray.view, (item.view(np.int64), item.dtype)
    if isinstance(item, pd.arrays.ArrowExtensionArray):
        cells = pa.array(item)
        if isinstance(cells, pa.Array) and cells.get_total_buffer_size() <= 2 * cells.nbytes:
            return item.dtype.__from_arrow__, (cells,)  # type: ignore[attr-defined]
    return None
