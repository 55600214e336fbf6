"""Convert cells: to JSON's values, to text, to Python objects, and between kinds of gap."""

import base64
import json
import math
from collections.abc import Iterable
from datetime import date, time
from decimal import Decimal
from itertools import pairwise
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from modelblame.arrays import Array, blocks
from modelblame.contract.rasters import starts_as_image
from modelblame.contract.signature import INFINITIES
from modelblame.data.cells import vectors
from modelblame.data.cells.arrow import computable, to_arrow, to_python
from modelblame.data.cells.images import Image, ImageDtype, image_names, images_in
from modelblame.data.cells.images.cell import Form, is_pil
from modelblame.errors import InputError

#: How a column of objects marks a missing value. An imputer may know only one of these.
Gap: TypeAlias = Literal["NaN", "None", "NA", "NaT"]
_GAP_VALUES: dict[Gap, Any] = {"NaN": np.nan, "None": None, "NA": pd.NA, "NaT": pd.NaT}
_SLICE_BYTES = 2**23


def plain(value: Any) -> Any:
    """A cell as a JSON value. A gap is None, an infinity is text, and an image is base64."""
    if isinstance(value, str | bool):
        return value
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value := vectors.from_tensor(value), np.ndarray):
        if value.dtype.kind in "biuf" and np.isfinite(value).all():
            return value.tolist()
        return [plain(item) for item in value] if value.ndim else plain(value[()])
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    is_file = isinstance(value, bytes) and starts_as_image(value)
    if is_file or isinstance(value, Image) or is_pil(value):
        try:
            return Image.of(value).in_form("base64")
        except ValueError as error:
            raise InputError(f"An image {error}.") from None
    if pd.isna(value):
        return None
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal) and value.same_quantum(Decimal(1)):
        return int(value)  # A warehouse's ids and codes often have more digits than a float.
    if isinstance(value, float | np.floating | Decimal):
        return INFINITIES.get(float(value), float(value))
    if isinstance(value, np.generic) and value.dtype.kind in "biu":
        return value.item()
    return value if isinstance(value, int) else str(value)


def lossless(value: Any) -> Any:
    """As `plain`, for exports: a decimal is text with all its digits, and bytes are base64."""
    if isinstance(value, Decimal) and value.is_finite():
        return f"{value:f}"
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return [lossless(item) for item in value]
    if isinstance(value, dict):
        return {str(key): lossless(item) for key, item in value.items()}
    return plain(value)


def as_text(value: Any) -> str:
    """A filled cell as `lossless` spells it, with a list or a dict in JSON."""
    value = lossless(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def as_texts(cells: pd.Series) -> pd.Series:
    """A column as text, for ids and searches. Bytes that are not UTF-8 are in base64."""
    cells = workable(cells)
    if cells.dtype == object and types.infer_dtype(cells) != "string":
        cells = as_objects(map(_decoded, cells), cells).mask(cells.isna())
    return cells.astype("string[pyarrow]")


def cells_of(cells: pd.Series) -> list[Any]:
    """A column's values as Python objects. Unlike `to_numpy`, this rounds none of them."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        return to_python(to_arrow(cells))
    if isinstance(cells.dtype, pd.CategoricalDtype):
        known = [*cells_of(cells.cat.categories.to_series()), None]  # A gap's code is -1.
        return [known[code] for code in cells.cat.codes.tolist()]
    return list(cells.array)


def as_objects(values: Iterable[Any], like: pd.Series) -> pd.Series:
    """A column of objects with the index and name of `like`. No type is inferred."""
    return pd.Series(np.fromiter(values, object, len(like)), like.index, object, like.name)


def gap_of(cells: pd.Series) -> Gap:
    """The kind of a column's first gap."""
    first = next(iter(cells[cells.isna()]), np.nan)
    return next((gap for gap, value in _GAP_VALUES.items() if first is value), "NaN")


def with_gaps(cells: pd.Series, gap: Gap) -> pd.Series:
    """A column of objects, with one kind of gap."""
    return pd.Series(objects_of(cells, gap), cells.index, dtype=object)


def objects_of(cells: pd.Series, gap: Gap) -> Array:
    """The same as an array."""
    values = np.array((cells if cells.dtype == object else cells.astype(object)).array)
    values[pd.isna(cells.array)] = _GAP_VALUES[gap]
    return values


def workable(cells: pd.Series) -> pd.Series:
    """The same values in a type that pandas can count, sort and compare.

    For example, it has no index of float16, and cannot group a sparse column or Arrow's structs.
    """
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    elif isinstance(cells.dtype, pd.ArrowDtype) and not is_compound(cells.dtype):
        cells = computable(cells)
    return cells.astype(np.float32) if cells.dtype == np.float16 else cells


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    names, frame = [str(name) for name in frame.columns], unpacked(frame).copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype | pd.CategoricalDtype | pd.SparseDtype):
            frame.isetitem(place, np.fromiter(cells_of(frame.iloc[:, place]), object, len(frame)))
    rows = frame.to_numpy(dtype=object).tolist()
    return [dict(zip(names, map(plain, row), strict=True)) for row in rows]


def unpacked(frame: pd.DataFrame, form: Form | None = "image") -> pd.DataFrame:
    """The table with an array in each cell of vectors, and with its images in this form.

    None stands for the form that they came in. An image is still read only when its cell is.
    """
    places = [place for place, dtype in enumerate(frame.dtypes) if is_compound(dtype)]
    frame = frame.copy(deep=False) if places else frame
    for place in places:
        if (images := images_in(cells := frame.iloc[:, place])) is None:
            frame.isetitem(place, vectors.to_objects(cells).to_numpy())
        else:
            frame.isetitem(place, images.in_form(form or images.dtype.origin))
    return frame


def as_given(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with its vectors and images as plain objects, in the form that the user gave."""
    compound = [name for name, dtype in frame.dtypes.items() if is_compound(dtype)]
    return unpacked(frame, None).astype(dict.fromkeys(compound, object)) if compound else frame


def slices(frame: pd.DataFrame) -> list[slice]:
    """Runs of rows that are small enough to hold whole, with their images. There is always one."""
    size = 8 * max(vectors.width_of(frame), 1)
    if not image_names(frame):
        return blocks(len(frame), -(-_SLICE_BYTES // size)) or [slice(0, 0)]
    sizes = np.full(len(frame), size)
    for _, cells in frame.items():
        if (images := images_in(cells)) is not None:
            sizes += images.places["size"]
    starts = np.flatnonzero(np.diff(np.cumsum(sizes) // _SLICE_BYTES)) + 1
    return [slice(start, end) for start, end in pairwise([0, *starts.tolist(), len(frame)])]


def is_compound(dtype: Any) -> bool:
    """Whether a column holds vectors or images."""
    return isinstance(dtype, ImageDtype) or bool(vectors.shape_of(dtype))


def _decoded(cell: Any) -> str:
    try:
        return cell.decode() if isinstance(cell, bytes) else str(cell)
    except UnicodeDecodeError:
        return as_text(cell)
