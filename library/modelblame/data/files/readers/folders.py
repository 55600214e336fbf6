"""A folder of Parquet parts, as Spark, Dask and Arrow write it."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from modelblame.data.cells.images.columns import BATCH_ROWS, Collector
from modelblame.data.cells.images.packs import Folder, PackWriter
from modelblame.data.files.parquet import open_part, write_parquet
from modelblame.data.files.readers.limits import TableLimits, batch_rows
from modelblame.data.files.readers.numbers import PLAIN_INTEGER
from modelblame.data.files.table import Table
from modelblame.errors import InputError, cause
from modelblame.pieces import scratch_folder

_UNLIMITED = TableLimits(sys.maxsize, sys.maxsize, sys.maxsize)
#: In these tables a log says which parts count. The other parts hold deleted or repeated rows.
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "_spark_metadata": "Spark streaming"}


def is_ignored(name: str) -> bool:
    """Markers such as _SUCCESS, checksums, and a writer's unfinished work."""
    if name in _TABLE_LOGS:
        raise _has_stale_parts(_TABLE_LOGS[name])
    return name.startswith(("_", "."))


def refuse_logged_tables(folders: Iterable[str], filesystem: Any) -> None:
    """Raise if one of these folders is the root of a table with a log, such as Delta or Iceberg.

    Pass the folders above the parts too, since a partition does not hold its table's log.
    """
    for folder in map(PurePosixPath, folders):
        for log, kind in _TABLE_LOGS.items():
            if filesystem.exists(str(folder / log)):
                raise _has_stale_parts(kind)
        if filesystem.isdir(log := str(folder / "metadata")) and any(
            ".metadata.json" in name for name in filesystem.ls(log, detail=False)
        ):
            raise _has_stale_parts("Iceberg")


def _has_stale_parts(kind: str) -> InputError:
    return InputError(
        f"The folder belongs to a table in the {kind} format, whose files may also hold rows that "
        "were deleted or replaced. Export it as plain Parquet, to a folder of its own."
    )


def read_parts(
    folder: Path,
    field: str = "table",
    limits: TableLimits = _UNLIMITED,
    pack: PackWriter | None = None,
) -> pd.DataFrame:
    """One table, with the rows in the order that `pandas.read_parquet` gives."""
    try:
        found = pa.dataset.dataset(folder, pa.schema([]), format="parquet")
        above = {own for file in found.files for own in Path(file).parent.resolve().parents}
        above |= {Path(file).parent for file in found.files}
        refuse_logged_tables(sorted(map(Path.as_posix, above)), fsspec.filesystem("file"))
        if not found.files:
            raise InputError(f"The folder {folder.name} holds no Parquet files.", field)
        parts = list(found.get_fragments())
        limits.enforce_footers(field, [part.metadata for part in parts])
        # By itself, Arrow would drop any column that the first part lacks.
        stored = pa.unify_schemas([p.physical_schema for p in parts], promote_options="permissive")
        keys = _partition_keys(folder, found.files, stored)
        whole = pa.dataset.dataset(
            folder,
            pa.unify_schemas([stored, keys]),
            format="parquet",
            partitioning=pa.dataset.partitioning(keys, flavor="hive"),
        )
        limits.enforce(field, columns=len(whole.schema))
        images = Collector(field, pack)
        images.find(whole.schema, partial(_in_turn, whole))
        batches = (
            _in_turn(whole, whole.schema.names)
            if images.forms
            else whole.to_batches(
                batch_size=min(map(batch_rows, found.files)),
                batch_readahead=1,
                fragment_readahead=1,
            )
        )
        return limits.gather(field, batches, whole.schema, images).frame
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"The folder {folder.name} must hold only the Parquet parts of one table "
            f"({cause(error)}).",
            field,
        ) from error


def _partition_keys(folder: Path, files: list[str], stored: Any) -> Any:
    """The schema of the columns that only the folders' names hold, as in `month=3`.

    Arrow's own inference would read `zip=02100` as 2100.
    """
    values: dict[str, set[str]] = {}
    for file in files:
        for name in Path(os.path.relpath(file, folder)).parent.parts:
            key, is_partition, value = name.partition("=")
            if is_partition and (key := unquote(key)) not in stored.names:
                values.setdefault(key, set()).update({value} - {"__HIVE_DEFAULT_PARTITION__"})

    def fits_int32(value: str) -> bool:
        return bool(re.fullmatch(PLAIN_INTEGER, value)) and abs(int(value)) < 2**31

    return pa.schema(
        (key, pa.int32() if all(map(fits_int32, own)) else pa.string())
        for key, own in values.items()
    )


def join_parts(
    folder: Path, file: Path | IO[bytes], field: str = "table", limits: TableLimits = _UNLIMITED
) -> None:
    """Write the parts as one Parquet file. Their images pass through the disk, not memory."""
    with scratch_folder() as scratch:
        with PackWriter(Folder(scratch), "images") as pack:
            frame = read_parts(folder, field, limits, pack)
        write_parquet(Table(frame), file)


def few_rows(file: Any, names: list[str] | None = None) -> Iterator[Any]:
    """Batches so small that they may hold images."""
    yield from file.iter_batches(BATCH_ROWS, columns=names, use_threads=False)


def _in_turn(whole: Any, names: list[str]) -> Iterator[Any]:
    """These columns, a few rows at a time. Arrow's own scanner reads far ahead."""
    schema = pa.schema([whole.schema.field(name) for name in names], whole.schema.metadata)
    for part in whole.get_fragments():
        keys, file = pa.dataset.get_partition_keys(part.partition_expression), open_part(part.path)
        own = [name for name in names if name in file.schema_arrow.names]
        for batch in few_rows(file, own):
            columns = [
                batch[field.name].cast(field.type)
                if field.name in own
                else pa.array([keys.get(field.name)] * len(batch), field.type)
                for field in schema
            ]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)
