"""Routes that outside servers call. What is ignored still gets a 200, or it would be sent again."""

from flask import Response
from pydantic import BaseModel

from modelblame_service.integrations import alerts, label_studio, mlflow
from modelblame_service.web.api.routing import Routes, as_json
from modelblame_service.web.context import backend, caller

routes = Routes("hooks")


class Note(BaseModel):
    note: str


@routes.on("POST", "/hooks/alertmanager", "reporter", {200: alerts.AlertOutcome})
def receive_alerts(body: alerts.Notification) -> Response:
    """Start one fix for each firing alert that has the label model_id"""
    return as_json(alerts.receive(backend(), body, caller()))


@routes.on("POST", "/hooks/mlflow", "admin", {200: Note}, signed=mlflow.is_signed)
def receive_mlflow_event(body: mlflow.RegistryEvent) -> Response:
    """Import a new model version. MLflow's signature stands in for a token"""
    return as_json(Note(note=mlflow.receive(backend(), body)))


@routes.on("POST", "/hooks/label-studio", "reviewer", {200: Note}, signed=label_studio.is_signed)
def receive_label_studio_event(body: label_studio.AnnotationEvent) -> Response:
    """Read a task's annotations. The webhook's own credential stands in for a token"""
    return as_json(Note(note=label_studio.receive(backend(), body)))
