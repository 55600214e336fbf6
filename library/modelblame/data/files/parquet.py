"""Parquet that gives a pandas frame back as it was.

What Parquet would lose of a column goes into a note in the file's metadata, which other readers
ignore. `storage.py` makes and reads each column's note.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from pandas.api import types

from modelblame.arrays import Array
from modelblame.data.cells import vectors
from modelblame.data.cells.arrow import index_columns, to_pandas, without_dtypes
from modelblame.data.cells.images import ImageArray, ImageDtype, images_in
from modelblame.data.cells.images.packs import PLACE, Pack, Store
from modelblame.data.cells.large import frame_of, in_one_run
from modelblame.data.cells.values import is_compound, slices
from modelblame.data.files.storage import needs_arrow, restored, storable
from modelblame.data.files.table import Table
from modelblame.errors import InputError
from modelblame.pieces import batch_bytes, batches, spilled

_NOTE, _PACKS, _OBJECTS = b"modelblame", b"modelblame.packs", b"modelblame.objects"
_BATCHES_JOINED = 256


def write_parquet(
    table: Table, file: Path | IO[bytes], places: bool = False, objects: bool = False
) -> None:
    """Only an exact table gets a note. A named index is kept, as a column.

    With `places`, images stay in their pack, and the file only says where they are. With
    `objects`, any table gets a note for the columns that would otherwise be read back as text.
    """
    frame, notes = table.frame.copy(deep=False), {}
    compound = _compound_columns(table.frame)
    for name, cells in table.frame.items():
        if name in compound:
            frame[name] = None
        elif (stored := storable(cells, table.exact or objects))[1]:
            frame[name], notes[name] = stored
    arrow = pa.Table.from_pandas(frame, preserve_index=None if any(frame.index.names) else False)
    unnamed = [str(name) for name, dtype in frame.dtypes.items() if _confuses_pandas(dtype)]
    metadata = dict(without_dtypes(arrow, unnamed).schema.metadata)
    if table.exact:
        metadata[_NOTE] = json.dumps(notes)
    elif objects:
        metadata[_OBJECTS] = json.dumps({n: own for n, own in notes.items() if "tagged" in own})
    if places and (packs := _packs(compound)):
        metadata[_PACKS] = json.dumps(packs)
        for name in packs:
            arrow = _with_column(arrow, name, _as_bytes(compound.pop(name).array.places))
    arrow = arrow.replace_schema_metadata(metadata)
    if not compound:
        pa.parquet.write_table(arrow, file)
        return
    with ExitStack() as stack:
        writer = None
        for rows in slices(pd.DataFrame(compound, copy=False)):
            part = arrow[rows]
            for name, cells in compound.items():
                part = _with_column(part, name, _whole(cells.iloc[rows]))
            writer = writer or stack.enter_context(pa.parquet.ParquetWriter(file, part.schema))
            writer.write_table(part)


def read_parquet(path: Path, store: Store | None = None, columns: list[str] | None = None) -> Table:
    """`store` has the pack of a table that was written with `places`."""
    file = open_part(path)
    sizes = [file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)]
    rows = file.metadata.num_rows
    most = batches(rows, max(file.metadata.num_columns, sum(sizes) / 8 / max(rows, 1)))[0].stop
    schema = file.read_row_groups([], columns).schema
    return from_arrow(
        gathered(file.iter_batches(max(most, 1), columns=columns), schema), store=store
    )


def open_part(path: Path | str) -> Any:
    """A Parquet file that is read a page at a time, and not a whole column at once."""
    return pa.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)


def gathered(stream: Iterable[Any], schema: Any) -> Any:
    """Record batches as one Arrow table, which lies in a mapped file if it is large."""

    def runs() -> Iterator[Any]:
        run, size = [], 0
        for batch in stream:
            run.append(batch)
            # Tables with images come in tiny batches, so their number is limited too.
            if (size := size + batch.nbytes) > batch_bytes() or len(run) == _BATCHES_JOINED:
                yield pa.Table.from_batches(run, schema).combine_chunks()
                run, size = [], 0
        yield pa.Table.from_batches(run, schema)

    return pa.concat_tables(spilled(runs()))


def take_rows(path: Path, rows: Sequence[int], columns: list[str] | None = None) -> Any:
    """Some rows, in this order, as an Arrow table. Only the row groups that hold them are read."""
    file = pa.parquet.ParquetFile(path)
    sizes = [file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)]
    starts = np.cumsum([0, *sizes])
    groups = np.searchsorted(starts, rows, side="right") - 1
    parts = [file.read_row_groups([], columns)]
    for group in np.unique(groups):
        own = np.asarray(rows)[groups == group] - starts[group]
        parts.append(file.read_row_group(group, columns).take(own))
    return pa.concat_tables(parts).take(np.argsort(np.argsort(groups, kind="stable")))


def image_columns(schema: Any) -> list[str]:
    """The names of the image columns in a file that was written with `places`."""
    return list(json.loads((schema.metadata or {}).get(_PACKS, "{}")))


def from_arrow(
    arrow: Any, images: Mapping[str, ImageArray] | None = None, store: Store | None = None
) -> Table:
    """`images` replace their emptied columns. References to packs count only with a `store`."""
    metadata, names = arrow.schema.metadata or {}, arrow.column_names
    compound: dict[str, Any] = dict(images or {})
    for name, note in json.loads(metadata.get(_PACKS, "{}")).items():
        if store is not None and name in names:
            places = np.frombuffer(b"".join(arrow[name].to_pylist()), PLACE)
            compound[name] = ImageArray(
                places, [Pack(store, note["pack"])], ImageDtype(note["origin"])
            )
    notes = json.loads(metadata.get(_NOTE) or metadata.get(_OBJECTS, "{}"))
    indexes = index_columns(arrow)
    labels = [place for place, name in enumerate(names) if name in indexes]

    def columns() -> Iterator[pd.Series]:
        for number, group in enumerate(_groups(arrow, labels)):
            part = arrow.select([*group, *([] if number else labels)])
            frame = _to_pandas(part, compound, notes, None if number else names)
            yield from (cells for _, cells in frame.items())
            del frame

    frame = frame_of(columns(), pd.RangeIndex(len(arrow)))
    pa.default_memory_pool().release_unused()
    return Table(frame, exact=_NOTE in metadata)


def _groups(arrow: Any, skipped: list[int]) -> list[list[int]]:
    """The positions of all but the `skipped` columns, in groups of about one batch's bytes."""
    places = [place for place in range(arrow.num_columns) if place not in skipped]
    numbers = np.cumsum([arrow.column(place).nbytes for place in places]) // batch_bytes()
    return [
        run.tolist() for run in np.split(np.array(places), np.flatnonzero(np.diff(numbers)) + 1)
    ]


def _to_pandas(
    arrow: Any, images: Mapping[str, Any], notes: Mapping[str, Any], names: list[str] | None
) -> pd.DataFrame:
    """Some of a table's columns. Given the `names` of all, a named index becomes a column too."""
    compound = {name: images[name] for name in arrow.column_names if name in images}
    for name, cells in zip(arrow.column_names, arrow.columns, strict=True):
        if pa.types.is_nested(cells.type) and (found := vectors.from_arrow(cells)) is not None:
            compound[name] = found.array
    columns = [
        pa.nulls(len(arrow)) if name in compound else in_one_run(cells)
        for name, cells in zip(arrow.column_names, arrow.columns, strict=True)
    ]
    rest = pa.table(columns, arrow.column_names, metadata=arrow.schema.metadata)
    noted = [name for name in arrow.column_names if name in notes and name not in compound]
    frame = to_pandas(rest, compound, [name for name in noted if needs_arrow(notes[name])])
    others = set(names or ()) - {name for name in index_columns(arrow) if isinstance(name, str)}
    named = names is not None and any(n is not None and n not in others for n in frame.index.names)
    frame = frame.reset_index(drop=not named).rename(columns=str)
    for name in noted:
        frame[name] = restored(frame[name], notes[name])
    return frame


def _compound_columns(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """Arrow takes neither tensors nor arrays of several dimensions, so lists are packed first."""
    found = {}
    for name, cells in frame.items():
        if is_compound(cells.dtype):
            found[str(name)] = cells
        elif (
            cells.dtype == object
            and vectors.seem_vectors(cells)
            and types.infer_dtype(cells) != "string"
        ):
            with suppress(InputError):
                found[str(name)] = vectors.packed(cells, "")
    return found


def _packs(columns: Mapping[str, pd.Series]) -> dict[str, dict[str, str]]:
    """For each column whose images all lie in one pack, that pack's name and the images' form."""
    return {
        name: {"pack": pack.name, "origin": images.dtype.origin}
        for name, cells in columns.items()
        if (images := images_in(cells)) is not None
        and len(images.sources) == 1
        and isinstance(pack := images.sources[0], Pack)
    }


def _as_bytes(places: Array) -> Any:
    content = pa.py_buffer(places.tobytes())
    return pa.Array.from_buffers(pa.binary(PLACE.itemsize), len(places), [None, content])


def _whole(cells: pd.Series) -> Any:
    return vectors.to_lists(cells) if (images := images_in(cells)) is None else images.to_arrow()


def _with_column(arrow: Any, name: str, cells: Any) -> Any:
    return arrow.set_column(arrow.schema.get_field_index(name), name, cells)


def _confuses_pandas(dtype: Any) -> bool:
    """`pd.read_parquet` fails on a file that names a dtype such as `list<item: int64>[pyarrow]`."""
    try:
        return isinstance(dtype, pd.ArrowDtype) and types.pandas_dtype(str(dtype)) != dtype
    except (TypeError, ValueError, NotImplementedError):
        return True
