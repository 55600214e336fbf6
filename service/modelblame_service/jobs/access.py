"""What callers do with any kind of job: submit, read, wait, cancel and delete."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.resources import ENDED, Job
from modelblame.errors import show
from modelblame_service.jobs import dispatch, lifecycle
from modelblame_service.problems import Conflict, NotFound
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.receipts import Receipt, issued, once
from modelblame_service.store.tables import JobRecord, ModelRecord

T = TypeVar("T")
J = TypeVar("J", bound=Job)


@dataclass(frozen=True)
class Patience:
    """How long a caller may wait. `alive` turns false when the server is stopping."""

    seconds: float
    alive: Callable[[], bool]


def submit(
    backend: Backend, receipt: Receipt | None, create: Callable[[Session], JobRecord]
) -> JobRecord:
    """Once this returns, the job is committed and will not be lost."""

    def create_if_there_is_room() -> str:
        lifecycle.require_room(session, backend.settings.max_queued_jobs)
        return create(session).id

    with backend.database.writing() as session:
        job = require(session, once(session, receipt, create_if_there_is_room))
    dispatch.announce(backend, job)
    return job


def repeated(backend: Backend, receipt: Receipt | None) -> JobRecord | None:
    """The job that this request made before. Ask before work whose outcome may have changed."""
    if receipt is None:
        return None
    with backend.database.reading() as session:
        return None if (job_id := issued(session, receipt)) is None else require(session, job_id)


def require_room(backend: Backend, receipt: Receipt | None) -> None:
    """Refuse before files are copied. `submit` decides, since a repeated request needs no room."""
    with backend.database.reading() as session:
        lifecycle.require_room(session, backend.settings.max_queued_jobs + (receipt is not None))


def require(session: Session, job_id: str, kind: str | None = None) -> JobRecord:
    job = lifecycle.find(session, job_id)
    if job is None or kind not in (None, job.kind):
        missing = f"There is no {kind or 'job'} {show(job_id)}"
        if kind and (how := events.describe_deletion(session, kind, job_id)):
            raise NotFound(f"{missing} any more. It was {how}.", "id", job_id)
        reasons = "If there was, it has expired, or was deleted with its version of the model."
        raise NotFound(f"{missing}. {reasons}", "id", job_id)
    return job


def get(backend: Backend, job_id: str, kind: str | None = None) -> JobRecord:
    with backend.database.reading() as session:
        return require(session, job_id, kind)


def request_of(backend: Backend, job_id: str, kind: str) -> dict[str, Any]:
    with backend.database.reading() as session:
        return require(session, job_id, kind).request


def wait(backend: Backend, job: JobRecord, patience: Patience) -> JobRecord:
    """Redis soon forgets that a job ended, so one that has is returned at once."""
    start = time.monotonic()
    while job.status not in ENDED:
        dispatch.await_end(backend, job.id, time.monotonic() - start)
        job = get(backend, job.id)
        if time.monotonic() - start >= patience.seconds or not patience.alive():
            break
    return job


def page(
    backend: Backend, kind: str, model: ModelRecord | None, query: PageQuery
) -> Page[JobRecord]:
    found = select(JobRecord).where(JobRecord.kind == kind)
    if model is not None:
        found = found.where(JobRecord.model_key == model.key)
    with backend.database.reading() as session:
        return page_of(session, JobRecord, found, query)


def cancel(backend: Backend, job_id: str, kind: str | None = None) -> JobRecord:
    with backend.database.writing() as session:
        lifecycle.cancel(session, job := require(session, job_id, kind))
    dispatch.withdraw(backend, job)
    return job


def delete(backend: Backend, job_id: str, kind: str, person: str) -> None:
    with backend.database.writing() as session:
        lifecycle.leave_line(session, job := require(session, job_id, kind))
        events.add(session, job.model, person, "deleted", kind, job.id)
        session.delete(job)
    dispatch.withdraw(backend, job)


def require_result(result: T | None) -> T:
    if result is None:
        raise Conflict("The job has no result. Wait for it to succeed.")
    return result


def describe(resource: type[J], job: JobRecord, own: dict[str, Any] | None = None) -> J:
    """A job as its resource. `own` has the fields that the job's row lacks."""
    names = ("id", "status", "progress", "stage", "created_at", "started_at", "finished_at")
    fields = {name: getattr(job, name) for name in (*names, "result", "error")}
    return resource.model_validate(fields | job.about | {"model_id": job.model.id} | (own or {}))
