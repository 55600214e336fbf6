"""Save an object so that its arrays can be memory-mapped back, and loading costs almost nothing.

The file is one `.npy` array of bytes: the large buffers, each aligned, then a pickle of the rest
with their places, then that pickle's length.
"""

import io
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame import scratch_maps
from modelblame.adapters.pytorch.files import reduce_tensor
from modelblame.data.cells.objects import tagged, untagged

_ALIGNMENT = 64
# NumPy pads the header of a flat array to this, whatever its length.
_HEADER_BYTES = 128
_SMALLEST_MAPPED = 2**14


class DamagedError(Exception):
    """The file is cut short, or is not one that `dump` wrote."""


def dump(value: Any, path: Path, shared: Sequence[object] = ()) -> None:
    """The objects in `shared` are only referred to. `load` must be given their equals.

    Arrays that lie in scratch files move to the new file, which must then stay as it is.
    """
    numbers = {id(item): number for number, item in enumerate(shared)}
    buffers: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if small := buffer.raw().nbytes < _SMALLEST_MAPPED:
            return small
        buffers.append(buffer.raw())
        return False

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, item: object) -> int | None:
            return numbers.get(id(item))

        def reducer_override(self, item: object) -> Any:
            return reduce_tensor(item) or _reduce_in_place(item) or super().reducer_override(item)

    Pickler(body := io.BytesIO(), protocol=5, buffer_callback=stays_inside).dump(value)
    with path.open("w+b") as file:
        file.seek(_HEADER_BYTES)
        places = []
        for buffer in buffers:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            start = scratch_maps.append(buffer, file) - _HEADER_BYTES
            places.append((start, start + buffer.nbytes))
        tail = pickle.dumps((places, body.getvalue()))
        file.write(tail + len(tail).to_bytes(8))
        header = {"descr": "|u1", "fortran_order": False, "shape": (file.tell() - _HEADER_BYTES,)}
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header)
        assert file.tell() == _HEADER_BYTES


def _reduce_in_place(item: Any) -> tuple[Any, ...] | None:
    """Pickle times, Arrow's columns and one repeated number without the copy that is usual."""
    if type(item) is np.ndarray and item.strides == (0,) and len(item) > 1:
        return np.broadcast_to, (item[:1].copy(), item.shape)
    if type(item) is np.ndarray and item.dtype.kind in "Mm" and item.ndim:
        return np.ndarray.view, (item.view(np.int64), item.dtype)
    if isinstance(item, pa.MonthDayNano):  # Its own way names a class that cannot be imported.
        return untagged, (tagged(item),)
    if isinstance(item, pd.arrays.ArrowExtensionArray):
        cells = pa.array(item)
        if isinstance(cells, pa.Array) and cells.get_total_buffer_size() <= 2 * cells.nbytes:
            return _column_of, (item.dtype, cells)
    return None


def _column_of(dtype: Any, cells: pa.Array) -> Any:
    """A bound method would be pickled through cloudpickle, which marks the model as foreign."""
    return dtype.__from_arrow__(cells)


def load(path: Path, shared: Sequence[object] = (), modules: set[str] | None = None) -> Any:
    """`modules` gains the name of each module that the file refers to."""
    # Copy-on-write: compiled code may demand writable arrays, and the file must never change.
    try:
        content = np.load(path, mmap_mode="c").view(np.ndarray).data
        places, body = pickle.loads(content[-8 - int.from_bytes(content[-8:]) : -8])
    except (ValueError, TypeError, EOFError, pickle.UnpicklingError) as error:
        raise DamagedError from error

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> object:
            return shared[number]

        def find_class(self, module: str, name: str) -> Any:
            if modules is not None:
                modules.add(module)
            return super().find_class(module, name)

    return Unpickler(io.BytesIO(body), buffers=[content[a:b] for a, b in places]).load()
