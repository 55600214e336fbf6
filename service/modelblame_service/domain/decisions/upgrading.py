"""Bring the repairs that a release before revision 0006 stored into today's form, once.

Such a repair left out the rows that an earlier one with the same action already had, and its count
of rows took no notice of reviews. A migration cannot mend that, as it cannot read the tables.
"""

import logging

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.logs import log
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord, RepairRecord

_IS_OLD = RepairRecord.copies.is_(None)


def upgrade_repairs(backend: Backend) -> None:
    """This changes no corrected table. A version that cannot be read waits for the next start."""
    has_old = JobRecord.model_key.in_(select(RepairRecord.model_key).where(_IS_OLD))
    query = models.registrations().where(has_old, JobRecord.status == "succeeded")
    with backend.database.reading() as session:
        registrations = session.scalars(query).all()
    for registration in registrations:
        try:
            table = TrainingData.of(backend, registration)
            with backend.database.writing() as session:
                _upgrade(session, registration.model, table)
        except Exception as error:  # noqa: BLE001 - the service must start for the other versions
            log("repairs not upgraded", logging.ERROR, error, model_id=registration.model.id)


def _upgrade(session: Session, model: ModelRecord, table: TrainingData) -> None:
    old = set(session.scalars(decided.of(RepairRecord, model).where(_IS_OLD)))
    pending = decided.pending_repairs(session, model)
    repairs = [*map(decided.bound, pending)]
    for place, (record, bound) in enumerate(zip(pending, repairs, strict=True)):
        taken = [own.rows for own in repairs[:place] if own.action == bound.action]
        if taken and record in old:
            rows = np.setdiff1d(np.concatenate(taken), bound.spared)
            met = table.columns.meet(bound.repair.where)
            record.positions = np.union1d(bound.rows, rows[met[rows]])
    decided.recount(session, model, decided.standing_in(session, model, table.signature), table)
    mark = update(RepairRecord).filter_by(model_key=model.key).where(_IS_OLD)
    session.execute(
        mark.values(copies=np.empty((2, 0))).execution_options(synchronize_session=False)
    )
