"""Find a table's columns of images by their content, and take the images out of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from modelblame.arrays import Array
from modelblame.contract import rasters
from modelblame.data.cells.images.array import ImageArray, ImageDtype, images_in, is_gap
from modelblame.data.cells.images.cell import Form, Image, form_of
from modelblame.data.cells.images.packs import Memory, Pack, PackWriter, put
from modelblame.data.cells.large import assigned
from modelblame.errors import InputError, show

#: How many rows are read at a time from a file that holds images.
BATCH_ROWS = 16


@dataclass
class Collector:
    """Takes in a table's images, some rows at a time. Without a `writer`, they stay in memory."""

    field_name: str
    writer: PackWriter | None = None
    #: By column of images, the form of its cells.
    forms: dict[str, Form] = field(default_factory=dict)
    _memory: Memory = field(default_factory=lambda: Memory([]))
    _places: dict[str, list[Array]] = field(default_factory=dict)
    _rows: dict[str, int] = field(default_factory=dict)

    def find(self, schema: Any, scan: Callable[[list[str]], Iterable[Any]]) -> None:
        """Find the columns of images. `scan` gives the named columns, a few rows at a time."""
        open_names = [own.name for own in schema if _may_hold_files(own.type)]
        texts = [own.name for own in schema if own.type in (pa.string(), pa.large_string())]
        for batch in islice(scan(texts), 1) if texts else ():
            self.forms |= {n: form for n in texts if (form := _form(batch[n].to_pylist()))}
        for name in open_names:
            filled = (batch[name].drop_null().to_pylist() for batch in scan([name]))
            if form := _form(cell for cells in filled for cell in cells):
                self.forms[name] = form

    def find_in(self, rows: list[dict[str, Any]]) -> None:
        """Find the columns of images in the first rows of a text file."""
        for name in dict.fromkeys(name for row in rows for name in row):
            if form := _form(row.get(name) for row in rows):
                self.forms[name] = form

    def add(self, name: str, cells: Iterable[Any]) -> None:
        first, parts = self._rows.get(name, 0), self._places.setdefault(name, [])
        images = self._images(name, cells, first)
        while some := list(islice(images, BATCH_ROWS)):
            parts.append(put(some, self._memory if self.writer is None else self.writer))
            self._rows[name] = self._rows.get(name, 0) + len(some)

    def emptied(self, batch: Any) -> Any:
        """Collect an Arrow batch's images, and return it with nulls in their place."""
        columns = list(batch.columns)
        for name in self.forms:
            self.add(name, batch[name].to_pylist())
            columns[batch.schema.get_field_index(name)] = pa.nulls(len(batch), batch[name].type)
        return pa.RecordBatch.from_arrays(columns, schema=batch.schema) if self.forms else batch

    def columns(self) -> dict[str, ImageArray]:
        source: Memory | Pack = self._memory if self.writer is None else self.writer.pack
        return {
            name: ImageArray(np.concatenate(parts), [source], ImageDtype(self.forms[name]))
            for name, parts in self._places.items()
            if parts
        }

    def _images(self, name: str, cells: Iterable[Any], first: int) -> Iterator[Image | None]:
        for row, cell in enumerate(cells, first):
            try:
                yield None if is_gap(cell) else Image.of(cell)
            except ValueError as error:
                raise _refusal(name, self.field_name, row, error) from None


def with_images(frame: pd.DataFrame, field: str, writer: PackWriter | None = None) -> pd.DataFrame:
    """The table, with each column whose cells are images as an `ImageArray`."""
    collector = Collector(field, writer)
    for name, dtype in frame.dtypes.items():
        if _may_hold_images(dtype):
            cells, mixed = frame[str(name)], pd.api.types.is_object_dtype(dtype)
            if form := _form(cells if mixed else cells.array[:BATCH_ROWS]):
                collector.forms[str(name)] = form
                collector.add(str(name), cells)
    return assigned(frame, collector.columns())


def as_images(cells: pd.Series, origin: Form, field: str) -> pd.Series:
    """A column that must hold images, in whatever form."""
    if images_in(cells) is None:
        collector = Collector(field, forms={(name := str(cells.name)): origin})
        collector.add(name, cells)
        cells = pd.Series(collector.columns().get(name, []), cells.index, name=name)
    return cells


def check_images(cells: pd.Series, field: str) -> None:
    """Refuse cells that are not images, and images with too many pixels."""
    for row, image in enumerate(cells):
        try:
            if image is not None:
                rasters.opened(image.read())
        except ValueError as error:
            raise _refusal(str(cells.name), field, row, error) from None


def _form(cells: Iterable[Any]) -> Form | None:
    """The form of a column's images, judged by its first filled cells. None if it has none."""
    filled = islice((cell for cell in cells if not is_gap(cell)), BATCH_ROWS)
    return next(filter(None, map(form_of, filled)), None)


def _may_hold_images(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype):
        kind = dtype.pyarrow_dtype
        return _may_hold_files(kind) or kind in (pa.string(), pa.large_string())
    return dtype.kind in "OSU" and not isinstance(dtype, ImageDtype | pd.CategoricalDtype)


def _may_hold_files(kind: Any) -> bool:
    if pa.types.is_struct(kind):
        return rasters.is_struct(dict.fromkeys(own.name for own in kind))
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _refusal(name: str, field: str, row: int, error: ValueError) -> InputError:
    return InputError(
        f"In the column {show(name)} of {field}, row {row} (counted from 0) {error}. "
        "Give each row its image's own bytes.",
        field,
    )
