"""Bring Redis in line with SQL, and take back the jobs of workers that died."""

import logging
from contextlib import suppress

from redis import RedisError
from sqlalchemy import select

from modelblame_service.jobs import lifecycle
from modelblame_service.logs import log
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, now


def announce(backend: Backend, job: JobRecord) -> None:
    """Tell the workers of a job just committed. If Redis is down, a later sweep will."""
    if backend.broker is not None and job.status == "queued":
        with suppress(RedisError):
            backend.broker.enqueue(job.queue, job.id)


def sweep(backend: Backend) -> None:
    """Safe to run at any time, from any number of processes."""
    _expire_leases(backend)
    if (broker := backend.broker) is None:
        return
    with backend.database.reading() as session:
        query = select(JobRecord.queue, JobRecord.id).where(lifecycle.runnable())
        query = query.where(JobRecord.queue != "callbacks").order_by(JobRecord.key)
        due = session.execute(query).all()
    try:
        waiting = {queue: broker.waiting(queue) for queue in {queue for queue, _ in due}}
        for queue, job_id in due:
            if job_id not in waiting[queue]:
                broker.enqueue(queue, job_id)
    except RedisError:
        log("Redis is not answering; jobs stay queued", logging.WARNING, queued=len(due))


def _expire_leases(backend: Backend) -> None:
    expired = select(JobRecord).where(JobRecord.status == "running", JobRecord.due_at < now())
    with backend.database.reading() as session:
        if session.scalar(expired.limit(1)) is None:
            return
    with backend.database.writing() as session:
        for job in session.scalars(expired):
            log("lease expired", logging.WARNING, job_id=job.id, attempt=job.attempt)
            lifecycle.interrupt(session, job)
