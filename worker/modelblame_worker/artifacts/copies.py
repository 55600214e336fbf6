"""Copy the tables that a job names by URI to where their uploads would be."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from modelblame.data.parquet import write_parquet
from modelblame.data.readers.folders import read_parts
from modelblame.data.table import Table
from modelblame.errors import InputError, show
from modelblame_service.problems import Unavailable, within_limit
from modelblame_service.store.sources import File, Source
from modelblame_worker.artifacts.tables import limits_of
from modelblame_worker.context import JobContext

_MAGIC = b"PAR1"
_BLOCK_BYTES = 2**24


def copy_sources(job: JobContext, prefix: str = "") -> None:
    """A copy is made once: a later attempt takes it, whatever has become of the source."""
    for field, uri in job.request.get("uris", {}).items():
        if not job.backend.artifacts.exists(name := job.model.artifact(prefix + field)):
            job.progress(0.0, f"copying {field}")
            _copy(job, Source(job.backend.settings.data_sources, uri, f"{field}_uri"), name)


def _copy(job: JobContext, source: Source, name: str) -> None:
    field, files, limits = source.field, source.files(), limits_of(job)
    if not (size := sum(file.size for file in files)):
        raise InputError(f"{field} is empty. Name a table, or a folder of Parquet parts.", field)
    within_limit(size, job.backend.settings.max_upload_bytes, "bytes", field, "MAX_UPLOAD_BYTES")
    limits.enforce_footers(field, _footers(source, files))
    with job.backend.artifacts.writing(name) as path:
        if not files[0].part:
            return _download(source, files[0], path)
        with TemporaryDirectory() as temporary:
            folder = Path(temporary, field)
            for file in files:
                (folder / file.part).parent.mkdir(parents=True, exist_ok=True)
                _download(source, file, folder / file.part)
            return write_parquet(Table(read_parts(folder, field, limits)), path)


def _footers(source: Source, files: Sequence[File]) -> Iterator[Any]:
    for file in files:
        if (footer := _footer(source, file)) is not None:
            yield footer
        elif file.part:
            raise InputError(
                f"{source.field} must hold only the Parquet parts of one table, and "
                f"{show(file.part, 300)} is not a whole Parquet file.",
                source.field,
            )


def _footer(source: Source, file: File) -> Any:
    """It is parsed apart from the reading, so that a damaged file is not taken for an outage."""
    with source.open(file) as content:
        content.seek(max(file.size - 8, 0))
        if not (end := content.read(8)).endswith(_MAGIC):
            return None
        length = min(int.from_bytes(end[:4], "little") + 8, file.size)
        content.seek(file.size - length)
        footer = content.read(length)
    try:
        return pa.parquet.read_metadata(io.BytesIO(_MAGIC + footer))
    except (pa.ArrowException, OSError):
        return None


def _download(source: Source, file: File, path: Path) -> None:
    with path.open("wb") as copy, source.open(file) as content:
        while copy.tell() <= file.size and (block := content.read(_BLOCK_BYTES)):
            copy.write(block)
        if copy.tell() != file.size:
            raise Unavailable(f"{source.field} changed while it was being copied.")
