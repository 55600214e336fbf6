"""What counts as an image: a raster format, known by its content, and of a size safe to decode."""

import base64
import io
import re
import warnings
from collections.abc import Mapping
from typing import Any

MOST_PIXELS = 2**26
#: By Pillow's name for each format, how its files start.
FORMATS = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "WEBP": rb"RIFF.{4}WEBP",
    "BMP": rb"BM.{4}\0{4}",
    "TIFF": rb"II\*\0|MM\0\*",
}
_START = re.compile(b"|".join(b"(?P<%s>%s)" % (n.encode(), p) for n, p in FORMATS.items()), re.S)
_DATA_URI = re.compile(r"data:image/[\w.+-]{1,20};base64,")
NOT_AN_IMAGE = "is not a PNG, JPEG, GIF, WebP, BMP or TIFF image"
ONLY_A_PATH = "has only a path, and no path is ever opened"


def format_of(content: bytes) -> str | None:
    found = _START.match(content)
    return None if found is None else found.lastgroup


def is_struct(value: Any) -> bool:
    """Whether it is the `{bytes, path}` in which Hugging Face's tables hold a file."""
    return isinstance(value, Mapping) and "bytes" in value and set(value) <= {"bytes", "path"}


def starts_as_image(value: Any) -> bool:
    """Whether bytes, base64 or a struct of either start as an image does. Nothing more is read."""
    value = value["bytes"] if is_struct(value) else value
    try:
        return format_of(content_of(_bare(value[:80])[:24])) is not None
    except (TypeError, ValueError, LookupError):
        return False


def content_of(value: Any) -> bytes:
    """The file in bytes, base64 or a struct of either. A `ValueError` says what else it is."""
    if isinstance(value, Mapping) and value.get("path") and not value.get("bytes"):
        raise ValueError(ONLY_A_PATH)
    value = value["bytes"] if is_struct(value) else value
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if not isinstance(value, str):
        raise ValueError(NOT_AN_IMAGE)
    try:
        return base64.b64decode("".join(_bare(value).split()), validate=True)
    except ValueError:
        raise ValueError("is not base64") from None


def opened(content: bytes) -> Any:
    """A Pillow image, of which only the header is decoded. A `ValueError` says why not."""
    import PIL.Image  # Few tables need it.

    if (name := format_of(content)) is None:
        raise ValueError(NOT_AN_IMAGE)
    too_large = ValueError(f"has more than {MOST_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = PIL.Image.open(io.BytesIO(content), formats=[name])
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError):
        raise ValueError(f"is a damaged {name} image") from None
    if image.width * image.height > MOST_PIXELS:
        raise too_large
    return image


def _bare(value: Any) -> Any:
    prefix = _DATA_URI.match(value) if isinstance(value, str) else None
    return value if prefix is None else value[prefix.end() :]
