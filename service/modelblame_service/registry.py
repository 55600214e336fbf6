"""Find the model that a body or a query names."""

from modelblame_service import models
from modelblame_service.backend import Backend
from modelblame_service.store.tables import JobRecord


def resolve(backend: Backend, model_id: str) -> JobRecord:
    return models.get(backend, model_id)
