"""Write a model or a table to a file that the service can read."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import pandas as pd

from modelblame.client import pickling
from modelblame.data.cells.images.columns import with_images
from modelblame.data.files.archives import CONFIGS, pack
from modelblame.data.files.parquet import write_parquet
from modelblame.data.files.pipelines import save_pipeline
from modelblame.data.files.readers.folders import read_parts
from modelblame.data.files.table import Table
from modelblame.data.tables.frames import in_pandas
from modelblame.errors import InputError, cause, show

_MODELS = ("model", "base_model")


def as_table(rows: Any) -> Table:
    """A pandas, polars or Arrow table, or the path of a folder of Parquet parts."""
    if isinstance(rows, str | os.PathLike):
        return Table(read_parts(Path(rows)))
    frame = with_images(pd.DataFrame(in_pandas(rows)).rename(columns=str), "the table")
    return Table(frame, exact=isinstance(rows, pd.DataFrame))


def as_file(content: Any, field: str) -> IO[bytes]:
    """The caller closes it. A model takes along the code that a script or notebook defined."""
    is_uri = isinstance(content, str) and content.startswith(("s3://", "file://"))
    if is_uri and field not in _MODELS:
        raise InputError(f"{field} is a URI. Pass it as {field}_uri.", field)
    if isinstance(content, str | os.PathLike) and not Path(content).is_dir():
        if field == "base_model" and not Path(content).exists():
            raise InputError(
                f"There is no folder {show(str(content))}. Nothing is fetched by name; save the "
                "base model with save_pretrained, and give its path.",
                field,
            )
        return Path(content).open("rb")
    file = TemporaryFile()  # noqa: SIM115
    try:
        if field in _MODELS:
            _write_model(content, file, field)
        else:
            write_parquet(as_table(content), file, objects=True)
    except Exception as error:
        file.close()
        if isinstance(error, InputError):
            raise
        raise InputError(f"{field} cannot be saved for upload ({cause(error)}).", field) from error
    file.seek(0)
    return file


def _write_model(model: Any, file: IO[bytes], field: str) -> None:
    """A `transformers` model or pipeline goes as its folder, which needs no trust."""
    if isinstance(model, str | os.PathLike):
        if not any(Path(model, name).is_file() for name in CONFIGS):
            raise InputError(
                f"{field} is a folder without config.json. Give the model's own file, or the "
                "folder that save_pretrained wrote.",
                field,
            )
        pack([Path(model)], file)
    elif type(model).__module__.startswith(("transformers.", "peft.")):
        with TemporaryDirectory() as folder:
            save_pipeline(model, Path(folder))
            pack([Path(folder)], file)
    else:
        pickling.dump(model, file)
