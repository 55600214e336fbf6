"""Repairs: decisions on groups of rows. Those that are not undone stand, in the order made."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from modelblame.arrays import Mask
from modelblame.contract.repairs import Repair, actions_in, repeated
from modelblame.contract.resources import StoredRepair
from modelblame.contract.signature import Signature
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.repairs import BoundRepair
from modelblame_service.domain.decisions import decided, reviews
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.jobs.lifecycle import new_id
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt, issued, once
from modelblame_service.store.tables import ModelRecord, RepairRecord


def record(
    backend: Backend, model_id: str, repair: Repair, reviewer: str, receipt: Receipt | None = None
) -> StoredRepair:
    """Its rows are found outside the transaction, and again if another repair comes meanwhile."""
    registration = models.get(backend, model_id, exact=True)
    models.require_one_output(registration.model, "A repair")
    model, table = registration.model, TrainingData.of(backend, registration)
    while True:
        with backend.database.reading() as session:
            seen = _standing_ids(session, model)
            standing = decided.standing_in(session, model, table.signature)
            is_retry = receipt is not None and issued(session, receipt) is not None
        bound = None if is_retry else standing.adding(repair, table.columns).repairs[-1]
        with backend.database.writing() as session:
            model = models.find(session, model.id).model
            if is_retry or _standing_ids(session, model) == seen:
                made = once(session, receipt, partial(_add, session, model, table, bound, reviewer))
                return describe(
                    session.scalars(decided.of(RepairRecord, model).filter_by(id=made)).one()
                )


def undone(backend: Backend, model: ModelRecord) -> list[StoredRepair]:
    """The repairs that no longer stand on this version, newest first."""
    query = decided.of(RepairRecord, model).where(RepairRecord.undone_at.is_not(None))
    with backend.database.reading() as session:
        return [*map(describe, session.scalars(query.order_by(RepairRecord.key.desc())))]


def find_same(repair: Repair | None, among: Iterable[StoredRepair]) -> StoredRepair | None:
    """The record of this repair, wherever it was accepted. Its arguments may be reordered.

    One that was carried here does not count: the cause lies in rows that it leaves alone.
    """

    def content(own: Repair | StoredRepair) -> tuple[Any, ...]:
        return own.where, [action.normalised() for action in actions_in(own)]

    if repair is None:
        return None
    return next((own for own in among if not own.carried and content(own) == content(repair)), None)


def standing(backend: Backend, model: ModelRecord) -> list[StoredRepair]:
    """Oldest first, with those that the version inherited."""
    with backend.database.reading() as session:
        return [*map(describe, decided.repair_records(session, model))]


def repeat(
    backend: Backend, model_id: str, repair_id: str, reviewer: str, receipt: Receipt | None = None
) -> StoredRepair:
    """Post a repair again, for the rows that have come to meet its condition."""
    content = decided.get(backend, RepairRecord, model_id, repair_id).content
    return record(backend, model_id, repeated(Repair.model_validate(content)), reviewer, receipt)


def undo_own(backend: Backend, model_id: str, repair_id: str, reviewer: str) -> None:
    """Undo a repair, unless someone else made it."""
    decided.undo(backend, RepairRecord, model_id, repair_id, reviewer, only_own=True)


def removed_among(
    session: Session, model: ModelRecord, signature: Signature, rows: Sequence[int]
) -> Mask:
    """Which of these rows a repair leaves out. Only the reviews that bear on that are read."""
    decisions = decided.standing_repairs(session, model)
    copies = (own.copies for own in decisions.repairs)
    twins = (members[np.isin(groups, groups[np.isin(members, rows)])] for members, groups in copies)
    reviewed = reviews.standing(session, model, np.concatenate([rows, *twins]).astype(int).tolist())
    labels = {row: None if own.remove else own.label for row, own in reviewed.items()}
    decisions = replace(decisions, reviews=Edits.from_reviews(labels, signature))
    return np.isin(rows, np.setdiff1d(decisions.removed, decisions.reviews.removed))


def describe(record: RepairRecord) -> StoredRepair:
    own = (name for name in StoredRepair.model_fields if name not in Repair.model_fields)
    return StoredRepair(**{name: getattr(record, name) for name in own}, **record.content)


def _add(
    session: Session,
    model: ModelRecord,
    table: TrainingData,
    bound: BoundRepair | None,
    reviewer: str,
) -> str:
    assert bound is not None, "only a repeated request has no rows, and it adds nothing"
    record = decided.record_of(
        bound, model, id=new_id(), model_id=model.id, rows=len(bound.rows), reviewer=reviewer
    )
    with decided.changing(session, model, table, None, "where"):
        session.add(record)
    events.add(session, model, reviewer, "decided", "repair", record.id)
    return record.id


def _standing_ids(session: Session, model: ModelRecord) -> set[str]:
    return {record.id for record in decided.repair_records(session, model)}
