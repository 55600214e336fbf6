"""Use cases for models: register, find and delete."""

import re
import shutil
from collections.abc import Mapping
from itertools import chain
from typing import IO, Annotated, Any

from pydantic import Field
from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from modelblame.contract.options import Options
from modelblame.contract.resources import ModelJob, ModelResult
from modelblame.errors import InputError, show
from modelblame_service.jobs import access, lifecycle
from modelblame_service.problems import Conflict, NotFound
from modelblame_service.settings import Name
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import (
    BugRecord,
    JobRecord,
    ModelRecord,
    ProjectRecord,
    RepairRecord,
    ReviewRecord,
    SuiteRecord,
    VerdictRecord,
)

Column = Annotated[str, Field(min_length=1, max_length=1000)]
ModelId = Annotated[
    str,
    Field(
        min_length=1,
        max_length=500,
        description="`name:version`, a name for its newest registration, or an MLflow URI.",
    ),
]
_USABLE = JobRecord.status.not_in(("failed", "cancelled"))
_ID = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*)(?::([0-9]{1,9}))?")


class Registration(Options):
    name: Name
    label_column: Column
    id_column: Column | None = Field(None, description="Default: a row's id is its position.")
    weight_column: Column | None = None
    feature_columns: list[Column] = Field(
        [],
        description="Default: the names that the model was fitted with, else every other column.",
    )
    classes: list[str] = Field(
        [], description="The labels in order, for a model that knows its classes only as integers."
    )
    positive_label: str | None = Field(None, description="Default: the second class.")
    threshold: float | None = Field(
        None, gt=0, lt=1, description="The probability from which the positive label is predicted."
    )
    tolerance: float | None = Field(
        None,
        ge=0,
        description="Regression: the error that makes a bug. With neither tolerance, the model's "
        "typical training error.",
    )
    relative_tolerance: float | None = Field(
        None,
        ge=0,
        description="Regression: the share of the label that makes an error a bug, such as 0.1. "
        "With `tolerance` too, a bug passes both.",
    )
    runtime: Name | None = Field(None, description="Only workers of this runtime serve the model.")
    carry_reviews: bool = Field(
        True, description="False starts the version without the earlier ones' reviews and repairs."
    )


def register(
    backend: Backend,
    registration: Registration,
    files: Mapping[str, IO[bytes]],
    receipt: Receipt | None = None,
) -> JobRecord:
    with backend.database.reading() as session:  # Refuse before copying, and again at the commit.
        lifecycle.require_room(session, backend.settings.max_queued_jobs + (receipt is not None))
    folder, job = lifecycle.new_id(), None
    try:
        for field, file in files.items():
            with backend.artifacts.writing(f"{folder}/{field}") as path, path.open("wb") as copy:
                shutil.copyfileobj(file, copy, 2**20)
                if not copy.tell():
                    raise InputError(f"The file {field} is empty.", field)
        fields = registration.model_dump(include=set(Registration.model_fields))
        request = {"uploads": list(files)}
        job = access.submit(
            backend, receipt, lambda session: add(session, "registration", fields, request, folder)
        )
        return job
    finally:
        if job is None or job.model.folder != folder:
            backend.artifacts.delete(folder)


def add(
    session: Session,
    kind: str,
    fields: dict[str, Any],
    request: dict[str, Any],
    folder: str,
    parent: ModelRecord | None = None,
) -> JobRecord:
    """The next version of `fields["name"]`, and the job that will make it ready."""
    newest = select(func.max(ModelRecord.version)).where(ModelRecord.name == fields["name"])
    earlier = parent or next(iter(usable_versions(session, fields["name"])), None)
    model = ModelRecord(
        name=fields["name"],
        version=(session.scalar(newest) or 0) + 1,
        folder=folder,
        fields=fields,
        job_id=lifecycle.new_id(),
        parent=None if parent is None else parent.id,
    )
    job = lifecycle.add(session, kind, "slow", model, request, model.job_id)
    if earlier is not None:
        closed = select(VerdictRecord.bug_key).filter_by(model_key=earlier.key, closed=True)
        keys = session.scalars(closed).all()
        session.add_all(VerdictRecord(model_key=model.key, bug_key=k, closed=True) for k in keys)
    return job


def usable_versions(session: Session, name: str) -> list[ModelRecord]:
    """Newest first."""
    query = select(ModelRecord).join(JobRecord, ModelRecord.job_id == JobRecord.id)
    query = query.where(ModelRecord.name == name, _USABLE).order_by(ModelRecord.version.desc())
    return list(session.scalars(query))


def previous(session: Session, model: ModelRecord) -> ModelRecord | None:
    """A refit's parent, or else the newest earlier registration of the name that has not failed."""
    earlier = [own for own in usable_versions(session, model.name) if own.version < model.version]
    parents = (own for own in earlier if own.id == model.parent)
    return next(chain(parents, (own for own in earlier if own.parent is None), earlier), None)


def find(session: Session, model_id: str, exact: bool = False) -> JobRecord:
    """A model's own job, whose `model` is the model. With `exact`, the id must have its version."""
    parsed = _ID.fullmatch(model_id)
    name, version = parsed.groups() if parsed else ("", None)
    query = registrations().where(ModelRecord.name == name)
    if version is None:
        query = query.where(_USABLE, ModelRecord.parent.is_(None)).order_by(
            ModelRecord.version.desc()
        )
    else:
        query = query.where(ModelRecord.version == int(version))
    if (job := session.scalar(query.limit(1))) is None:
        raise NotFound(
            f"There is no model {show(model_id)}, or no registration of it that has not failed. "
            "GET /v1/models lists them; an id is name:version.",
            "model_id",
            model_id,
        )
    if exact and version is None:
        raise InputError(f"This needs the version too, as in {job.model.id}.", "model_id", model_id)
    return job


def get(backend: Backend, model_id: str, exact: bool = False) -> JobRecord:
    with backend.database.reading() as session:
        return find(session, model_id, exact)


def result_of(job: JobRecord) -> ModelResult | None:
    """What registration found, or None while it runs. Raises if the model will never be ready."""
    if job.status in ("failed", "cancelled"):
        why = f"failed: {job.error['detail']}" if job.error else "was cancelled."
        raise Conflict(f"{job.model.id} cannot be used, as its registration {why}", "model_id")
    return ModelResult.model_validate(job.result) if job.status == "succeeded" else None


def ready(job: JobRecord) -> ModelResult:
    if (result := result_of(job)) is None:
        raise Conflict(f"{job.model.id} is still being registered. Wait for it.", "model_id")
    return result


def require_holdout(model: ModelResult) -> None:
    if not model.holdout_rows:
        raise InputError("This needs a holdout. Register the model with holdout_data.", "model_id")


def start_job(
    backend: Backend,
    registration: JobRecord,
    kind: str,
    lane: lifecycle.Lane,
    request: dict[str, Any],
    receipt: Receipt | None,
) -> JobRecord:
    """Submit a job on a model, unless the model has been deleted meanwhile."""

    def create(session: Session) -> JobRecord:
        model = find(session, registration.model.id).model
        return lifecycle.add(session, kind, lane, model, request)

    return access.submit(backend, receipt, create)


def page(backend: Backend, name: str | None, query: PageQuery) -> Page[JobRecord]:
    found = registrations() if name is None else registrations().where(ModelRecord.name == name)
    with backend.database.reading() as session:
        return page_of(session, JobRecord, found, query)


def remove(backend: Backend, model_id: str) -> None:
    """Delete a version with its files, reviews and jobs. A name's bugs go with its last version."""
    with backend.database.writing() as session:
        model = find(session, model_id, exact=True).model
        model.deleted = True
        for kind in (JobRecord, ReviewRecord, RepairRecord, VerdictRecord):
            session.execute(delete(kind).filter_by(model_key=model.key))
        if not session.scalar(registrations().where(ModelRecord.name == model.name).limit(1)):
            for shared in (BugRecord, ProjectRecord, SuiteRecord):
                session.execute(delete(shared).filter_by(name=model.name))
    backend.artifacts.delete(model.folder)


def describe(job: JobRecord) -> ModelJob:
    model = job.model
    own = {"id": model.id, "version": model.version, "parent": model.parent, "source": model.source}
    return ModelJob.model_validate({**access.describe(job), **model.fields, **own})


def registrations() -> Select[JobRecord]:
    """Every model's own job."""
    return select(JobRecord).join(ModelRecord, ModelRecord.job_id == JobRecord.id)
