"""The use case of giving a version a fresh holdout."""

from sqlalchemy.orm import Session

from modelblame.contract.resources import HoldoutJob
from modelblame_service.domain import models
from modelblame_service.domain.given import Given
from modelblame_service.domain.training_data import HOLDOUT
from modelblame_service.jobs import access, lifecycle
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import PageQuery
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord


def request_holdout(
    backend: Backend, model_id: str, given: Given, receipt: Receipt | None = None
) -> JobRecord:
    """It takes the quick lane, since the jobs that are asked for after it wait for it."""
    models.result_of(registration := models.get(backend, model_id))
    given.check(backend, "holdout_data")
    access.require_room(backend, receipt)
    model, job_id, job = registration.model, lifecycle.new_id(), None
    start = model.artifact(prefix(job_id))

    def create(session: Session) -> JobRecord:
        current = models.find(session, model.id).model
        return lifecycle.add(session, "holdout", "slow", current, given.as_request(), job_id)

    try:
        given.store(backend, start)
        job = access.submit(backend, receipt, create)
        return job
    finally:
        if given.files and (job is None or job.id != job_id):
            backend.artifacts.delete(f"{start}holdout_data")


def prefix(holdout_id: str) -> str:
    """How the names of a fresh holdout's artifacts begin, so that none replaces another."""
    return f"{holdout_id}-"


def table_name(model: ModelRecord) -> str:
    """The artifact of the holdout that stood when `model` was read."""
    return HOLDOUT if model.holdout is None else prefix(model.holdout["id"]) + HOLDOUT


def latest(backend: Backend, model_id: str) -> HoldoutJob | None:
    model = models.get(backend, model_id).model
    found = access.page(backend, "holdout", model, PageQuery(limit=1)).items
    return describe(found[0]) if found else None


def describe(job: JobRecord) -> HoldoutJob:
    return HoldoutJob.model_validate(access.describe(job))
