"""An image as a person is shown it: small, and in a format that any browser draws."""

import base64
import io
from typing import Any

import numpy as np

from modelblame.contract import rasters

_DRAWN = ("PNG", "JPEG", "GIF", "WEBP")
_MOST_BYTES = 2**17


def media_type(content: bytes) -> str:
    """Of a raster image that is safe to decode. A `ValueError` says what else it is."""
    rasters.opened(content)
    return f"image/{str(rasters.format_of(content)).lower()}"


def preview(content: bytes, side: int = 768) -> bytes:
    """At most `side` pixels each way. A `ValueError` says why there is none."""
    from PIL import ImageOps  # Few tables need it.

    picture = rasters.opened(content)
    if picture.format in _DRAWN and max(picture.size) <= side and len(content) <= _MOST_BYTES:
        return content
    try:
        picture.draft("RGB", (side, side))
        picture = _in_eight_bits(picture)
        picture.thumbnail((side, side))
        picture, file = ImageOps.exif_transpose(picture), io.BytesIO()
        if picture.has_transparency_data:
            picture.convert("RGBA").save(file, "PNG")
        else:
            picture.convert("RGB").save(file, "JPEG", quality=88)
    except (OSError, SyntaxError, ValueError):
        raise ValueError("is damaged") from None
    return file.getvalue()


def data_uri(content: bytes, side: int = 768) -> str:
    small = preview(content, side)
    return f"data:{media_type(small)};base64,{base64.b64encode(small).decode()}"


def _in_eight_bits(picture: Any) -> Any:
    """Pillow would clip deeper values, and show a scan as white."""
    if picture.mode[0] not in "IF":
        return picture
    from PIL import Image

    values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
    return Image.fromarray(((values - values.min()) * 255 / (np.ptp(values) or 1)).astype(np.uint8))
