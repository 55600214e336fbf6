"""Routes that outside servers call, and the jobs that call them: transfers and callbacks.

What a hook ignores still gets a 200, or it would be sent again.
"""

from flask import Response
from pydantic import BaseModel

from modelblame.contract.resources import TransferJob
from modelblame_service.integrations import alerts, callbacks, label_studio, mlflow
from modelblame_service.web.api.jobs import JobPath, Starting, accepted, add_job_routes
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend, caller

hook_routes = Routes("hooks")
transfer_routes = Routes("transfers")
callback_routes = Routes("callbacks")


class Note(BaseModel):
    note: str


@hook_routes.on("POST", "/hooks/alertmanager", "reporter", {200: alerts.AlertOutcome})
def receive_alerts(body: alerts.Notification) -> alerts.AlertOutcome:
    """Start one fix for each firing alert that has the label model_id"""
    return alerts.receive(backend(), body, caller())


@hook_routes.on("POST", "/hooks/mlflow", "admin", {200: Note}, signed=mlflow.is_signed)
def receive_mlflow_event(body: mlflow.RegistryEvent) -> Note:
    """Import a new model version. MLflow's signature stands in for a token"""
    return Note(note=mlflow.receive(backend(), body))


@hook_routes.on(
    "POST", "/hooks/label-studio", "reviewer", {200: Note}, signed=label_studio.is_signed
)
def receive_label_studio_event(body: label_studio.AnnotationEvent) -> Note:
    """Read a task's annotations. The webhook's own credential stands in for a token"""
    return Note(note=label_studio.receive(backend(), body))


@transfer_routes.on("POST", "/fixes/<id>/mlflow", "admin", {202: TransferJob})
def log_fix_in_mlflow(path: JobPath, header: Starting) -> Response:
    """Log a fix to the run that trained its model"""
    return accepted(mlflow.request_log(backend(), path.id, header.receipt()), header)


@transfer_routes.on("POST", "/models/<id>/mlflow", "admin", {202: TransferJob})
def register_refit_in_mlflow(path: ModelPath, header: Starting) -> Response:
    """Register a refit as a new version of the MLflow model that it descends from"""
    return accepted(mlflow.request_version(backend(), path.id, header.receipt()), header)


@transfer_routes.on("POST", "/fixes/<id>/label-studio", "reviewer", {202: TransferJob})
def send_fix_to_label_studio(
    path: JobPath, body: label_studio.TasksRequest, header: Starting
) -> Response:
    """Send a fix's rows to the model's project as tasks. No row is sent twice"""
    return accepted(label_studio.request_tasks(backend(), path.id, body, header.receipt()), header)


@transfer_routes.on("POST", "/label-studio/sync", "reviewer", {202: TransferJob})
def sync_label_studio(body: label_studio.SyncRequest, header: Starting) -> Response:
    """Read all of a project's annotations, which recovers those that its webhook missed"""
    return accepted(label_studio.request_sync(backend(), body, header.receipt()), header)


add_job_routes(transfer_routes, "transfer", TransferJob)
add_job_routes(callback_routes, "callback", callbacks.CallbackJob, "admin")
