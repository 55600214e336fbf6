"""A job's states, and every move between them. Each function runs in the caller's transaction."""

import random
import uuid
from datetime import timedelta
from typing import Any, Literal, TypeAlias

from sqlalchemy import bindparam, exists, func, select, update
from sqlalchemy.orm import Session, aliased, undefer

from modelblame.contract.resources import ENDED, Problem, Status
from modelblame_service import logs
from modelblame_service.problems import Busy, Conflict, Unavailable, problem, problem_for
from modelblame_service.settings import Settings
from modelblame_service.store.tables import JobRecord, ModelRecord, now

#: Quick jobs have workers of their own, so that they never wait behind slow ones.
#: Callbacks need no model, so the API's processes deliver them and no worker waits on one.
Lane: TypeAlias = Literal["quick", "slow", "callbacks"]

MOST_CRASHES = 3
_LONGEST_PAUSE_SECONDS = 3600

# Every job passes through these, and a statement takes longer to build than to run.
_EARLIER = aliased(JobRecord)
#: Whether a job may start at the time of the statement.
RUNNABLE = (
    (JobRecord.status == "queued")
    & (JobRecord.due_at <= bindparam("now", callable_=now))
    & ~exists().where(_EARLIER.id == JobRecord.after, _EARLIER.status.not_in(ENDED))
)
_BY_ID = select(JobRecord).where(JobRecord.id == bindparam("id"))
_TO_CLAIM = _BY_ID.where(RUNNABLE)
_WITH_REQUEST = _BY_ID.options(undefer(JobRecord.request))
_QUEUED = select(func.count()).where(JobRecord.status == "queued", JobRecord.queue != "callbacks")


def new_id() -> str:
    return uuid.uuid4().hex


def queue_name(runtime: str | None, lane: str) -> str:
    return f"{runtime}.{lane}" if runtime and lane != "callbacks" else lane


def require_room(session: Session, most: int) -> None:
    queued = session.scalar(_QUEUED) or 0
    if queued >= most:
        raise Busy(
            f"{queued:,} jobs are queued, which is the limit (MODELBLAME_MAX_QUEUED_JOBS). "
            "Try again shortly, or add workers."
        )


def add(
    session: Session,
    kind: str,
    lane: Lane,
    model: ModelRecord,
    request: dict[str, Any],
    job_id: str | None = None,
    about: dict[str, Any] | None = None,
) -> JobRecord:
    """Any job but a model's own waits for that one, and a slow one for holdouts sent before it."""
    after = None if job_id == model.job_id else model.job_id
    if after is not None and lane == "slow":
        after = coming_holdout(session, model) or after
    job = JobRecord(
        id=job_id or new_id(),
        kind=kind,
        queue=queue_name(model.fields.get("runtime"), lane),
        model=model,
        after=after,
        request=request,
        about=about or {},
        request_id=logs.bound("request_id"),
    )
    session.add(job)
    session.flush()
    return job


def coming_holdout(session: Session, model: ModelRecord) -> str | None:
    """The id of the last holdout job that has not ended. Each waits for the one before it."""
    query = select(JobRecord.id).filter_by(model_key=model.key, kind="holdout")
    query = query.where(JobRecord.status.not_in(ENDED)).order_by(JobRecord.key.desc())
    return session.scalar(query.limit(1))


def leave_line(session: Session, job: JobRecord) -> None:
    """Those that wait for this job wait instead for what it waited for."""
    behind = update(JobRecord).filter_by(status="queued", after=job.id)
    session.execute(behind.values(after=job.after))


def find(session: Session, job_id: str, with_request: bool = False) -> JobRecord | None:
    return session.scalar(_WITH_REQUEST if with_request else _BY_ID, {"id": job_id})


def is_quick(job: JobRecord) -> bool:
    return job.queue.rpartition(".")[2] == "quick"


def next_runnable(session: Session, queues: list[str]) -> str | None:
    query = select(JobRecord.id).where(JobRecord.queue.in_(queues), RUNNABLE)
    return session.scalar(query.order_by(JobRecord.queue != queues[0], JobRecord.key).limit(1))


def claim(session: Session, job_id: str, lease_seconds: float) -> JobRecord | None:
    """Start a new attempt, unless the job is not there to be run."""
    job = session.scalar(_TO_CLAIM, {"id": job_id})
    if job is not None:
        job.status, job.stage, job.progress, job.result = "running", None, 0.0, None
        job.attempt, job.started_at = job.attempt + 1, now()
        renew(job, lease_seconds)
    return job


def held(
    session: Session, job_id: str, attempt: int, with_request: bool = False
) -> JobRecord | None:
    """The job, if this attempt may still write to it."""
    job = find(session, job_id, with_request)
    return job if job is not None and (job.status, job.attempt) == ("running", attempt) else None


def renew(job: JobRecord, seconds: float) -> None:
    job.due_at = now() + timedelta(seconds=seconds)


def succeed(session: Session, job: JobRecord, result: dict[str, Any]) -> None:
    job.result, job.progress = result, 1.0
    _end(session, job, "succeeded")


def fail(session: Session, job: JobRecord, error: Problem) -> None:
    job.result, job.error = None, error.model_dump(mode="json")
    _end(session, job, "failed")


def fail_or_retry(session: Session, job: JobRecord, error: Exception, settings: Settings) -> None:
    """Only an outside server's trouble is worth another try. The pause doubles, with jitter."""
    if not isinstance(error, Unavailable):
        return fail(session, job, problem_for(error))
    if job.attempt >= settings.max_tries:
        return fail(session, job, problem(502, f"{error} Gave up after {job.attempt} tries."))
    pause = min(settings.retry_seconds * 2 ** min(job.attempt - 1, 30), _LONGEST_PAUSE_SECONDS)
    return requeue(job, f"{error} It will be tried again.", pause * random.uniform(0.75, 1.25))


def cancel(session: Session, job: JobRecord) -> None:
    """A running job's worker notices within a second, and kills it."""
    if job.status in ("succeeded", "failed"):
        raise Conflict(f"The job has already {job.status}, so it cannot be cancelled.")
    if job.status != "cancelled":
        leave_line(session, job)
        _end(session, job, "cancelled")


def requeue(job: JobRecord, why: str, delay_seconds: float = 0) -> None:
    job.status, job.stage, job.progress, job.result = "queued", why, 0.0, None
    renew(job, delay_seconds)


def interrupt(session: Session, job: JobRecord) -> None:
    """Its process or its worker died. Run it again, unless the job itself seems to be the cause."""
    job.failures += 1
    if job.failures < MOST_CRASHES:
        return requeue(job, "interrupted; it will run again")
    detail = (
        f"The job's process died {job.failures} times. The model's file may be damaged, or the "
        "worker may have too little memory."
    )
    return fail(session, job, problem(500, detail))


def _end(session: Session, job: JobRecord, status: Status) -> None:
    job.status, job.stage, job.finished_at, job.just_ended = status, None, now(), True
