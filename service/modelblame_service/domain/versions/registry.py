"""Find the model that a body or a query names, here or in an outside registry."""

import re
from contextlib import suppress
from datetime import timedelta

from sqlalchemy.orm import Session

from modelblame_service.domain.versions import models
from modelblame_service.jobs import access, lifecycle
from modelblame_service.outbound.mlflow_registry import SCHEME, Registry, Uri, Version
from modelblame_service.problems import NotFound, Refused, Unavailable
from modelblame_service.settings import NAME_PATTERN
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import digest
from modelblame_service.store.tables import JobRecord, ModelRecord, now

# A failed import is tried anew when it is next asked for, but not by every request of a burst.
_FAILURE_STANDS = timedelta(minutes=1)


def resolve(backend: Backend, model_id: str) -> JobRecord:
    if model_id.startswith(SCHEME):
        return _resolve_uri(backend, model_id)
    return models.get(backend, model_id)


def _resolve_uri(backend: Backend, text: str) -> JobRecord:
    """The model that a URI stands for now. Its import starts on first use."""
    registry, uri = Registry(backend.settings), Uri.parse(text)
    registry.require_allowed(uri)
    try:
        version = registry.version(uri)
    except (Unavailable, Refused, NotFound) as error:
        # A number, unlike an alias, last stood for what was imported under it.
        with backend.database.reading() as session:
            if not uri.alias and (known := _imported(session, uri, None)):
                return known
        if uri.alias or not isinstance(error, Unavailable):
            raise
        return _start_import(backend, uri, None)  # The job outwaits the outage.
    with backend.database.reading() as session:
        known = _imported(session, version.uri, version)
    if known := known or _own_refit(backend, version):
        return known
    with suppress(Unavailable):
        registry.tags(version)  # Refuse now what is plainly wrong.
    return _start_import(backend, version.uri, version)


def _imported(session: Session, uri: Uri, version: Version | None) -> JobRecord | None:
    query = models.registrations().where(ModelRecord.source == str(uri))
    jobs = session.scalars(query.order_by(JobRecord.key.desc())).all()
    job = next((own for own in jobs if version is None or version.was_taken_as(own.model)), None)
    if job and job.finished_at and job.status != "succeeded":
        return job if now() - job.finished_at < _FAILURE_STANDS else None
    return job


def _own_refit(backend: Backend, version: Version) -> JobRecord | None:
    """A version that was made from a refit here is that refit, even if its webhook comes first."""
    if folder := version.refit_folder:
        with backend.database.writing() as session:
            job = session.scalar(models.registrations().where(ModelRecord.folder == folder))
            if job and job.model.source is None:
                link(job.model, version)
            if job and job.model.source == str(version.uri):
                return job
    return None


def link(model: ModelRecord, version: Version) -> None:
    model.source, model.source_identity = str(version.uri), version.identity


def _start_import(backend: Backend, uri: Uri, version: Version | None) -> JobRecord:
    name = uri.name
    if len(name) > 100 or not re.fullmatch(NAME_PATTERN, name):
        name = "-".join([*re.findall("[A-Za-z0-9]+", name[:80]), digest(name)[:8]])
    fields = dict.fromkeys(models.Registration.model_fields) | {"name": name}

    def create(session: Session) -> JobRecord:
        if known := _imported(session, uri, version):
            return known
        job = models.add(session, "import", fields, {}, lifecycle.new_id())
        job.model.source = str(uri)
        if version is not None:
            link(job.model, version)
        return job

    return access.submit(backend, None, create)
