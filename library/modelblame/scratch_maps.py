"""Mapped scratch files, whose content can move to another file without lying on disk twice."""

import ctypes
import mmap
import os
import sys
import weakref
from functools import cache
from typing import IO, Any

import numpy as np

#: The most that lies in both files at one time.
_STEP = 2**25
# Linux's MAP_FIXED, and its FALLOC_FL_PUNCH_HOLE with FALLOC_FL_KEEP_SIZE.
_IN_PLACE, _PUNCH_HOLE = 0x10, 0x03
_CAN_MOVE = sys.platform == "linux" and sys.maxsize > 2**32
#: By its mapping, each scratch file's address and descriptor.
_MAPS: "weakref.WeakKeyDictionary[mmap.mmap, tuple[int, int]]" = weakref.WeakKeyDictionary()


def map_scratch(file: IO[bytes], access: int) -> mmap.mmap:
    """Map the whole of a file that nothing else will read."""
    content = mmap.mmap(file.fileno(), 0, access=access)
    if _CAN_MOVE:
        _MAPS[content] = _address(content), (descriptor := os.dup(file.fileno()))
        weakref.finalize(content, os.close, descriptor)
    return content


def append(buffer: memoryview, file: IO[bytes]) -> int:
    """Write finished bytes to a file that is also open for reading, and give their place in it.

    Bytes of a scratch file are moved: step by step, their pages are mapped from `file` at the same
    address, and freed in the scratch file. Arrays over them stay valid, and keep their values. So
    `file` must never be changed afterwards, though it may be renamed or deleted.
    """
    address = _address(buffer)
    if (source := _source_of(address, buffer.nbytes)) is None:
        start = file.tell()
        file.write(buffer)
        return start
    # Only whole pages can be mapped, so the bytes must lie in the file's pages as in memory's.
    file.write(bytes((address - file.tell()) % mmap.PAGESIZE))
    start, first = file.tell(), -address % mmap.PAGESIZE
    file.write(buffer[:first])
    for low in range(first, buffer.nbytes, _STEP):
        written = file.write(buffer[low : low + _STEP])
        file.flush()
        if size := written - written % mmap.PAGESIZE:
            _map_in_place(address + low, size, file.fileno(), start + low)
            # A file system without holes refuses this, and frees the room with the whole file.
            _libc().fallocate(source[1], _PUNCH_HOLE, address + low - source[0], size)
    return start


def _address(buffer: Any) -> int:
    return int(np.frombuffer(buffer, np.uint8).ctypes.data)


def _source_of(address: int, size: int) -> tuple[int, int] | None:
    """The address and descriptor of the scratch file that holds these bytes, if one does."""
    for content, (first, descriptor) in list(_MAPS.items()):
        if first <= address and address + size <= first + len(content):
            return first, descriptor
    return None


def _map_in_place(address: int, size: int, descriptor: int, offset: int) -> None:
    """Copy-on-write, so that nothing done to an array can reach the file."""
    access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _IN_PLACE
    if _libc().mmap(address, size, access, flags, descriptor, offset) != address:
        raise OSError(code := ctypes.get_errno(), os.strerror(code))


@cache
def _libc() -> ctypes.CDLL:
    """Python's own `mmap` cannot choose its address, and `os` cannot punch holes."""
    libc, number, size = ctypes.CDLL(None, use_errno=True), ctypes.c_int, ctypes.c_int64
    libc.mmap.restype = ctypes.c_void_p
    libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, number, number, number, size
    libc.fallocate.argtypes = number, number, size, size
    return libc
