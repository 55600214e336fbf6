"""A folder of Parquet parts, as Spark, Dask and Arrow write it."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from modelblame.data.images.columns import BATCH_ROWS, Collector
from modelblame.data.images.packs import Folder, PackWriter
from modelblame.data.parquet import open_part, write_parquet
from modelblame.data.readers.limits import TableLimits, batch_rows
from modelblame.data.table import Table
from modelblame.errors import InputError, cause
from modelblame.pieces import scratch_folder

_UNLIMITED = TableLimits(sys.maxsize, sys.maxsize, sys.maxsize)
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi"}


def is_ignored(name: str) -> bool:
    """Markers such as _SUCCESS, checksums, and a writer's unfinished work."""
    if kind := _TABLE_LOGS.get(name):
        raise InputError(
            f"The folder is a {kind} table, whose files also hold rows that were deleted. "
            "Export it as plain Parquet."
        )
    return name.startswith(("_", "."))


def read_parts(
    folder: Path,
    field: str = "table",
    limits: TableLimits = _UNLIMITED,
    pack: PackWriter | None = None,
) -> pd.DataFrame:
    """One table, in the order of the parts' names. Hive partitions become its last columns."""
    try:
        wanted = [entry for entry in folder.iterdir() if not is_ignored(entry.name)]
        found = pa.dataset.dataset(folder, format="parquet", partitioning="hive")
        if not (wanted and found.files):
            raise InputError(f"The folder {folder.name} holds no Parquet files.", field)
        footers = [part.metadata for part in found.get_fragments()]
        limits.enforce_footers(field, footers)
        # Arrow would read the partition `zip=02100` as 2100.
        padded = re.findall(r"([^/=]+)=0\d", "/".join(found.files))
        keys = [
            key.with_type(pa.string()) if key.name in padded else key
            for key in found.partitioning.schema
            if any(f"{key.name}=" in file for file in found.files)
        ]
        parts = [part.physical_schema for part in found.get_fragments()]
        keys = [key for key in keys if key.name not in parts[0].names]
        whole = pa.dataset.dataset(
            sorted(found.files, key=_naturally),
            pa.unify_schemas([*parts, pa.schema(keys)], promote_options="permissive"),
            format="parquet",
            partitioning=pa.dataset.partitioning(pa.schema(keys), flavor="hive"),
            partition_base_dir=str(folder),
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


def _naturally(name: str) -> list[int | str]:
    """`part-9` comes before `part-10`."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]
