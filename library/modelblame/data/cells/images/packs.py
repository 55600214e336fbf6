"""Where a column's images are: in memory, or one after another in a file called a pack."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np

from modelblame.arrays import Array
from modelblame.data.cells.images.cell import DIGEST_BYTES, File, Image

#: What a table stores for an image. `source` indexes its column's sources, and is -1 for a gap.
#: In a pack, an image's original path follows its content. Without a path, `path_size` is -1.
PLACE = np.dtype(
    [
        ("digest", "<u8", DIGEST_BYTES // 8),
        ("start", "<i8"),
        ("size", "<i8"),
        ("path_size", "<i4"),
        ("source", "<i4"),
    ]
)


class Store(Protocol):
    """Files by name. Nothing else says where a pack is, so a table can move between machines."""

    def path(self, name: str) -> Path: ...

    def writing(self, name: str) -> AbstractContextManager[Path]: ...


@dataclass(frozen=True)
class Folder:
    """A `Store` in a local folder, for temporary packs."""

    root: Path

    def path(self, name: str) -> Path:
        return self.root / name

    def writing(self, name: str) -> AbstractContextManager[Path]:
        return nullcontext(self.path(name))


@dataclass(frozen=True, eq=False)
class Memory:
    images: list[Image]

    def image(self, place: Any) -> Image:
        return self.images[int(place["start"])]

    def add(self, image: Image) -> tuple[int, int]:
        """Returns the `start` and `path_size` of its place."""
        self.images.append(image)
        return len(self.images) - 1, -1


@dataclass(frozen=True)
class Pack:
    store: Store
    name: str

    def image(self, place: Any) -> Image:
        start, size, path_size = (int(place[key]) for key in ("start", "size", "path_size"))
        return Image(place["digest"].tobytes(), size, partial(self._read, start, size, path_size))

    def _read(self, start: int, size: int, path_size: int) -> File:
        with self.store.path(self.name).open("rb") as file:
            file.seek(start)
            return file.read(size), None if path_size < 0 else file.read(path_size).decode()


class PackWriter(ExitStack):
    """Its images can be read once its block has ended. No images make no file."""

    def __init__(self, store: Store, name: str) -> None:
        super().__init__()
        self.pack = Pack(store, name)
        self._file: IO[bytes] | None = None

    def add(self, image: Image) -> tuple[int, int]:
        """Returns the `start` and `path_size` of its place."""
        if self._file is None:
            path = self.enter_context(self.pack.store.writing(self.pack.name))
            self._file = self.enter_context(path.open("wb"))
        (content, name), start = image.file(), self._file.tell()
        self._file.write(content)
        return start, -1 if name is None else self._file.write(name.encode())


def gaps(rows: int) -> Array:
    places = np.zeros(rows, PLACE)
    places["source"] = -1
    return places


def put(images: Sequence[Image | None], into: Memory | PackWriter) -> Array:
    """(rows,): the places that these images are given."""
    places = gaps(len(images))
    for row, image in enumerate(images):
        if image is not None:
            start, path_size = into.add(image)
            places[row] = np.frombuffer(image.digest, "<u8"), start, image.size, path_size, 0
    return places
