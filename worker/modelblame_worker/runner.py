"""Run one job, by its id. This is the function that the API enqueues, and it runs in a child."""

import logging
import signal
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from modelblame_service.backend import Backend
from modelblame_service.jobs import lifecycle
from modelblame_service.logs import log
from modelblame_service.problems import problem_for
from modelblame_service.processes import die_with_parent
from modelblame_service.settings import load_settings
from modelblame_worker.integrations import label_studio_sync, mlflow_import
from modelblame_worker.jobs import (
    bug_check,
    comparison,
    evaluation,
    fix,
    refit,
    registration,
    transfer,
)
from modelblame_worker.running import Running, as_json

#: Each kind of job is a function that returns its result.
JOBS: dict[str, Callable[[Running], Any]] = {
    "registration": registration.run,
    "refit": refit.run,
    "bug_check": bug_check.run,
    "fix": fix.run,
    "comparison": comparison.run,
    "evaluation": evaluation.run,
    "import": mlflow_import.run,
    "annotation": label_studio_sync.run,
    "transfer": transfer.run,
}


@cache
def backend() -> Backend:
    return Backend.connect(load_settings(), forking=True)


def run_job(job_id: str, attempt: int) -> None:
    die_with_parent(signal.SIGKILL)
    warnings.simplefilter("ignore")  # The libraries' warnings can quote rows.
    with backend().database.reading() as session:
        if (job := lifecycle.held(session, job_id, attempt)) is None:
            return
        running = Running(backend(), job_id, attempt, job.model, job.request)
    try:
        result = as_json(JOBS[job.kind](running))
        with backend().database.writing() as session:
            if job := lifecycle.held(session, job_id, attempt):
                lifecycle.succeed(session, job, result)
    except Exception as error:  # noqa: BLE001 - every failure must reach the job's record
        if problem_for(error).status >= 500:
            log("job met an error", logging.ERROR, error)
        with backend().database.writing() as session:
            if job := lifecycle.held(session, job_id, attempt):
                lifecycle.fail_or_retry(session, job, error, backend().settings)
