"""Plots as HTTP answers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from flask import Response
from pydantic import BaseModel

from modelblame.contract.options import ImageFormat

if TYPE_CHECKING:
    from modelblame.reporting.plots import Panel

_IMAGE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


IMAGE: dict[str, Any] = {"content": {kind: {} for kind in _IMAGE_TYPES.values()}}


class ImageQuery(BaseModel):
    format: ImageFormat = "svg"


def as_image(panels: "Sequence[Panel]", image_format: ImageFormat) -> Response:
    from modelblame.reporting.plots import render

    return Response(render(panels, image_format, 3), content_type=_IMAGE_TYPES[image_format])
