"""Find the model that a body or a query names, here or in an outside registry."""

import re
from contextlib import suppress
from datetime import timedelta

from sqlalchemy.orm import Session

from modelblame_service.domain import models
from modelblame_service.jobs import access, lifecycle
from modelblame_service.outbound.mlflow_registry import SCHEME, Registry, Uri, Version
from modelblame_service.problems import Unavailable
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
    registry, uri, version = Registry(backend.settings), Uri.parse(text), None
    registry.require_allowed(uri)
    if uri.alias:
        uri = (version := registry.version(uri)).uri
    with backend.database.reading() as session:
        if known := _imported(session, uri):
            return known
    with suppress(Unavailable):  # Refuse now what is plainly wrong; the job outwaits an outage.
        version = version or registry.version(uri)
        if own := _own_refit(backend, version):
            return own
        registry.tags(version)
    return access.submit(backend, None, lambda s: _imported(s, uri) or _add_import(s, uri))


def _imported(session: Session, uri: Uri) -> JobRecord | None:
    query = models.registrations().where(ModelRecord.source == str(uri))
    job = session.scalar(query.order_by(JobRecord.key.desc()).limit(1))
    if job and job.finished_at and job.status != "succeeded":
        return job if now() - job.finished_at < _FAILURE_STANDS else None
    return job


def _own_refit(backend: Backend, version: Version) -> JobRecord | None:
    """A version that was made from a refit here is that refit, even if its webhook comes first."""
    if folder := version.own_tags.get("refit"):
        with backend.database.writing() as session:
            query = models.registrations().where(ModelRecord.folder == folder)
            if job := session.scalar(query):
                job.model.source = job.model.source or str(version.uri)
                return job if job.model.source == str(version.uri) else None
    return None


def _add_import(session: Session, uri: Uri) -> JobRecord:
    name = uri.name
    if len(name) > 100 or not re.fullmatch(NAME_PATTERN, name):
        name = "-".join([*re.findall("[A-Za-z0-9]+", name[:80]), digest(name)[:8]])
    fields = dict.fromkeys(models.Registration.model_fields) | {"name": name}
    job = models.add(session, "import", fields, {}, lifecycle.new_id())
    job.model.source = str(uri)
    return job
