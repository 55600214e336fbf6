"""Calls that have the service talk to MLflow and Label Studio."""

from typing import Any

from modelblame.client.transport import Transport, path_of
from modelblame.contract.resources import TransferJob


class TransferCalls:
    _transport: Transport

    def log_fix_in_mlflow(self, fix_id: str, *, wait: bool = True) -> TransferJob:
        """Log a fix to the run that trained its model."""
        return self._transfer(path_of("fixes", fix_id, "mlflow"), wait)

    def register_in_mlflow(self, model_id: str, *, wait: bool = True) -> TransferJob:
        """Register a refit as a new version of the MLflow model that it descends from."""
        return self._transfer(path_of("models", model_id, "mlflow"), wait)

    def send_to_label_studio(
        self, fix_id: str, *, show_suggestion: bool = False, wait: bool = True
    ) -> TransferJob:
        """Send a fix's rows to its model's project as tasks. No row is sent twice."""
        path = path_of("fixes", fix_id, "label-studio")
        return self._transfer(path, wait, show_suggestion=show_suggestion)

    def sync_label_studio(
        self, project: int, *, model_id: str | None = None, wait: bool = True
    ) -> TransferJob:
        """Read a project's annotations. `model_id` links a project of production predictions."""
        path = path_of("label-studio", "sync")
        return self._transfer(path, wait, project=project, model_id=model_id)

    def get_transfer(self, transfer_id: str, *, wait: bool = False) -> TransferJob:
        """A transfer as it stands."""
        return self._transport.job(TransferJob, "GET", path_of("transfers", transfer_id), wait)

    def _transfer(self, path: str, wait: bool, **body: Any) -> TransferJob:
        return self._transport.job(TransferJob, "POST", path, wait, json=body)
