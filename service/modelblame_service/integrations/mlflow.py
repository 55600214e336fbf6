"""MLflow's versions as models here, and the way back for fixes and refits."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from modelblame.errors import InputError
from modelblame_service import models
from modelblame_service.backend import Backend
from modelblame_service.integrations import transfers
from modelblame_service.integrations.mlflow_api import Registry, Uri, Version
from modelblame_service.jobs import access, lifecycle
from modelblame_service.problems import Conflict, Unavailable
from modelblame_service.settings import NAME_PATTERN, Settings
from modelblame_service.store.receipts import Receipt, digest
from modelblame_service.store.tables import JobRecord, ModelRecord, now

# A failed import is tried anew when it is next asked for, but not by every request of a burst.
_FAILURE_STANDS = timedelta(minutes=1)


class RegistryEvent(BaseModel):
    """A registry webhook. Its other fields are ignored."""

    entity: str
    action: str
    data: dict[str, Any]


def resolve(backend: Backend, text: str) -> JobRecord:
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


def is_signed(settings: Settings, headers: Mapping[str, str], body: bytes) -> bool:
    """MLflow signs as Standard Webhooks do, but names the headers differently."""
    if settings.mlflow_webhook_secret is None:
        return False
    names = {"id": "Delivery-Id", "timestamp": "Timestamp", "signature": "Signature"}
    standard = {f"webhook-{k}": headers.get(f"X-MLflow-{name}", "") for k, name in names.items()}
    with suppress(WebhookVerificationError, ValueError):
        secret = settings.mlflow_webhook_secret.get_secret_value().encode()
        Webhook(secret).verify(body, standard)
        return True
    return False


def receive(backend: Backend, event: RegistryEvent) -> str:
    """Import the version that an event is about. Returns what was done, in words."""
    name, version = event.data.get("name"), event.data.get("version")
    if not (event.entity.startswith("model_version") and name and version):
        return "Ignored: the event names no model version."
    try:
        return f"It is {resolve(backend, str(Uri(str(name), str(version)))).model.id}."
    except InputError as error:
        return f"Ignored: {error}"


def origin(backend: Backend, model: ModelRecord) -> Uri:
    """The MLflow version that a model is, or that it descends from."""
    Registry(backend.settings)
    ancestor = model
    while ancestor.source is None and ancestor.parent is not None:
        ancestor = models.get(backend, ancestor.parent).model
    if ancestor.source is None:
        raise Conflict(
            f"{model.id} did not come from MLflow, so it has no place there.", "model_id"
        )
    return Uri.parse(ancestor.source)


def request_log(backend: Backend, fix_id: str, receipt: Receipt | None) -> JobRecord:
    model = transfers.finished_fix(backend, fix_id).model
    uri = str(origin(backend, model))
    return transfers.start(backend, model, "log_fix", receipt, fix_id=fix_id, uri=uri)


def request_version(backend: Backend, model_id: str, receipt: Receipt | None) -> JobRecord:
    models.result_of(registration := models.get(backend, model_id, exact=True))
    if (model := registration.model).parent is None:
        raise Conflict(f"{model.id} is not a refit, so MLflow would learn nothing.", "model_id")
    uri = str(origin(backend, model))
    return transfers.start(backend, model, "register_version", receipt, uri=uri)
