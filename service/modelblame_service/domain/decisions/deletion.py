"""Delete a version of a model, without changing which decisions stand on the others.

A version's reviews, repairs and undos stay for as long as its name has another version. So do the
rows that they are about, as a later table must be compared with what was judged.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from pydantic_core import to_jsonable_python
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from modelblame.arrays import Ints
from modelblame.contract.resources import ENDED
from modelblame.data.cells.large import without_rows
from modelblame.data.files.parquet import write_parquet
from modelblame.data.tables.identity import row_keys
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import DECIDED, LEARNED, TrainingData
from modelblame_service.problems import Conflict
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import (
    BugRecord,
    BugTotalRecord,
    EventRecord,
    JobRecord,
    ModelRecord,
    ProjectRecord,
    RepairRecord,
    ReviewRecord,
    SuiteRecord,
    TrafficDropRecord,
    TrafficFileRecord,
    VerdictRecord,
)

_NO_ROWS = np.empty(0, np.intp)


def delete_version(backend: Backend, model_id: str, person: str) -> None:
    """Delete a version with its files and jobs. The last one takes all that its name has.

    The rows to keep are saved outside the transaction, and again if a decision comes meanwhile.
    """
    while True:
        with backend.database.reading() as session:
            registration = _deletable(session, model_id)
            needed = _rows_needed(session, registration)
        kept = _save_rows(backend, registration, needed) if len(needed) else _NO_ROWS
        with backend.database.writing() as session:
            registration = _deletable(session, model_id)
            if np.array_equal(_rows_needed(session, registration), needed):
                traffic = _delete_traffic(session, registration.model)
                folders = _delete(session, registration, kept)
                model = registration.model
                events.add(session, model, person, "deleted", "model", model.id)
                break
    drop_leftovers(backend, folders)
    for artifact in traffic:
        backend.artifacts.delete(artifact)


def drop_leftovers(backend: Backend, folders: Collection[str]) -> None:
    """Clear those of these folders whose model is gone. Its job may have written on meanwhile."""
    query = select(ModelRecord.folder, ModelRecord.kept_signature.is_not(None))
    with backend.database.reading() as session:
        keeps_rows = {
            own.folder: own[1] for own in session.execute(query.where(ModelRecord.deleted))
        }
    for folder in keeps_rows.keys() & folders:
        if not keeps_rows[folder]:
            backend.artifacts.delete(folder)
            continue
        for name in set(backend.artifacts.names(folder)) - {DECIDED, LEARNED}:
            backend.artifacts.delete(f"{folder}/{name}")


def _deletable(session: Session, model_id: str) -> JobRecord:
    registration = models.find(session, model_id, exact=True)
    refitting = models.registrations().where(
        ModelRecord.parent == registration.model.id, JobRecord.status.not_in(ENDED)
    )
    if refit := session.scalar(refitting.limit(1)):
        raise Conflict(
            f"{refit.model.id} is being trained from {registration.model.id}. Wait for it, or "
            "cancel it.",
            "model_id",
        )
    return registration


def _is_last(session: Session, model: ModelRecord) -> bool:
    others = ModelRecord.name == model.name, ModelRecord.key != model.key
    return session.scalar(models.registrations().where(*others).limit(1)) is None


def _rows_needed(session: Session, registration: JobRecord) -> Ints:
    """The rows that its decisions are about, if a later version could take those over."""
    model = registration.model
    if registration.status != "succeeded" or _is_last(session, model):
        return _NO_ROWS
    reviews = decided.of(ReviewRecord, model).filter_by(undone_at=None).where(ReviewRecord.row >= 0)
    reviewed = np.fromiter(session.scalars(reviews.with_only_columns(ReviewRecord.row)), np.intp)
    standing = decided.standing_repairs(session, model)
    repairs = (*standing.made, *standing.repairs)
    covered = (rows for own in repairs for rows in (own.rows, own.spared, own.copies[0]))
    return np.unique(np.concatenate([reviewed, *covered]))


def _save_rows(backend: Backend, registration: JobRecord, needed: Ints) -> Ints:
    """Save these rows and any with the same features, which a match without ids must tell apart.

    Returns the positions of all that were saved.
    """
    table = TrainingData.of(backend, registration)
    try:
        whole = table.whole()
    except FileNotFoundError:  # A version whose files are lost can still be deleted.
        return _NO_ROWS
    inputs = table.columns.dataset.table if table.signature.is_chat else whole.frame
    [keys] = row_keys([inputs], [own.name for own in table.signature.features if own.required])
    kept = np.isin(keys, keys[needed])
    name = registration.model.artifact(DECIDED)
    with backend.workspace(), backend.artifacts.writing(name) as path:
        rest = without_rows(whole.frame, np.flatnonzero(~kept))
        write_parquet(replace(whole, frame=rest), path, places=True)
    return np.flatnonzero(kept)


def _delete_traffic(session: Session, model: ModelRecord) -> list[str]:
    """Traffic goes with its name's last version. Returns the files that held it."""
    if not _is_last(session, model):
        return []
    session.execute(delete(TrafficDropRecord).filter_by(name=model.name))
    listed = delete(TrafficFileRecord).filter_by(name=model.name)
    return list(session.scalars(listed.returning(TrafficFileRecord.artifact)))


def _delete(session: Session, registration: JobRecord, kept: Ints) -> list[str]:
    """Returns the folders that now hold too much."""
    model = registration.model
    is_last, model.deleted = _is_last(session, model), True
    if len(kept):
        model.kept_rows = kept
        model.kept_signature = to_jsonable_python(models.ready(registration).signature)
    for kind in (JobRecord, VerdictRecord):
        session.execute(delete(kind).filter_by(model_key=model.key))
    if not is_last:
        return [model.folder]
    versions = select(ModelRecord.key).filter_by(name=model.name)
    for decision in (ReviewRecord, RepairRecord):
        session.execute(delete(decision).where(decision.model_key.in_(versions)))
    for shared in (BugRecord, BugTotalRecord, ProjectRecord, SuiteRecord):
        session.execute(delete(shared).filter_by(name=model.name))
    # Of the history, only who deleted each version stays, so that an old link can say so.
    tells_deletion = (EventRecord.action == "deleted") & (EventRecord.kind == "model")
    session.execute(delete(EventRecord).filter_by(name=model.name).where(~tells_deletion))
    session.execute(update(ModelRecord).filter_by(name=model.name).values(kept_signature=None))
    return list(session.scalars(select(ModelRecord.folder).filter_by(name=model.name)))
