"""The use case of training the next version on the corrected table."""

from pydantic import Field, StrictBool
from sqlalchemy.orm import Session

from modelblame.contract.options import Options
from modelblame_service.domain import decided, models
from modelblame_service.jobs import access, lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord


class RefitRequest(Options):
    learn_from_reviews: StrictBool = Field(
        False, description="Extend what the reviews show to other rows, if the holdout agrees."
    )


def request_refit(
    backend: Backend, model_id: str, request: RefitRequest, receipt: Receipt | None = None
) -> JobRecord:
    """The new version takes the reviews and repairs as they stand now."""

    def create(session: Session) -> JobRecord:
        registration = models.find(session, model_id)
        parent, result = registration.model, models.ready(registration)
        # A tolerance of its own would change what counts as a bug.
        fields = parent.fields | result.model_dump(include={"tolerance", "relative_tolerance"})
        job = models.add(session, "refit", fields, request.model_dump(), lifecycle.new_id(), parent)
        job.after = lifecycle.coming_holdout(session, parent)
        decided.inherit(session, parent, job.model, result.signature)
        return job

    return access.submit(backend, receipt, create)
