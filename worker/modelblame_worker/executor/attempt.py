"""Run one attempt at a job, and write down how it ended."""

import logging

from modelblame_service.jobs import lifecycle
from modelblame_service.logs import log
from modelblame_service.problems import problem_for
from modelblame_service.store.backend import Backend
from modelblame_worker.cache import Cache
from modelblame_worker.context import JobContext
from modelblame_worker.jobs import JOBS


def run(backend: Backend, job_id: str, attempt: int, cache: Cache) -> str | None:
    """The status that it gave the job, or None if the job was no longer this attempt's."""
    with backend.database.reading() as session:
        if (job := lifecycle.held(session, job_id, attempt, with_request=True)) is None:
            return None
    context = JobContext(backend, job_id, attempt, job.model, job.request, cache)
    try:
        result = context.stored(JOBS[job.kind](context))
        with backend.database.writing() as session:
            if job := lifecycle.held(session, job_id, attempt):
                lifecycle.succeed(session, job, result)
    except Exception as error:  # noqa: BLE001 - every failure must reach the job's record
        if problem_for(error).status >= 500:
            log("job met an error", logging.ERROR, error)
            cache.spoilt = True
        with backend.database.writing() as session:
            if job := lifecycle.held(session, job_id, attempt):
                lifecycle.fail_or_retry(session, job, error, backend.settings)
    return None if job is None else job.status
