"""A table's schema: each feature's type, categories and kind of gap, and the model's layout.

Whatever a row came in, `Schema.conform` gives it the training table's types and gaps, and
`Schema.present` hands it over as the model's `predict` takes it.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from modelblame.arrays import Features, spaced
from modelblame.contract.signature import Feature, FeatureType
from modelblame.contract.spelling import match_columns
from modelblame.data.cells import vectors
from modelblame.data.cells.arrow import from_python
from modelblame.data.cells.images import ImageDtype, image_names
from modelblame.data.cells.images.cell import Form
from modelblame.data.cells.images.columns import as_images
from modelblame.data.cells.revival import revived
from modelblame.data.cells.values import (
    Gap,
    as_given,
    as_objects,
    gap_of,
    is_compound,
    objects_of,
    plain,
    unpacked,
    with_gaps,
    workable,
)
from modelblame.data.files.readers.cells import Hint
from modelblame.data.files.readers.text import GAPS
from modelblame.errors import InputError, cause, listing, show

_MOST_LISTED_CATEGORIES = 1000
_INFERRED: dict[str, FeatureType] = {
    "string": "text",
    "boolean": "boolean",
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "datetime"),
}


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    own = all(name.isdecimal() for name in frame.columns)
    return frame.rename(columns=int) if own else frame.set_axis(range(frame.shape[1]), axis=1)


def _arrow(frame: pd.DataFrame) -> Features:
    if images := image_names(frame):  # Only pandas can put off reading an image.
        frame = frame.astype(dict.fromkeys(images, object))
    return nw.from_native(frame.reset_index(drop=True)).to_arrow()


def _polars(frame: pd.DataFrame) -> Features:
    table = _arrow(frame)
    if any(map(pa.types.is_decimal256, table.schema.types)):
        raise TypeError("polars has no decimals of over 38 digits")  # It would panic instead.
    return nw.from_native(table).to_polars()


def _polars_with_nan(frame: pd.DataFrame) -> Features:
    floats = nw.selectors.by_dtype(nw.Float32, nw.Float64)
    return nw.from_native(_polars(frame)).with_columns(floats.fill_null(np.nan)).to_native()


def _stacked(frame: pd.DataFrame) -> Features:
    """One column of vectors keeps their shape. Several columns stand side by side."""
    return vectors.to_numbers(frame.iloc[:, 0]) if frame.shape[1] == 1 else _flat(frame)


def _flat(frame: pd.DataFrame) -> Features:
    parts = [
        vectors.to_numbers(cells) if vectors.shape_of(cells.dtype) else cells.to_numpy()
        for _, cells in frame.items()
    ]
    return np.hstack([part.reshape(len(frame), math.prod(part.shape[1:])) for part in parts])


#: These give a model the numbers of a table that has vectors. The others give it the cells.
_STACKING: dict[str, Callable[[pd.DataFrame], Features]] = {
    "stacked": _stacked,
    "flat": _flat,
    "polars with arrays": _polars,
}
_LAYOUTS: dict[str, Callable[[pd.DataFrame], Features]] = {
    "frame": lambda frame: frame,
    "text": lambda frame: frame.iloc[:, 0],
    "array": lambda frame: frame.to_numpy(),
    "numbered": _numbered,
    "records": lambda frame: frame.to_dict("records"),
    "polars": _polars,
    "polars with NaN": _polars_with_nan,
    "arrow": _arrow,
}


@dataclass(frozen=True)
class Column:
    """One feature, as the training table holds it."""

    feature: Feature
    dtype: Any
    gap: Gap
    #: What pandas calls the values, such as `date` or `decimal`.
    holds: str
    #: The values that JSON can only spell, such as intervals, by their spelling. The first is the
    #: example from which a value that the table lacks is made.
    objects: dict[str, Any]

    @classmethod
    def of(cls, name: str, cells: pd.Series, hint: Hint, required: bool) -> "Column":
        if (shape := vectors.shape_of(cells.dtype)) or isinstance(cells.dtype, ImageDtype):
            feature = Feature(
                name, "vector" if shape else "image", required, shape=[*shape] or None
            )
            return cls(feature, cells.dtype, "None", feature.type, {})
        dtype, cells = cells.dtype, workable(cells)
        values = cells.cat.categories if cells.dtype == "category" else cells
        holds = types.infer_dtype(values.dropna() if cells.dtype == object else values)
        kind = _INFERRED.get(holds, "any")
        listed = sorted(hint.words) if 0 < len(hint.words) <= _MOST_LISTED_CATEGORIES else None
        gaps = _gap_spellings(cells) if kind == "text" and not hint.words else None
        objects = _by_spelling(values) if kind == "any" else {}
        if hint.type == "any" and kind == "number":
            kind = "any"
        gap = "None" if hint.none_is_gap and not cells.hasnans else gap_of(cells)
        return cls(Feature(name, kind, required, listed, gaps), dtype, gap, holds, objects)

    def conform(self, cells: pd.Series, field: str) -> pd.Series:
        """Other rows' values, with this column's type and gaps."""
        if self.feature.is_compound and not self.feature.required:
            return cells
        if self.feature.type == "vector":
            return vectors.packed(cells.rename(self.feature.name), field, self.dtype)
        if self.feature.type == "image":
            return as_images(cells.rename(self.feature.name), self.dtype.origin, field)
        if is_compound(cells.dtype):
            cells = as_given(cells.to_frame()).iloc[:, 0]
        if cells.dtype.name not in ("object", "category") and cells.dtype == self.dtype:
            return cells
        cells = workable(cells)
        if isinstance(self.dtype, np.dtype) and self.dtype.kind in "biuf":
            return _narrow(cells, self.dtype)
        if isinstance(self.dtype, pd.StringDtype) and self.feature.type == "text":
            return pd.Series(pd.array(objects_of(cells, "NaN"), self.dtype), cells.index)
        cells = self._values(with_gaps(cells, "NaN"))
        if isinstance(self.dtype, pd.ArrowDtype):
            return _in_arrow(cells, self.dtype.pyarrow_dtype)
        if self.dtype == "category":
            return as_categories(cells, self.dtype)
        if types.is_object_dtype(self.dtype):
            return with_gaps(cells, self.gap)
        if self.holds == "integer" and (cells.dropna() % 1).any():
            return cells.astype("Float64")
        return cells.astype(self.dtype)

    def _values(self, cells: pd.Series) -> pd.Series:
        """Plain values as the kind of object that this column holds."""
        if self.feature.type == "datetime":
            return self._times(cells)
        if self.holds == "decimal":
            return _each(cells, lambda value: Decimal(str(value)))
        if self.holds == "integer":
            return _each(cells, _whole_if_it_is)
        if self.feature.type == "number":
            return _each(cells, lambda value: float(value) if isinstance(value, str) else value)
        if self.objects:
            return _each(cells, self._object)
        return cells

    def _object(self, value: Any) -> Any:
        if (spelling := repr(plain(value))) in self.objects:
            return self.objects[spelling]
        return revived(value, next(iter(self.objects.values())))

    def _times(self, cells: pd.Series) -> pd.Series:
        if self.holds == "date":
            return _each(cells, lambda value: pd.Timestamp(value).date())
        if types.is_object_dtype(self.dtype):  # Each has an offset of its own.
            return _each(cells, pd.Timestamp)
        dtype = self.dtype.categories.dtype if self.dtype == "category" else self.dtype
        zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        if zone is not None:
            cells = _each(cells, lambda value: _in_zone(pd.Timestamp(value), zone))
        return pd.to_datetime(cells, format="ISO8601", utc=True).dt.tz_convert(zone)


@dataclass(frozen=True)
class Schema:
    """The feature columns of the training table, and the form in which the model takes them."""

    columns: list[Column]
    #: The name that the model knows each column by, or each number of a spread vector.
    fitted_names: list[str]
    layout: str
    #: The form in which the model takes images.
    image_form: Form = "image"
    #: The table's other columns, which are only shown.
    others: tuple[str, ...] = ()
    #: For a ranker, the column that names each row's query.
    group_column: str | None = None

    @property
    def features(self) -> list[Feature]:
        return [column.feature for column in self.columns]

    @property
    def dtypes(self) -> dict[str, Any]:
        return {column.feature.name: column.dtype for column in self.columns}

    def present(self, frame: pd.DataFrame) -> Features:
        features = frame if frame.columns.tolist() == (names := [*self.dtypes]) else frame[names]
        return lay_out(features, self.fitted_names, self.layout, self.image_form)

    def conform(self, frame: pd.DataFrame, field: str) -> pd.DataFrame:
        """Give other rows' feature columns the training table's names, types and gaps."""
        found = match_columns(self.dtypes, frame.columns)
        if missing := [f.name for f in self.features if f.required and f.name not in found]:
            raise InputError(f"{field} lacks the feature columns {listing(missing)}.", field)
        names = {given: name for name, given in found.items()}
        columns = {names.get(given, given): cells for given, cells in frame.items()}
        for column in self.columns:
            name = column.feature.name
            cells = columns[name] if name in columns else pd.Series(None, frame.index, dtype=object)
            try:
                columns[name] = column.conform(cells, field)
            except InputError:
                raise
            except (TypeError, ValueError, ArithmeticError) as error:
                raise InputError(
                    f"The column {show(name)} of {field} must be of type {column.feature.type}, "
                    f"as in the training data ({cause(error)}).",
                    field,
                ) from error
        return pd.DataFrame(columns)


def lay_out(
    features: pd.DataFrame, fitted_names: list[str], layout: str, image_form: Form
) -> Features:
    if layout == "spread":
        return vectors.spread(features).set_axis(fitted_names, axis=1)
    features = features.set_axis(fitted_names, axis=1)
    if layout in _STACKING:
        return _STACKING[layout](features)
    return _LAYOUTS[layout](unpacked(features, image_form))


def as_categories(cells: pd.Series, dtype: Any) -> pd.Series:
    """Known categories keep their codes, and others come after them."""
    unseen = [value for value in cells.dropna().unique() if value not in dtype.categories]
    wider = pd.CategoricalDtype([*dtype.categories, *unseen], dtype.ordered) if unseen else dtype
    return pd.Series(pd.Categorical(cells.astype(object), dtype=wider), cells.index)


def _each(cells: pd.Series, convert: Callable[[Any], Any]) -> pd.Series:
    """Unlike `Series.map`, this infers no type."""
    pairs = zip(cells, cells.isna(), strict=True)
    return as_objects((value if gap else convert(value) for value, gap in pairs), cells)


def _gap_spellings(cells: pd.Series) -> list[str]:
    """Words such as `NA` are gaps if the training column has gaps, and not those words."""
    spellings = GAPS if cells.hasnans else {""}
    return sorted(spellings - set(cells[cells.isin(spellings)].unique()))


def _by_spelling(values: Any) -> dict[str, Any]:
    """The hashable values by their JSON spelling, after the longest of the first 100 values."""
    sample = values.take(spaced(len(values), 100_000)).dropna()
    objects = [value for value in sample if not isinstance(value, str | int | float)]
    fullest = sorted(objects[:100], key=lambda value: len(repr(value)))[-1:]
    return {repr(plain(v)): v for v in [*fullest, *set(filter(types.is_hashable, objects))]}


def _in_zone(time: pd.Timestamp, zone: Any) -> pd.Timestamp:
    """A time without an offset is taken to be in the column's zone."""
    if time.tz is not None:
        return time
    if pd.isna(local := time.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")):
        raise ValueError(f"the clocks of {zone} skip or repeat {time}, so give its offset")
    return local


def _whole_if_it_is(value: Any) -> Any:
    if isinstance(value, int | np.integer):
        return int(value)
    return int(value) if (number := float(value)).is_integer() else number


def _in_arrow(cells: pd.Series, kind: Any) -> pd.Series:
    """Use the training type, unless a number has more digits than it holds."""
    values = with_gaps(cells, "None").tolist()
    if pa.types.is_integer(kind) and any(isinstance(value, float) for value in values):
        kind = pa.float64()
    try:
        arrow = from_python(values, kind)
    except (pa.ArrowInvalid, OverflowError):
        if not (pa.types.is_decimal(kind) or pa.types.is_integer(kind)):
            raise
        arrow = pa.array(values)
    return pd.Series(pd.arrays.ArrowExtensionArray(arrow), cells.index)


def _narrow(cells: pd.Series, dtype: Any) -> pd.Series:
    """Use the training type unless it would lose a gap, a fraction or a large value."""
    values = objects_of(cells, "NaN")
    numbers = values.astype(np.float64)
    with np.errstate(all="ignore"), suppress(OverflowError, ValueError):
        # Integers do not pass through floats, which would round those past 2**53.
        narrowed = (numbers if dtype.kind == "f" else values).astype(dtype)
        if dtype.kind == "f" or (narrowed.astype(np.float64) == numbers).all():
            return pd.Series(narrowed, cells.index)
    return pd.Series(numbers, cells.index)
