"""A folder of Parquet parts, as Spark, Dask and Arrow write it."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from modelblame.data.parquet import from_arrow
from modelblame.errors import InputError, cause


def read_parts(folder: Path) -> pd.DataFrame:
    """One table, in the order of the parts' names. Hive partitions become its last columns."""
    try:
        found = pa.dataset.dataset(folder, format="parquet", partitioning="hive")
        if not found.files:
            raise InputError(f"The folder {folder.name} holds no Parquet files.")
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
        return from_arrow(whole.to_table()).frame
    except pa.ArrowException as error:
        raise InputError(
            f"The folder {folder.name} must hold only the Parquet parts of one table "
            f"({cause(error)})."
        ) from error


def _naturally(name: str) -> list[int | str]:
    """`part-9` comes before `part-10`."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]
