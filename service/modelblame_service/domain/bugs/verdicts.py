"""Whether a bug is open for a version. Only a worker can run the model, so that takes a job."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Select, case, func, select, update
from sqlalchemy.orm import Mapped, Session

from modelblame_service.domain import models
from modelblame_service.jobs import dispatch, lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import BugRecord, JobRecord, ModelRecord, VerdictRecord

STATUS = case((VerdictRecord.closed, "closed"), else_=func.coalesce(VerdictRecord.finding, "open"))
_JUDGED = VerdictRecord.closed | VerdictRecord.finding.is_not(None)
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
    """By id, the open bugs of each ready version, with those that it has yet to check."""
    return _all_but(session, ModelRecord.settled_bugs, names)


def unchecked_counts(session: Session, names: Sequence[str]) -> dict[str, int]:
    """By id, the bugs of each ready version that count as open only until it checks them."""
    return _all_but(session, ModelRecord.judged_bugs, names)


def _all_but(session: Session, kept: Mapped[int], names: Sequence[str] | None) -> dict[str, int]:
    """It reads no verdicts."""
    bugs = select(BugRecord.name, func.count().label("total")).group_by(BugRecord.name)
    versions = models.registrations().where(JobRecord.status == "succeeded")
    if names is not None:
        bugs = bugs.where(BugRecord.name.in_(names))
        versions = versions.where(ModelRecord.name.in_(names))
    totals = bugs.subquery()
    query = versions.outerjoin(totals, totals.c.name == ModelRecord.name).with_only_columns(
        ModelRecord, func.coalesce(totals.c.total, 0) - kept
    )
    return {model.id: count for model, count in session.execute(query)}


@contextmanager
def changing(
    session: Session, keys: Sequence[int], only: ModelRecord | None = None
) -> Iterator[None]:
    """Every change to these bugs' verdicts is made inside this, which keeps the counts true."""
    counted = (func.count().filter(STATUS.not_in(["open"])), func.count().filter(_JUDGED))
    query = select(VerdictRecord.model_key, *counted).where(VerdictRecord.bug_key.in_(keys))
    if only is not None:
        query = query.where(VerdictRecord.model_key == only.key)
    query = query.group_by(VerdictRecord.model_key)
    before = {key: own for key, *own in session.execute(query)}
    yield
    session.flush()
    after = {key: own for key, *own in session.execute(query)}
    for key in before | after:
        settled, judged = map(operator.sub, after.get(key, (0, 0)), before.get(key, (0, 0)))
        if settled or judged:
            own = update(ModelRecord).filter_by(key=key)
            session.execute(
                own.values(
                    settled_bugs=ModelRecord.settled_bugs + settled,
                    judged_bugs=ModelRecord.judged_bugs + judged,
                )
            )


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
