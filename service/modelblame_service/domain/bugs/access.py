"""Read, choose, close and delete stored bugs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress, islice
from typing import Any, Literal, TypeAlias

from pydantic import Field
from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from modelblame.contract.conditions import Where
from modelblame.contract.language import are_messages, text_of
from modelblame.contract.resources import BugStatus, StoredBug
from modelblame.contract.team import Deed
from modelblame.data.tables.conditions import records_meet
from modelblame.data.tables.queries import query_of
from modelblame.errors import listing, show
from modelblame_service.domain.bugs import finding, verdicts
from modelblame_service.domain.bugs.storing import Content
from modelblame_service.domain.versions import models
from modelblame_service.jobs import access
from modelblame_service.problems import NotFound
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, count_up_to, page_of
from modelblame_service.store.tables import BugRecord, JobRecord, ModelRecord, VerdictRecord

Order: TypeAlias = Literal["newest", "oldest", "id"]
MOST_COUNTED = _FEW = 1000


class BugQuery(PageQuery):
    status: BugStatus | None = None
    search: str | None = Field(
        None,
        max_length=200,
        description="Words that a bug must all have, in its id, label, prediction or values. "
        "`age 47` looks for 47 in the column age. The bug with exactly this id comes first.",
    )


def checked(backend: Backend, registration: JobRecord, patience: access.Patience) -> ModelRecord:
    """The model, once its new bugs have been checked or the caller's patience has run out."""
    if registration.status == "succeeded" and (
        job := verdicts.request(backend, registration.model)
    ):
        access.wait(backend, job, patience)
    return registration.model


def page(
    backend: Backend, model: ModelRecord, query: BugQuery, order: Order = "newest"
) -> Page[StoredBug]:
    """Its `total` is None if a search finds more than `MOST_COUNTED` bugs."""
    with backend.database.reading() as session:
        wanted, by = _with_status(session, model, query.status, order)
        if search := (query.search or "").strip():
            exact = _with_id(session, wanted, search)
            wanted = wanted.where(finding.matching(session, model, search))
            total = count_up_to(session, wanted, MOST_COUNTED)
        else:
            exact, total = None, _count(session, model, query.status)
        found = page_of(session, BugRecord, wanted, query, by, order != "newest", exact)
        return replace(found, total=total).with_items(_describe(session, model, found.items))


def _with_id(session: Session, among: Select[BugRecord], search: str) -> BugRecord | None:
    # No id has a NUL character, and PostgreSQL refuses to be asked for one.
    return None if "\0" in search else session.scalar(among.where(BugRecord.id == search))


def _count(session: Session, model: ModelRecord, status: BugStatus | None) -> int:
    counts = verdicts.counts(session, model)
    if status is None:
        return sum(counts.values())
    return counts[status] + (counts["unchecked"] if status == "open" else 0)


def _with_status(
    session: Session, model: ModelRecord, status: BugStatus | None, order: Order
) -> tuple[Select[BugRecord], InstrumentedAttribute[Any]]:
    """A query and its order, such that an index fills a page however rare the status is."""
    by = BugRecord.id if order == "id" else BugRecord.key
    if status is None:
        return select(BugRecord).filter_by(name=model.name), by
    counts, own = verdicts.counts(session, model), VerdictRecord.model_key == model.key
    if (status == "open" and counts["unchecked"]) or (order == "id" and counts[status] > _FEW):
        return verdicts.bugs_of(model).where(verdicts.STATUS.in_([status])), by
    joined = select(BugRecord).join(VerdictRecord).where(own, verdicts.having(status))
    return joined, by if order == "id" else VerdictRecord.bug_key


def get(backend: Backend, model: ModelRecord, bug_id: str) -> StoredBug:
    with backend.database.reading() as session:
        return _describe(session, model, named(session, model, [bug_id]))[0]


def named(session: Session, model: ModelRecord, bug_ids: Sequence[str]) -> list[BugRecord]:
    query = verdicts.bugs_of(model).where(BugRecord.id.in_(bug_ids))
    found = {bug.id: bug for bug in session.scalars(query)}
    if unknown := [name for name in bug_ids if name not in found]:
        raise NotFound(f"{show(model.name)} has no bug {listing(unknown)}.", "bug_id", unknown[0])
    return [found[name] for name in dict.fromkeys(bug_ids)]


def whole_queries(
    session: Session, model: ModelRecord, bugs: Sequence[BugRecord]
) -> list[BugRecord]:
    """These bugs, or for a ranker every stored row of their queries, in the order reported."""
    if (column := model.fields.get("group_column")) is None:
        return list(bugs)
    keys, queries = {bug.key for bug in bugs}, {query_of(bug.features, column) for bug in bugs}
    queries.discard(None)
    stored = select(BugRecord).filter_by(name=model.name).order_by(BugRecord.key)
    with session.scalars(stored.execution_options(yield_per=500)) as found:
        return [b for b in found if b.key in keys or query_of(b.features, column) in queries]


def still_stored(backend: Backend, model: ModelRecord, bug_ids: Sequence[str]) -> list[str]:
    query = select(BugRecord.id).filter_by(name=model.name).where(BugRecord.id.in_(bug_ids))
    with backend.database.reading() as session:
        return list(session.scalars(query.order_by(BugRecord.key)))


def statuses(backend: Backend, model: ModelRecord, bug_ids: Sequence[str]) -> dict[str, str]:
    """By id, the status of each of these bugs that is still stored, in the order reported."""
    query = verdicts.bugs_of(model, BugRecord.id, verdicts.STATUS).where(BugRecord.id.in_(bug_ids))
    with backend.database.reading() as session:
        rows: Sequence[Any] = session.execute(query.order_by(BugRecord.key)).all()
    return dict(rows)


def open_bugs(session: Session, model: ModelRecord, where: Where, most: int) -> list[BugRecord]:
    """The newest open bugs whose features and label meet `where`, in the order reported."""
    label = model.fields["label_column"] or "label"

    def cells(bug: BugRecord) -> dict[str, Any]:
        inputs = {n: text_of(own) if are_messages(own) else own for n, own in bug.features.items()}
        return (bug.label if isinstance(bug.label, dict) else {label: bug.label}) | inputs

    query = verdicts.bugs_of(model).where(verdicts.STATUS == "open").order_by(BugRecord.key.desc())
    with session.scalars(query.execution_options(yield_per=500)) as found:
        met = (
            compress(batch, records_meet([*map(cells, batch)], where))
            for batch in found.partitions()
        )
        return list(islice(chain.from_iterable(met), most))[::-1]


def set_closed(
    backend: Backend, model_id: str, bug_ids: Sequence[str], closed: bool, person: str
) -> list[StoredBug]:
    """This holds for one version, and for the versions that are made from then on."""
    with backend.database.writing() as session:
        model = models.find(session, model_id).model
        bugs = named(session, model, bug_ids)
        with verdicts.changing(session, keys := [bug.key for bug in bugs], model):
            found = verdicts.of(session, model, keys)
            changed = [bug.id for bug in bugs if bool(found[bug.key].closed) != closed]
            for verdict in found.values():
                session.add(verdict)
                verdict.closed = closed
        if changed:
            action: Deed = "closed" if closed else "reopened"
            events.add(session, model, person, action, "bug", changed[0], len(changed))
        return _describe(session, model, bugs)


def delete(backend: Backend, model_id: str, bug_id: str, person: str) -> None:
    with backend.database.writing() as session:
        model = models.find(session, model_id).model
        [bug] = named(session, model, [bug_id])
        # The rest of a ranker's query may be in order without this row.
        verdicts.forget(session, [b.key for b in whole_queries(session, model, [bug]) if b != bug])
        with verdicts.changing(session, [bug.key]):
            session.delete(bug)
        verdicts.add_to_total(session, bug.name, -1)
        events.add(session, model, person, "deleted", "bug", bug_id)


def _describe(session: Session, model: ModelRecord, bugs: Sequence[BugRecord]) -> list[StoredBug]:
    found = verdicts.of(session, model, [bug.key for bug in bugs]).values()
    return [
        StoredBug(
            **{n: getattr(bug, n) for n in ("id", *Content._fields, "reporter", "created_at")},
            model_id=model.id,
            status="closed" if verdict.closed else verdict.finding or "open",
            prediction=verdict.prediction,
            problem=verdict.problem,
        )
        for bug, verdict in zip(bugs, found, strict=True)
    ]
