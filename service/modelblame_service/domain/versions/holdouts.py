"""Give a version a fresh holdout, or an earlier one again."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.resources import Holdout, HoldoutJob
from modelblame.errors import show
from modelblame_service.domain.versions import models
from modelblame_service.domain.versions.given import Given
from modelblame_service.domain.versions.training_data import HOLDOUT
from modelblame_service.jobs import access, lifecycle
from modelblame_service.problems import NotFound
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import PageQuery
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord


def request_holdout(
    backend: Backend, model_id: str, given: Given, receipt: Receipt | None = None
) -> JobRecord:
    """The slow jobs that are asked for after it wait for it."""
    models.result_of(registration := models.get(backend, model_id))
    models.refuse_language(registration.model, "A holdout")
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


def request_restore(
    backend: Backend, model_id: str, holdout_id: str, receipt: Receipt | None = None
) -> JobRecord:
    """It is a holdout job like any other, so that it takes its turn among those already sent."""
    models.ready(registration := models.get(backend, model_id))
    with backend.database.reading() as session:
        known = {holdout.id: holdout for holdout in every(session, registration.model)}
    if holdout_id not in known:
        raise NotFound(
            f"{registration.model.id} has never had the holdout {show(holdout_id)}.",
            "holdout_id",
            holdout_id,
        )
    request = {"restore": known[holdout_id].model_dump(mode="json")}
    return models.start_job(backend, registration, "holdout", "slow", request, receipt)


def earlier(backend: Backend, model_id: str) -> list[Holdout]:
    """Those that the version has had besides the one that stands, newest first."""
    with backend.database.reading() as session:
        registration = models.find(session, model_id)
        standing = models.holdout_of(registration, registration.model)
        return [holdout for holdout in every(session, registration.model) if holdout != standing]


def every(session: Session, model: ModelRecord) -> list[Holdout]:
    """All that have stood, newest first. Older releases listed them nowhere but in their jobs."""
    jobs = select(JobRecord.result).filter_by(model_key=model.key, kind="holdout")
    stored = [
        *session.scalars(jobs.filter_by(status="succeeded")),
        *([] if model.holdout is None else [model.holdout, *model.holdout.get("earlier", ())]),
    ]
    found = {holdout.id: holdout for holdout in map(Holdout.model_validate, stored)}
    if rows := (access.require(session, model.job_id).result or {}).get("holdout_rows"):
        found[model.job_id] = Holdout(id=model.job_id, rows=rows, created_at=model.created_at)
    return sorted(found.values(), key=lambda holdout: holdout.created_at, reverse=True)


def make_standing(session: Session, model: ModelRecord, holdout: Holdout) -> None:
    """The model's row lists the others too, since their jobs may be deleted."""
    others = [own.model_dump(mode="json") for own in every(session, model) if own.id != holdout.id]
    model.holdout = holdout.model_dump(mode="json") | {"earlier": others}


def prefix(holdout_id: str) -> str:
    """How the names of a fresh holdout's artifacts begin, so that none replaces another."""
    return f"{holdout_id}-"


def table_name(model: ModelRecord, holdout_id: str | None = None) -> str:
    """A holdout's artifact. By default, of the one that stood when `model` was read."""
    holdout_id = holdout_id or (model.job_id if model.holdout is None else model.holdout["id"])
    return HOLDOUT if holdout_id == model.job_id else prefix(holdout_id) + HOLDOUT


def latest(backend: Backend, model_id: str) -> HoldoutJob | None:
    model = models.get(backend, model_id).model
    found = access.page(backend, "holdout", model, PageQuery(limit=1)).items
    return access.describe(HoldoutJob, found[0]) if found else None
