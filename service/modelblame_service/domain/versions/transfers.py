"""Jobs that send something to an outside server, or fetch something from it."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.resources import ENDED, TransferAction
from modelblame_service.domain.versions import models
from modelblame_service.jobs import access, lifecycle
from modelblame_service.problems import Conflict
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord


def start(
    backend: Backend,
    model: ModelRecord,
    action: TransferAction,
    receipt: Receipt | None,
    **request: Any,
) -> JobRecord:
    return access.submit(
        backend,
        receipt,
        lambda session: add(session, models.find(session, model.id), action, request),
    )


def add(
    session: Session, registration: JobRecord, action: TransferAction, request: dict[str, Any]
) -> JobRecord:
    """A model's transfers of one action take turns, so that each sees what the last one made."""
    model = registration.model
    under_way = select(JobRecord).filter_by(model_key=model.key, kind="transfer")
    under_way = under_way.where(JobRecord.status.not_in(ENDED)).order_by(JobRecord.key.desc())
    last = next((j for j in session.scalars(under_way).all() if j.about["action"] == action), None)
    job = lifecycle.add(session, "transfer", "slow", model, {"action": action, **request})
    job.about = {"action": action}
    job.after = job.after if last is None else last.id
    return job


def finished_fix(backend: Backend, fix_id: str) -> JobRecord:
    if (fix := access.get(backend, fix_id, "fix")).status != "succeeded":
        raise Conflict(f"The fix is {fix.status}. Only one that succeeded can be sent.", "fix_id")
    return fix
