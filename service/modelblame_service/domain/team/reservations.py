"""Send reviewers who share a list to different rows.

Each asks for their next few rows, which nobody else is then given for a while. A reservation only
guides: anyone may still decide any row.
"""

from dataclasses import dataclass
from datetime import timedelta

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from modelblame.contract.options import Options
from modelblame.contract.results import RankedRow
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.questions import fixes
from modelblame_service.domain.team.standing import Standing
from modelblame_service.jobs import access
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import ModelRecord, ReservationRecord, now

LASTS = timedelta(minutes=5)


class NextRowsRequest(Options):
    count: int = Field(
        3,
        ge=0,
        le=1000,
        strict=True,
        description="How many rows. 0 gives back those that you have.",
    )
    start: int = Field(
        0, ge=0, strict=True, description="Pass over this many rows at the top of the ranking."
    )


@dataclass(frozen=True)
class Seat:
    """Where a reviewer works. Two browsers that are signed in with one token are two seats."""

    reviewer: str
    browser: str = ""


def next_rows(
    backend: Backend, fix_id: str, request: NextRowsRequest, seat: Seat
) -> list[RankedRow]:
    """Reserve the first undecided rows that nobody else has, in place of the seat's own."""
    job = access.get(backend, fix_id, "fix")
    model, result = job.model, access.require_result(fixes.describe(job).result)
    table = decided.table_of(backend, model.id)
    own = {"model_key": model.key, "reviewer": seat.reviewer, "seat": seat.browser}
    with backend.database.writing() as session:
        ended = ReservationRecord.created_at < now() - LASTS
        session.execute(delete(ReservationRecord).where(ended))
        session.execute(delete(ReservationRecord).filter_by(**own))
        standing = Standing.of(session, model, table, result.reviewable)
        taken = of_others(session, model, seat)
        free = {key for key in standing.undecided if standing.positions[key] not in taken}
        chosen = [row for row in result.ranking[request.start :] if row.key in free]
        chosen = chosen[: request.count]
        rows = {standing.positions[row.key] for row in chosen}
        session.add_all(ReservationRecord(row=row, **own) for row in rows)
    return chosen


def of_others(session: Session, model: ModelRecord, seat: Seat) -> dict[int, str]:
    """By position in the table, the rows that other seats have, with their reviewers' names."""
    lasting = select(ReservationRecord).where(ReservationRecord.created_at >= now() - LASTS)
    found = session.scalars(lasting.filter_by(model_key=model.key))
    return {own.row: own.reviewer for own in found if Seat(own.reviewer, own.seat) != seat}
