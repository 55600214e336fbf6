"""What has become of the decisions that a version took over from the earlier ones."""

import numpy as np
from sqlalchemy import func

from modelblame.data.versions.carrying import rows_left_alone
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.training_data import TrainingData
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import REVIEW_KINDS, ModelRecord, ReviewRecord


def undone_reviews(backend: Backend, model: ModelRecord) -> int:
    """How many of the carried reviews have been undone on this version."""
    query = decided.of(ReviewRecord, model).where(REVIEW_KINDS["undone"], ReviewRecord.carried)
    with backend.database.reading() as session:
        return session.scalar(query.with_only_columns(func.count(ReviewRecord.key))) or 0


def left_alone(backend: Backend, model_id: str) -> tuple[int, set[str]]:
    """How many rows repeating the carried repairs would change now, and those repairs' ids.

    This reads the whole table.
    """
    registration = models.get(backend, model_id)
    model, table = registration.model, TrainingData.of(backend, registration)
    with backend.database.reading() as session:
        standing = decided.standing_repairs(session, model)
        carried = {
            own.id: decided.bound(own).repair
            for own in decided.pending_repairs(session, model)
            if own.carried
        }
    found = {key: rows_left_alone(own, standing, table.columns) for key, own in carried.items()}
    rows = np.unique(np.concatenate([np.empty(0, np.intp), *found.values()]))
    return len(rows), {key for key, own in found.items() if len(own)}
