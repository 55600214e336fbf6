"""Run one job, by its id, in the child process that was forked for it."""

import logging
import signal
import warnings
from functools import cache

from modelblame_service.jobs import lifecycle
from modelblame_service.logs import log
from modelblame_service.problems import problem_for
from modelblame_service.runtime.processes import die_with_parent
from modelblame_service.settings import load_settings
from modelblame_service.store.backend import Backend
from modelblame_worker.context import JobContext
from modelblame_worker.jobs import (
    JOBS,
)


@cache
def backend() -> Backend:
    return Backend.connect(load_settings(), forking=True)


def run_job(job_id: str, attempt: int) -> None:
    die_with_parent(signal.SIGKILL)
    warnings.simplefilter("ignore")  # The libraries' warnings can quote rows.
    with backend().database.reading() as session:
        if (job := lifecycle.held(session, job_id, attempt)) is None:
            return
        context = JobContext(backend(), job_id, attempt, job.model, job.request)
    try:
        result = context.stored(JOBS[job.kind](context))
        with backend().database.writing() as session:
            if job := lifecycle.held(session, job_id, attempt):
                lifecycle.succeed(session, job, result)
    except Exception as error:  # noqa: BLE001 - every failure must reach the job's record
        if problem_for(error).status >= 500:
            log("job met an error", logging.ERROR, error)
        with backend().database.writing() as session:
            if job := lifecycle.held(session, job_id, attempt):
                lifecycle.fail_or_retry(session, job, error, backend().settings)
