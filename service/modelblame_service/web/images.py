"""Plots, and the images in tables and bugs, as HTTP answers."""

from collections.abc import Sequence
from typing import Any

from flask import Response
from pydantic import BaseModel

from modelblame.contract.options import ImageFormat
from modelblame.contract.rasters import FORMATS
from modelblame.data.cells.images.previews import media_type, preview
from modelblame.reporting.plots import Panel, render
from modelblame_service.problems import NotFound

_IMAGE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


IMAGE: dict[str, Any] = {"content": {kind: {} for kind in _IMAGE_TYPES.values()}}
RASTER: dict[str, Any] = {"content": {f"image/{name.lower()}": {} for name in FORMATS}}


class ImageQuery(BaseModel):
    format: ImageFormat = "svg"


def as_image(panels: Sequence[Panel], image_format: ImageFormat, dark: bool = False) -> Response:
    return Response(render(panels, image_format, 3, dark), content_type=_IMAGE_TYPES[image_format])


def as_raster(content: bytes, small: bool = False) -> Response:
    """Its content alone decides its type, and what is no raster image is never served."""
    try:
        content = preview(content) if small else content
        return Response(content, content_type=media_type(content))
    except ValueError as error:
        raise NotFound(f"That cell {error}.") from None
