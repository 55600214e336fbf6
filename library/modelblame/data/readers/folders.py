"""A folder of Parquet parts, as Spark, Dask and Arrow write it."""

import re
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from modelblame.data.parquet import from_arrow
from modelblame.data.readers.limits import TableLimits, batch_rows
from modelblame.errors import InputError, cause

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
    folder: Path, field: str = "table", limits: TableLimits = _UNLIMITED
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
        batches = whole.to_batches(
            batch_size=min(map(batch_rows, footers)), batch_readahead=1, fragment_readahead=1
        )
        return from_arrow(limits.gather(field, batches, whole.schema)).frame
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"The folder {folder.name} must hold only the Parquet parts of one table "
            f"({cause(error)}).",
            field,
        ) from error


def _naturally(name: str) -> list[int | str]:
    """`part-9` comes before `part-10`."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]
