"""Whether a bug is open for a version. Only a worker can run the model, so that takes a job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Select, case, func, select, update
from sqlalchemy.orm import Session

from modelblame_service.domain import models
from modelblame_service.jobs import dispatch, lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import BugRecord, JobRecord, ModelRecord, VerdictRecord

STATUS = case((VerdictRecord.closed, "closed"), else_=func.coalesce(VerdictRecord.finding, "open"))
# Older versions are checked when someone asks for their bugs.
_NEWEST_VERSIONS = 3
# A check of more bugs than this would hold up the fixes behind it.
_MOST_QUICK = 2000


def bugs_of(model: ModelRecord, *columns: Any) -> Select[Any]:
    """The name's bugs, each joined to this version's verdict if it has one."""
    own = (VerdictRecord.bug_key == BugRecord.key) & (VerdictRecord.model_key == model.key)
    found = select(*columns or [BugRecord]).select_from(BugRecord).outerjoin(VerdictRecord, own)
    return found.where(BugRecord.name == model.name)


def unchecked(model: ModelRecord) -> Select[BugRecord]:
    return bugs_of(model).where(VerdictRecord.finding.is_(None)).order_by(BugRecord.key)


def count_unchecked(session: Session, model: ModelRecord, most: int) -> int:
    some = unchecked(model).with_only_columns(BugRecord.key).limit(most).subquery()
    return session.scalar(select(func.count()).select_from(some)) or 0


def counts(session: Session, model: ModelRecord) -> dict[str, int]:
    statuses = bugs_of(model, STATUS.label("status")).subquery()
    query = select(statuses.c.status, func.count()).group_by(statuses.c.status)
    return dict(session.execute(query).all())


def open_counts(session: Session, names: Sequence[str] | None = None) -> dict[str, int]:
    """By id, the open bugs of each ready version. It reads no verdicts."""
    bugs = select(BugRecord.name, func.count().label("total")).group_by(BugRecord.name)
    versions = models.registrations().where(JobRecord.status == "succeeded")
    if names is not None:
        bugs = bugs.where(BugRecord.name.in_(names))
        versions = versions.where(ModelRecord.name.in_(names))
    totals = bugs.subquery()
    query = versions.outerjoin(totals, totals.c.name == ModelRecord.name).with_only_columns(
        ModelRecord, func.coalesce(totals.c.total, 0) - ModelRecord.settled_bugs
    )
    return {model.id: count for model, count in session.execute(query)}


@contextmanager
def changing(
    session: Session, keys: Sequence[int], only: ModelRecord | None = None
) -> Iterator[None]:
    """Every change to these bugs' verdicts is made inside this, which keeps `settled_bugs` true."""
    query = select(VerdictRecord.model_key, func.count()).group_by(VerdictRecord.model_key)
    query = query.where(VerdictRecord.bug_key.in_(keys), STATUS.not_in(["open"]))
    if only is not None:
        query = query.where(VerdictRecord.model_key == only.key)
    before = dict(session.execute(query).all())
    yield
    session.flush()
    after = dict(session.execute(query).all())
    for key in before | after:
        if more := after.get(key, 0) - before.get(key, 0):
            settled = ModelRecord.settled_bugs + more
            session.execute(update(ModelRecord).filter_by(key=key).values(settled_bugs=settled))


def of(session: Session, model: ModelRecord, keys: Sequence[int]) -> dict[int, VerdictRecord]:
    """This version's verdicts on some bugs, by the bugs' keys. Those that it lacks are blank."""
    query = select(VerdictRecord).filter_by(model_key=model.key)
    kept = {v.bug_key: v for v in session.scalars(query.where(VerdictRecord.bug_key.in_(keys)))}
    return {k: kept.get(k) or VerdictRecord(model_key=model.key, bug_key=k) for k in keys}


def request(backend: Backend, model: ModelRecord) -> JobRecord | None:
    """The job that will check this version's unchecked bugs, if it has any."""
    with backend.database.reading() as session:
        if not (backlog := count_unchecked(session, model, _MOST_QUICK + 1)):
            return None
    lane: lifecycle.Lane = "quick" if backlog <= _MOST_QUICK else "slow"
    waiting = select(JobRecord).filter_by(model_key=model.key, kind="bug_check", status="queued")
    with backend.database.writing() as session:
        if job := session.scalar(waiting.limit(1)):
            return job
        job = lifecycle.add(session, "bug_check", lane, models.find(session, model.id).model, {})
    dispatch.announce(backend, job)
    return job


def request_from(backend: Backend, model: ModelRecord) -> None:
    """Check new bugs on the version that they were reported for, and on the newest ones."""
    with backend.database.reading() as session:
        newest = models.usable_versions(session, model.name)[:_NEWEST_VERSIONS]
    for version in {version.key: version for version in (model, *newest)}.values():
        request(backend, version)
