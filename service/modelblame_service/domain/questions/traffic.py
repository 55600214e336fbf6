"""What fixes and diagnoses share when they are asked about traffic."""

from modelblame.contract.complaints import AboutTraffic
from modelblame.errors import InputError
from modelblame_service.domain.traffic.reading import newest
from modelblame_service.domain.versions import models
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord


def has_traffic(backend: Backend, registration: JobRecord) -> bool:
    model = registration.model
    return not model.is_language and newest(backend, model.name) is not None


def check_traffic(backend: Backend, registration: JobRecord, request: AboutTraffic) -> None:
    """Refuse now what the worker would refuse later, short of reading any traffic."""
    if request.names_traffic:
        models.refuse_language(registration.model, "Traffic", "traffic")
    if request.complaint is not None and (model := models.result_of(registration)) is not None:
        request.complaint.check(model.signature)
    if request.names_traffic and not has_traffic(backend, registration):
        raise InputError(
            f"{registration.model.name} has no traffic. Send some to POST /v1/predictions.",
            "traffic",
        )
