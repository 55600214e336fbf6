"""MLflow's webhook, and the way back for fixes and refits. `domain.registry` imports versions."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from modelblame.errors import InputError
from modelblame_service.domain.versions import models, transfers
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.outbound.mlflow_registry import Registry, Uri
from modelblame_service.problems import Conflict
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord


class RegistryEvent(BaseModel):
    """A registry webhook. Its other fields are ignored."""

    entity: str
    action: str
    data: dict[str, Any]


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


def origin(backend: Backend, model: ModelRecord) -> ModelRecord:
    """The model itself if it is in MLflow, or else its nearest ancestor that is."""
    Registry(backend.settings)
    ancestor = model
    while ancestor.source is None and ancestor.parent is not None:
        ancestor = models.get(backend, ancestor.parent).model
    if ancestor.source is None:
        raise Conflict(
            f"{model.id} did not come from MLflow, so it has no place there.", "model_id"
        )
    return ancestor


def request_log(backend: Backend, fix_id: str, receipt: Receipt | None) -> JobRecord:
    model = transfers.finished_fix(backend, fix_id).model
    uri = origin(backend, model).source
    return transfers.start(backend, model, "log_fix", receipt, fix_id=fix_id, uri=uri)


def request_version(backend: Backend, model_id: str, receipt: Receipt | None) -> JobRecord:
    models.result_of(registration := models.get(backend, model_id, exact=True))
    if (model := registration.model).parent is None:
        raise Conflict(f"{model.id} is not a refit, so MLflow would learn nothing.", "model_id")
    uri = origin(backend, model).source
    return transfers.start(backend, model, "register_version", receipt, uri=uri)
