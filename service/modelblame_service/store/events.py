"""Write down who did what, in the transaction that does it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.team import Deed
from modelblame_service.store.tables import EventRecord, ModelRecord


def add(
    session: Session,
    model: ModelRecord,
    person: str,
    action: Deed,
    kind: str,
    subject_id: str | None = None,
    count: int = 1,
) -> None:
    """For example, `add(session, model, "ana", "undid", "repair", repair.id)`."""
    what = {"action": action, "kind": kind, "subject_id": subject_id, "count": count}
    session.add(EventRecord(name=model.name, model_id=model.id, person=person, **what))


def describe_deletion(session: Session, kind: str, subject_id: str) -> str | None:
    """As in `deleted by ana on 2025-03-18 at 09:30 UTC`, or None if nobody deleted it."""
    query = select(EventRecord).filter_by(subject_id=subject_id, action="deleted", kind=kind)
    if (event := session.scalar(query.limit(1))) is None:
        return None
    return f"deleted by {event.person} on {event.created_at:%Y-%m-%d at %H:%M} UTC"
