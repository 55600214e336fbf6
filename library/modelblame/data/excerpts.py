"""Rows as a result holds them: small, however large their vectors and images are."""

import math
from typing import Any

import pandas as pd

from modelblame.data import vectors
from modelblame.data.images import images_in
from modelblame.data.images.columns import assigned
from modelblame.data.values import records

#: Of one column, in all the rows together.
_MOST_IMAGE_BYTES, _MOST_NUMBERS = 2**20, 100_000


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
