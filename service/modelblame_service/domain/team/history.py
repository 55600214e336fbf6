"""Who decided, undid or deleted what, on all the versions of a name."""

from collections.abc import Sequence

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.options import Label
from modelblame.contract.team import Deed, Event
from modelblame.reporting import wording
from modelblame_service.domain.decisions import decided, repairs
from modelblame_service.domain.versions import models
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.tables import EventRecord, ModelRecord, RepairRecord, ReviewRecord

_MOST_CHARACTERS = 120


class HistoryQuery(PageQuery):
    person: str | None = Field(None, max_length=1000, description="Only what this person did.")
    action: Deed | None = None


def page(backend: Backend, model_id: str, query: HistoryQuery) -> Page[Event]:
    """Newest first. `model_id` is a name or any version of it, even one that was deleted."""
    filters = query.model_dump(include={"person", "action"}, exclude_none=True)
    with backend.database.reading() as session:
        name = models.known_name(session, model_id)
        wanted = select(EventRecord).filter_by(name=name, **filters)
        found = page_of(session, EventRecord, wanted, query)
        reviewed = _decisions(session, ReviewRecord, name, found.items)
        repaired = _decisions(session, RepairRecord, name, found.items)

    def describe(event: EventRecord) -> Event:
        if event.kind == "review":
            summary = _of_review(event, reviewed[event.subject_id])
        elif event.kind == "repair":
            summary = _of_repair(event, repaired[event.subject_id])
        else:
            summary = _of_other(event)
        stored = {own: getattr(event, own) for own in Event.model_fields if own != "summary"}
        return Event(summary=summary, **stored)

    return found.map(describe)


def _decisions(
    session: Session, kind: type[decided.D], name: str, events: Sequence[EventRecord]
) -> dict[str | None, decided.D]:
    """By id, the reviews or repairs that these events are about, as they were first made."""
    versions = select(ModelRecord.key).filter_by(name=name)
    ids = [event.subject_id for event in events]
    query = select(kind).where(kind.model_key.in_(versions), kind.id.in_(ids))
    return {own.id: own for own in session.scalars(query.order_by(kind.key.desc()))}


def _of_review(event: EventRecord, review: ReviewRecord) -> str:
    if event.count > 1:
        return f"made {event.count:,} reviews at once"
    row = f"row {review.training_id}"
    place = f"{review.output} of {row}" if review.output else row
    if review.remove:
        did = f"removed {row}"
    elif review.label == review.old_label:
        did = f"kept {place} as {_brief(review.label)}"
    else:
        did = f"changed {place} from {_brief(review.old_label)} to {_brief(review.label)}"
    return did if event.action == "decided" else f"undid {review.reviewer}'s review, which {did}"


def _of_repair(event: EventRecord, record: RepairRecord) -> str:
    repair = repairs.describe(record)
    rows = f"the rows where {wording.describe_where(repair.where)}" if repair.where else "all rows"
    did = "accepted a" if event.action == "decided" else f"undid {repair.reviewer}'s"
    return f"{did} repair for {rows}: {wording.describe_action(repair)}"


def _of_other(event: EventRecord) -> str:
    if event.kind == "traffic":
        return f"deleted {wording.count(event.count, 'row')} of traffic"
    if event.kind == "suite":
        return "deleted the saved checks"
    if event.action == "refitted":
        return f"started the refit {event.subject_id}"
    if event.count > 1:
        return f"{event.action} {wording.count(event.count, event.kind)}"
    what = f"the {'version' if event.kind == 'model' else event.kind} {event.subject_id}"
    return f"marked {what} as done" if event.action == "marked_done" else f"{event.action} {what}"


def _brief(label: Label) -> str:
    return wording.shorten(wording.cell(label), _MOST_CHARACTERS)
