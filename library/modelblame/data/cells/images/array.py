"""A pandas array of images, which reads none until a cell is used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray, ExtensionDtype
from pandas.api.indexers import check_array_indexer

from modelblame.arrays import Array, Mask
from modelblame.data.cells.images.cell import Form, Image
from modelblame.data.cells.images.packs import Memory, Pack, gaps, put


@dataclass(frozen=True)
class ImageDtype(ExtensionDtype):  # type: ignore[misc]
    #: The form that the images came in, and leave in.
    origin: Form = "bytes"
    #: The form that a cell has.
    form: Form = "image"

    name = "image"
    type = object
    na_value = None

    @classmethod
    def construct_array_type(cls) -> "Any":
        return ImageArray

    def _get_common_dtype(self, dtypes: list[Any]) -> Any:
        return self if all(isinstance(dtype, ImageDtype) for dtype in dtypes) else None


class ImageArray(ExtensionArray):  # type: ignore[misc]
    def __init__(self, places: Array, sources: Sequence[Memory | Pack], dtype: ImageDtype) -> None:
        self.places, self.sources, self._dtype = places, tuple(sources), dtype

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> "ImageArray":
        memory = Memory([])
        places = put([None if is_gap(cell) else Image.of(cell) for cell in scalars], memory)
        return cls(places, [memory], dtype or ImageDtype())

    @classmethod
    def _concat_same_type(cls, to_concat: Any) -> "ImageArray":
        parts, sources = [], list[Memory | Pack]()
        for array in to_concat:
            parts.append(places := array.places.copy())
            places["source"][~array.isna()] += len(sources)
            sources += array.sources
        return cls(np.concatenate(parts), sources, to_concat[0].dtype)

    @property
    def dtype(self) -> ImageDtype:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return self.places.nbytes

    @property
    def hashes(self) -> Array:
        """(rows,) 64-bit integers, equal for equal files."""
        return self.places["digest"][:, 0]

    def in_form(self, form: Form) -> "ImageArray":
        return ImageArray(self.places, self.sources, replace(self.dtype, form=form))

    def to_arrow(self) -> Any:
        """The images' files, in the form that they came in. Pillow's images become bytes."""
        if (origin := self.dtype.origin) == "struct":
            kind = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
        else:
            origin, kind = ("base64", pa.string()) if origin == "base64" else ("bytes", pa.binary())
        return pa.array(list(self.in_form(origin)), kind)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, item: Any) -> Any:
        if not pd.api.types.is_integer(item):
            return self._with(self.places[check_array_indexer(self, item)])
        if (place := self.places[item])["source"] < 0:
            return None
        return self.sources[place["source"]].image(place).in_form(self.dtype.form)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.fromiter(self, object, len(self)).astype(dtype or object, copy=False)

    def __eq__(self, other: Any) -> Any:
        return np.asarray(self) == (np.asarray(other) if np.ndim(other) else other)

    def isna(self) -> Mask:
        return np.asarray(self.places["source"] < 0)

    def take(self, indexer: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Any:
        rows = np.asarray(indexer, np.intp)
        places, real = gaps(len(rows)), (rows >= 0) | (not allow_fill)
        places[real] = self.places[rows[real]]
        return self._with(places)

    def copy(self) -> "ImageArray":
        return self._with(self.places.copy())

    def map(self, mapper: Any, na_action: Any = None) -> Any:
        """One image at a time, where pandas would read them all first."""

        def of_row(row: int) -> Any:
            return None if (cell := self[row]) is None and na_action else mapper(cell)

        return pd.Series(np.arange(len(self))).map(of_row).to_numpy()

    def factorize(self, use_na_sentinel: bool = True) -> Any:
        raise TypeError("Images are not values to group rows by.")

    def _with(self, places: Array) -> "ImageArray":
        return ImageArray(places, self.sources, self.dtype)


def images_in(cells: pd.Series) -> ImageArray | None:
    """A column's images, if it is a column of images."""
    return cells.array if isinstance(cells.array, ImageArray) else None


def image_names(frame: pd.DataFrame) -> list[Any]:
    """The names of a table's columns of images."""
    return [name for name, dtype in frame.dtypes.items() if isinstance(dtype, ImageDtype)]


def is_gap(cell: Any) -> bool:
    if isinstance(cell, dict):
        return not any(cell.values())
    return not cell if isinstance(cell, str | bytes) else pd.isna(cell) is True
