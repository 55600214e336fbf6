"""Write a model or a table to a file that the service can read."""

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import cloudpickle
import pandas as pd

from modelblame.data.frames import in_pandas
from modelblame.data.images.columns import with_images
from modelblame.data.parquet import write_parquet
from modelblame.data.readers.folders import read_parts
from modelblame.data.table import Table
from modelblame.errors import InputError, cause


def as_table(rows: Any) -> Table:
    """A pandas, polars or Arrow table, or the path of a folder of Parquet parts."""
    if isinstance(rows, str | os.PathLike):
        return Table(read_parts(Path(rows)))
    frame = with_images(pd.DataFrame(in_pandas(rows)).rename(columns=str), "the table")
    return Table(frame, exact=isinstance(rows, pd.DataFrame))


def as_file(content: Any, field: str) -> IO[bytes]:
    """The caller closes it. A model takes along the code that a script or notebook defined."""
    if field != "model" and isinstance(content, str) and content.startswith(("s3://", "file://")):
        raise InputError(f"{field} is a URI. Pass it as {field}_uri.", field)
    if isinstance(content, str | os.PathLike) and not Path(content).is_dir():
        return Path(content).open("rb")
    if field == "model" and isinstance(content, str | os.PathLike):
        raise InputError("model is a folder. Give the model's own file.", field)
    file = TemporaryFile()  # noqa: SIM115
    try:
        if field == "model":
            cloudpickle.dump(content, file)
        else:
            write_parquet(as_table(content), file)
    except Exception as error:
        file.close()
        if isinstance(error, InputError):
            raise
        raise InputError(f"{field} cannot be saved for upload ({cause(error)}).", field) from error
    file.seek(0)
    return file
