"""Whether a bug is open for a version. Only a worker can run the model, so that takes a job."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Select, case, false, func, select, true, update
from sqlalchemy.orm import Session, aliased

from modelblame.contract.resources import BugsSince
from modelblame_service.domain.versions import models
from modelblame_service.jobs import dispatch, lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import (
    BugRecord,
    BugTotalRecord,
    JobRecord,
    ModelRecord,
    VerdictRecord,
)

STATUS = case((VerdictRecord.closed, "closed"), else_=func.coalesce(VerdictRecord.finding, "open"))
_COUNTS = {
    "open": ModelRecord.open_bugs,
    "fixed": ModelRecord.fixed_bugs,
    "closed": ModelRecord.closed_bugs,
    "unusable": ModelRecord.unusable_bugs,
}
# Older versions are checked when someone asks for their bugs.
_NEWEST_VERSIONS = 3
# A check of more bugs than this would hold up the fixes behind it.
_MOST_QUICK, _MOST_QUICK_COMPLETIONS = 2000, 10


def bugs_of(model: ModelRecord, *columns: Any) -> Select[Any]:
    """The name's bugs, each joined to this version's verdict if it has one."""
    own = (VerdictRecord.bug_key == BugRecord.key) & (VerdictRecord.model_key == model.key)
    found = select(*columns or [BugRecord]).select_from(BugRecord).outerjoin(VerdictRecord, own)
    return found.where(BugRecord.name == model.name)


def having(status: str) -> ColumnElement[bool]:
    """The verdicts of one status, as their index can find them. No unchecked bug is among them."""
    if status == "closed":
        return VerdictRecord.closed == true()
    return (VerdictRecord.closed == false()) & (VerdictRecord.finding == status)


def unchecked(session: Session, model: ModelRecord) -> list[int]:
    """The keys of the bugs without a finding. They tend to be the newest, so the scan ends soon."""
    query = bugs_of(model, BugRecord.key).where(VerdictRecord.finding.is_(None))
    most = None if _closed_unseen(session, model) else counts(session, model)["unchecked"]
    return sorted(session.scalars(query.order_by(BugRecord.key.desc()).limit(most)))


def counts(session: Session, model: ModelRecord) -> dict[str, int]:
    """By status, as the verdicts have it, and the rest as `unchecked`."""
    return counts_of(session, ModelRecord.key == model.key).get(model.id, defaultdict(int))


def counts_of(session: Session, versions: ColumnElement[bool]) -> dict[str, dict[str, int]]:
    """The same for some versions, by their ids. It reads no bug and no verdict."""
    total = func.coalesce(BugTotalRecord.total, 0)
    query = select(ModelRecord.name, ModelRecord.version, total, *_COUNTS.values()).where(versions)
    rows = session.execute(query.outerjoin(BugTotalRecord, BugTotalRecord.name == ModelRecord.name))
    return {
        f"{name}:{version}": dict(zip(_COUNTS, own, strict=True), unchecked=bugs - sum(own))
        for name, version, bugs, *own in rows
    }


def open_counts(session: Session) -> dict[str, int]:
    """By id, the open bugs of each ready version, with those that it has yet to check."""
    ready = ModelRecord.job_id.in_(select(JobRecord.id).filter_by(status="succeeded"))
    return {name: own["open"] + own["unchecked"] for name, own in counts_of(session, ready).items()}


def add_to_total(session: Session, name: str, change: int) -> None:
    """For every bug that is stored or deleted."""
    if kept := session.scalar(select(BugTotalRecord).filter_by(name=name)):
        kept.total += change
    else:
        session.add(BugTotalRecord(name=name, total=change))


@contextmanager
def changing(
    session: Session, keys: Sequence[int], only: ModelRecord | None = None
) -> Iterator[None]:
    """Every change to these bugs' verdicts is made inside this, which keeps the counts true."""
    owner, status = VerdictRecord.model_key, (VerdictRecord.closed, VerdictRecord.finding)
    query = select(owner, *status).where(VerdictRecord.bug_key.in_(keys))
    if only is not None:
        query = query.where(owner == only.key)

    def tally() -> Counter[tuple[int, str | None]]:
        rows = session.execute(query)
        return Counter((key, "closed" if closed else finding) for key, closed, finding in rows)

    before = tally()
    yield
    session.flush()
    (changes := tally()).subtract(before)
    for (key, name), change in changes.items():
        if name is not None and change:
            own = update(ModelRecord).filter_by(key=key)
            session.execute(own.values({_COUNTS[name]: _COUNTS[name] + change}))


def forget(session: Session, keys: Sequence[int]) -> None:
    """Have every version check these bugs again."""
    if keys:
        with changing(session, keys):
            stale = update(VerdictRecord).where(VerdictRecord.bug_key.in_(keys))
            session.execute(stale.values(finding=None, prediction=None, problem=None))


def of(session: Session, model: ModelRecord, keys: Sequence[int]) -> dict[int, VerdictRecord]:
    """This version's verdicts on some bugs, by the bugs' keys. Those that it lacks are blank."""
    query = select(VerdictRecord).filter_by(model_key=model.key)
    kept = {v.bug_key: v for v in session.scalars(query.where(VerdictRecord.bug_key.in_(keys)))}
    return {k: kept.get(k) or VerdictRecord(model_key=model.key, bug_key=k) for k in keys}


def first_outputs(session: Session, keys: Sequence[int]) -> dict[int, Any]:
    """By bug, the prediction of the oldest version that gets it wrong."""
    query = select(VerdictRecord.bug_key, VerdictRecord.prediction).filter_by(finding="open")
    query = query.where(VerdictRecord.bug_key.in_(keys)).order_by(VerdictRecord.model_key.desc())
    rows: Sequence[Any] = session.execute(query).all()
    return dict(rows)


def changes_since(session: Session, model: ModelRecord) -> BugsSince | None:
    """Against the version before it, over the bugs that both have checked and it has not closed."""
    if (earlier := models.previous(session, model)) is None:
        return None
    old, new = aliased(VerdictRecord), VerdictRecord
    query = select(old.finding, new.finding).join_from(new, old, old.bug_key == new.bug_key)
    query = query.where(old.model_key == earlier.key, new.model_key == model.key, ~new.closed)
    moves = Counter(map(tuple, session.execute(query)))
    gone, left, back = moves["open", "fixed"], moves["open", "open"], moves["fixed", "open"]
    found = BugsSince(since=earlier.id, gone=gone, left=left, back=back)
    return found if gone or left or back else None


def lane_for(backend: Backend, model: ModelRecord) -> lifecycle.Lane | None:
    """The lane for a job that checks this version's unchecked bugs, if it has any."""
    with backend.database.reading() as session:
        if not (backlog := counts(session, model)["unchecked"] or _closed_unseen(session, model)):
            return None
    most = _MOST_QUICK_COMPLETIONS if model.is_language else _MOST_QUICK
    return "quick" if backlog <= most else "slow"


def request(backend: Backend, model: ModelRecord) -> JobRecord | None:
    """The job that will check this version's unchecked bugs, if it has any."""
    if (lane := lane_for(backend, model)) is None:
        return None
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
        newest = models.usable_versions(session, model.name, _NEWEST_VERSIONS)
    for version in {version.key: version for version in (model, *newest)}.values():
        request(backend, version)


def _closed_unseen(session: Session, model: ModelRecord) -> bool:
    """Whether it has no prediction yet for some closed bug."""
    own = select(VerdictRecord.key).filter_by(model_key=model.key, closed=True, finding=None)
    return session.scalar(own.limit(1)) is not None
