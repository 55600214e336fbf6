"""Rows as a result holds them: small, however large their vectors and images are."""

import math
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import pandas as pd

from modelblame.contract.rasters import starts_as_image
from modelblame.contract.signature import describe_shape
from modelblame.data.cells import vectors
from modelblame.data.cells.images import Image, images_in
from modelblame.data.cells.images.previews import preview
from modelblame.data.cells.large import assigned
from modelblame.data.cells.values import records

#: Of one column, in all the rows together.
_MOST_IMAGE_BYTES, _MOST_NUMBERS = 2**20, 100_000
_SHORT_VECTOR, _PREVIEW_SIDE = 4, 256


def excerpt(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """As `records`, but each cell of a column that is too large only says what was left out."""
    notes: dict[str, list[Any]] = {}
    for name, cells in frame.items():
        if (images := images_in(cells)) is not None:
            if images.places["size"].sum() > _MOST_IMAGE_BYTES:
                notes[str(name)] = [
                    one and {"omitted": "image", "size": one.size} for one in images
                ]
        elif (shape := vectors.shape_of(cells.dtype)) and (
            len(cells) * math.prod(shape) > _MOST_NUMBERS
        ):
            notes[str(name)] = [{"omitted": "vector", "shape": list(shape)}] * len(cells)
    return records(assigned(frame, notes))


def is_image(cell: Any) -> bool:
    """Whether a cell of a result or of a bug stands for an image."""
    return _omitted(cell) == "image" or starts_as_image(cell)


def in_brief(cell: Any) -> str | None:
    """A few words for an image or a long vector. None for any other cell."""
    if is_image(cell):
        return "an image"
    if _omitted(cell) == "vector" and (shape := vectors.numbers_in(cell.get("shape"))) is not None:
        return describe_shape(shape.ravel().tolist())
    if (numbers := vectors.numbers_in(cell)) is None or numbers.size <= _SHORT_VECTOR:
        return None
    first = ", ".join(f"{number:.3g}" for number in numbers.ravel()[:2])
    return f"{describe_shape(numbers.shape)}: {first}, \N{HORIZONTAL ELLIPSIS}"


def with_previews(frame: pd.DataFrame, whole: Collection[str] = ()) -> list[dict[str, Any]]:
    """As `records`, but an image that is only to be shown is made small, or left out if damaged."""

    def small(image: Image | None) -> bytes | None:
        with suppress(ValueError):
            return None if image is None else preview(image.read(), _PREVIEW_SIDE)
        return None

    shown = {
        str(name): pd.Series(map(small, images), frame.index, dtype=object)
        for name, cells in frame.items()
        if name not in whole and (images := images_in(cells)) is not None
    }
    return records(assigned(frame, shown))


def _omitted(cell: Any) -> Any:
    return cell.get("omitted") if isinstance(cell, dict) else None
