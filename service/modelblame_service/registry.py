"""Find the model that a body or a query names, here or in an outside registry."""

from modelblame_service import models
from modelblame_service.backend import Backend
from modelblame_service.integrations import mlflow
from modelblame_service.integrations.mlflow_api import SCHEME
from modelblame_service.store.tables import JobRecord


def resolve(backend: Backend, model_id: str) -> JobRecord:
    if model_id.startswith(SCHEME):
        return mlflow.resolve(backend, model_id)
    return models.get(backend, model_id)
