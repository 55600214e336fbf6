"""The transfer job. Each action is safe to run again after it was cut off."""

from collections.abc import Callable

from modelblame.contract.resources import TransferAction, TransferResult
from modelblame_worker.context import JobContext
from modelblame_worker.integrations import label_studio_sync, label_studio_tasks, mlflow_publish

_ACTIONS: dict[TransferAction, Callable[[JobContext], TransferResult]] = {
    "log_fix": mlflow_publish.log_fix,
    "register_version": mlflow_publish.register_version,
    "send_tasks": label_studio_tasks.run,
    "sync": label_studio_sync.run,
}


def run(job: JobContext) -> TransferResult:
    return _ACTIONS[job.request["action"]](job)
