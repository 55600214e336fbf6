"""Routes that send to, and fetch from, MLflow and Label Studio."""

from flask import Response

from modelblame.contract.resources import TransferJob
from modelblame_service.domain.versions import transfers
from modelblame_service.integrations import label_studio, mlflow
from modelblame_service.web.api.jobs import JobPath, Starting, accepted, add_job_routes
from modelblame_service.web.api.models import ModelPath
from modelblame_service.web.api.routing import Routes
from modelblame_service.web.context import backend

routes = Routes("transfers")


@routes.on("POST", "/fixes/<id>/mlflow", "admin", {202: TransferJob})
def log_fix_in_mlflow(path: JobPath, header: Starting) -> Response:
    """Log a fix to the run that trained its model"""
    return accepted(mlflow.request_log(backend(), path.id, header.receipt()), header)


@routes.on("POST", "/models/<id>/mlflow", "admin", {202: TransferJob})
def register_refit_in_mlflow(path: ModelPath, header: Starting) -> Response:
    """Register a refit as a new version of the MLflow model that it descends from"""
    return accepted(mlflow.request_version(backend(), path.id, header.receipt()), header)


@routes.on("POST", "/fixes/<id>/label-studio", "reviewer", {202: TransferJob})
def send_fix_to_label_studio(
    path: JobPath, body: label_studio.TasksRequest, header: Starting
) -> Response:
    """Send a fix's rows to the model's project as tasks. No row is sent twice"""
    return accepted(label_studio.request_tasks(backend(), path.id, body, header.receipt()), header)


@routes.on("POST", "/label-studio/sync", "reviewer", {202: TransferJob})
def sync_label_studio(body: label_studio.SyncRequest, header: Starting) -> Response:
    """Read all of a project's annotations, which recovers those that its webhook missed"""
    return accepted(label_studio.request_sync(backend(), body, header.receipt()), header)


add_job_routes(routes, "transfer", TransferJob, transfers.describe)
