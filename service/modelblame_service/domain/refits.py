"""The use case of training the next version on the corrected table."""

from sqlalchemy.orm import Session

from modelblame_service.domain import models, reviews
from modelblame_service.jobs import access, lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord


def request_refit(backend: Backend, model_id: str, receipt: Receipt | None = None) -> JobRecord:
    """The new version takes the reviews as they stand now."""

    def create(session: Session) -> JobRecord:
        registration = models.find(session, model_id)
        parent, result = registration.model, models.ready(registration)
        # A tolerance of its own would change what counts as a bug.
        fields = parent.fields | result.model_dump(include={"tolerance", "relative_tolerance"})
        uploads = ["model", "training_data"]
        if result.holdout_rows:
            uploads.append("holdout_data")
        job = models.add(session, "refit", fields, {"uploads": uploads}, lifecycle.new_id(), parent)
        reviews.inherit(session, parent, job.model)
        return job

    return access.submit(backend, receipt, create)
