"""Copy the tables that a job names by URI to where their uploads would be."""

from modelblame.data.files.readers.folders import join_parts
from modelblame.errors import InputError
from modelblame.pieces import scratch_folder
from modelblame_service.problems import within_limit
from modelblame_service.store.sources import Source
from modelblame_worker.artifacts.tables import limits_of
from modelblame_worker.context import JobContext


def copy_sources(job: JobContext, prefix: str = "") -> None:
    """A copy is made once: a later attempt takes it, whatever has become of the source."""
    for field, uri in job.request.get("uris", {}).items():
        if not job.backend.artifacts.exists(name := job.model.artifact(prefix + field)):
            job.progress(0.0, f"copying {field}")
            _copy(job, Source(job.backend.settings.data_sources, uri, f"{field}_uri"), name)


def _copy(job: JobContext, source: Source, name: str) -> None:
    field, files = source.field, source.files()
    if not (size := sum(file.size for file in files)):
        raise InputError(f"{field} is empty. Name a table, or a folder of Parquet parts.", field)
    within_limit(size, job.backend.settings.max_upload_bytes, "bytes", field, "MAX_UPLOAD_BYTES")
    with job.backend.artifacts.writing(name) as path:
        if not files[0].part:
            return source.copy(files[0], path)
        with scratch_folder() as scratch:
            folder = scratch / field
            for file in files:
                (folder / file.part).parent.mkdir(parents=True, exist_ok=True)
                source.copy(file, folder / file.part)
            return join_parts(folder, path, field, limits_of(job))
