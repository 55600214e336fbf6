"""One image, and the forms in which programs hold it."""

import base64
import hashlib
import io
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from modelblame.contract import rasters

#: How a cell holds an image. `image` is as an `Image`.
Form: TypeAlias = Literal["bytes", "struct", "pil", "base64", "image"]
#: A file's content, and the path that its struct names. The path is only carried along.
File: TypeAlias = tuple[bytes, str | None]

DIGEST_BYTES = 16
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


@dataclass(frozen=True, slots=True)
class Image:
    """A cell of an image column. Two are equal if their files are."""

    #: Of the file's content. It is known without reading the image.
    digest: bytes
    #: The file's length in bytes.
    size: int = field(compare=False)
    file: Callable[[], File] = field(compare=False, repr=False)

    @classmethod
    def of(cls, cell: Any) -> "Image":
        """From a cell in any form. A `ValueError` says what else it is."""
        if isinstance(cell, Image):
            return cell
        content = _encoded(cell) if is_pil(cell) else rasters.content_of(cell)
        path = cell.get("path") if isinstance(cell, Mapping) else None
        held = _Held(content, path if isinstance(path, str) else None)
        return cls(hashlib.sha256(content).digest()[:DIGEST_BYTES], len(content), held)

    def read(self) -> bytes:
        return self.file()[0]

    def in_form(self, form: Form) -> Any:
        if form == "image":
            return self
        content, path = self.file()
        if form == "struct":
            return {"bytes": content, "path": path}
        if form == "base64":
            return base64.b64encode(content).decode()
        return rasters.opened(content) if form == "pil" else content


@dataclass(frozen=True, slots=True)
class _Held:
    content: bytes
    path: str | None

    def __call__(self) -> File:
        return self.content, self.path


def is_pil(cell: Any) -> bool:
    return "PIL.Image" in sys.modules and isinstance(cell, sys.modules["PIL.Image"].Image)


def form_of(cell: Any) -> Form | None:
    """None unless the cell seems to be an image. A struct with only a path may be meant as one."""
    if isinstance(cell, Image):
        return "bytes"
    if is_pil(cell):
        return "pil"
    if rasters.is_struct(cell):
        meant = rasters.starts_as_image(cell) or (cell.get("path") and not cell["bytes"])
        return "struct" if meant else None
    if isinstance(cell, str):
        return "base64" if ":" not in cell[:5] and rasters.starts_as_image(cell) else None
    return "bytes" if isinstance(cell, bytes) and rasters.starts_as_image(cell) else None


def _encoded(picture: Any) -> bytes:
    """A Pillow image as a file that loses nothing."""
    if picture.width * picture.height > rasters.MOST_PIXELS:
        raise ValueError(f"has more than {rasters.MOST_PIXELS:,} pixels")
    file = io.BytesIO()
    try:
        if picture.mode in _PNG_MODES:
            picture.save(file, "PNG", compress_level=1, exif=picture.info.get("exif", b""))
        else:
            picture.save(file, "TIFF")
    except OSError as error:
        raise ValueError(f"cannot be saved ({error})") from None
    return file.getvalue()
