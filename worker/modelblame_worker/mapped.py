"""Save an object so that its arrays can be memory-mapped back, and loading costs almost nothing.

The file is one `.npy` array of bytes: the large buffers, each aligned, then a pickle of the rest
with their places, then that pickle's length.
"""

import pickle
import sys
import zlib
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

import modelblame

_ALIGNMENT = 64
_SMALLEST_MAPPED = 2**14
_PICKLED_LIBRARIES = (
    *("numpy", "scipy", "pandas", "pyarrow", "scikit-learn"),
    *("lightgbm", "xgboost", "xgboost-cpu", "catboost"),
)


def _format_number() -> int:
    """Changes with any code whose objects are in the pickle, so no one need remember to bump it."""
    number = zlib.crc32(str(sys.version_info[:2]).encode())
    for path in [*sorted(Path(modelblame.__file__).parent.rglob("*.py")), Path(__file__)]:
        number = zlib.crc32(path.read_bytes(), number)
    for name in _PICKLED_LIBRARIES:
        with suppress(PackageNotFoundError):
            number = zlib.crc32(f"{name} {version(name)}".encode(), number)
    return number


FORMAT = _format_number()


def dump(value: Any, path: Path) -> None:
    buffers: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if small := buffer.raw().nbytes < _SMALLEST_MAPPED:
            return small
        buffers.append(buffer.raw())
        return False

    body = cloudpickle.dumps(value, protocol=5, buffer_callback=stays_inside)
    places, end = [], 0
    for buffer in buffers:
        places.append((end, end + buffer.nbytes))
        end += buffer.nbytes + -buffer.nbytes % _ALIGNMENT
    tail = pickle.dumps((places, body))
    with path.open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (end + len(tail) + 8,)}
        np.lib.format.write_array_header_1_0(file, header)
        for buffer in buffers:
            file.write(buffer)
            file.write(bytes(-buffer.nbytes % _ALIGNMENT))
        file.write(tail + len(tail).to_bytes(8))


def load(path: Path) -> Any:
    # Copy-on-write: compiled code may demand writable arrays, and the file must never change.
    content = np.load(path, mmap_mode="c").view(np.ndarray).data
    places, body = pickle.loads(content[-8 - int.from_bytes(content[-8:]) : -8])
    return pickle.loads(body, buffers=[content[start:end] for start, end in places])
