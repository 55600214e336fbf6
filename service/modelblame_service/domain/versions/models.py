"""Use cases for models: register and find."""

import re
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import Select, bindparam, func, select
from sqlalchemy.orm import Session

from modelblame.contract.language import not_for_language
from modelblame.contract.options import Options
from modelblame.contract.resources import Holdout, ModelJob, ModelResult
from modelblame.contract.signature import only_for_one_output
from modelblame.data.files.archives import holds_folder
from modelblame.errors import InputError, show
from modelblame_service.domain.versions.given import Given
from modelblame_service.jobs import access, lifecycle
from modelblame_service.problems import Conflict, NotFound, UnusableModel
from modelblame_service.settings import Name
from modelblame_service.store import events
from modelblame_service.store.backend import Backend
from modelblame_service.store.pages import Page, PageQuery, page_of
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord, VerdictRecord

Column = Annotated[str, Field(min_length=1, max_length=1000)]
ModelId = Annotated[
    str,
    Field(
        min_length=1,
        max_length=500,
        description="`name:version`, a name for its newest registration, or an MLflow URI.",
    ),
]
NO_HOLDOUT = (
    "This needs a holdout. Register the model with holdout_data, or give it one with "
    "PUT /v1/models/{id}/holdout."
)
NO_LABEL_COLUMN = "label_column is missing; add it."
_FOR_ONE_OUTPUT = {
    "diagnosis": "A diagnosis",
    "comparison": "A comparison",
    "evaluation": "An evaluation",
}
_USABLE = JobRecord.status.not_in(("failed", "cancelled"))
_REGISTRATIONS = select(JobRecord).join(ModelRecord, ModelRecord.job_id == JobRecord.id)
_NAMED = _REGISTRATIONS.where(ModelRecord.name == bindparam("name"))
_BY_VERSION = _NAMED.where(ModelRecord.version == bindparam("version"))
_NOT_REFITS = _NAMED.where(_USABLE, ModelRecord.parent.is_(None))
_NEWEST = _NOT_REFITS.order_by(ModelRecord.version.desc()).limit(1)
_ID = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*)(?::([0-9]{1,9}))?")


class Registration(Options):
    name: Name
    label_column: Column | None = Field(
        None,
        description="Required, unless `label_columns` is. For a language model, the default is "
        "`completion`, or else `messages`.",
    )
    label_columns: list[Column] = Field(
        [], description="One for each of several outputs, in the order that the model has them."
    )
    id_column: Column | None = Field(None, description="Default: a row's id is its position.")
    weight_column: Column | None = None
    group_column: Column | None = Field(
        None, description="A ranker needs it: the column that names each row's query."
    )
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
        description="Regression: the error that makes a bug. With no tolerance, the model's "
        "typical training error.",
    )
    relative_tolerance: float | None = Field(
        None,
        ge=0,
        description="Regression: the share of the label that makes an error a bug, such as 0.1. "
        "With `tolerance` too, a bug passes both.",
    )
    loss: str | None = Field(
        None,
        description="Regression: the loss to judge it by, such as `absolute_error` or "
        "`quantile:0.9`. Default: the one that the model records, or else squared error.",
    )
    loss_tolerance: float | None = Field(
        None, ge=0, description="Regression: the loss of one row that makes it a bug."
    )
    runtime: Name | None = Field(None, description="Only workers of this runtime serve the model.")
    carry_reviews: bool = Field(
        True, description="False starts the version without the earlier ones' reviews and repairs."
    )


def register(
    backend: Backend, registration: Registration, given: Given, receipt: Receipt | None = None
) -> JobRecord:
    labels = _label_fields(registration)
    is_unlabelled = not (registration.label_column or registration.label_columns)
    given.check(backend, "training_data")
    access.require_room(backend, receipt)
    folder, job = lifecycle.new_id(), None
    try:
        given.store(backend, f"{folder}/")
        if is_unlabelled and not holds_folder(backend.artifacts.path(f"{folder}/model")):
            raise InputError(NO_LABEL_COLUMN, "label_column")
        fields = registration.model_dump(include=set(Registration.model_fields)) | labels
        request = given.as_request()
        job = access.submit(
            backend, receipt, lambda session: add(session, "registration", fields, request, folder)
        )
        return job
    finally:
        if job is None or job.model.folder != folder:
            backend.artifacts.delete(folder)


def _label_fields(registration: Registration) -> dict[str, Any]:
    """A list of one column is stored as `label_column`."""
    one, several = registration.label_column, registration.label_columns
    if one is not None and several:
        raise InputError("Send label_column or label_columns, not both.", "label_columns")
    if len(set(several)) < len(several):
        raise InputError("label_columns must name each column once.", "label_columns")
    return {"label_column": several[0], "label_columns": []} if len(several) == 1 else {}


def require_one_output(model: ModelRecord, what: str, field: str = "model_id") -> None:
    if model.outputs:
        raise only_for_one_output(what, field)


def refuse_language(model: ModelRecord, what: str, field: str = "model_id") -> None:
    if model.is_language:
        raise not_for_language(what, field)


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
    earlier = parent or next(iter(usable_versions(session, fields["name"], 1)), None)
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
        model.closed_bugs = len(keys)
    return job


def usable(name: str) -> Select[ModelRecord]:
    """A name's versions that have not failed."""
    query = select(ModelRecord).join(JobRecord, ModelRecord.job_id == JobRecord.id)
    return query.where(ModelRecord.name == name, _USABLE)


def usable_versions(session: Session, name: str, most: int | None = None) -> list[ModelRecord]:
    """Newest first."""
    return list(session.scalars(usable(name).order_by(ModelRecord.version.desc()).limit(most)))


def previous(session: Session, model: ModelRecord) -> ModelRecord | None:
    """A refit's parent, or else the newest earlier registration of the name that has not failed."""
    earlier = usable(model.name).where(ModelRecord.version < model.version)
    earlier = earlier.order_by(ModelRecord.version.desc()).limit(1)
    choices = [earlier.where(ModelRecord.parent.is_(None)), earlier]
    if model.parent is not None:
        choices.insert(0, earlier.where(ModelRecord.version == int(model.parent.split(":")[1])))
    return next(filter(None, map(session.scalar, choices)), None)


def find(session: Session, model_id: str, exact: bool = False) -> JobRecord:
    """A model's own job, whose `model` is the model. With `exact`, the id must have its version."""
    parsed = _ID.fullmatch(model_id)
    name, version = parsed.groups() if parsed else ("", None)
    query = _NEWEST if version is None else _BY_VERSION
    if (job := session.scalar(query, {"name": name, "version": int(version or 0)})) is None:
        raise NotFound(_why_missing(session, model_id, name, version), "model_id", model_id)
    if exact and version is None:
        raise InputError(f"This needs the version too, as in {job.model.id}.", "model_id", model_id)
    return job


def _why_missing(session: Session, model_id: str, name: str, version: str | None) -> str:
    versions = select(ModelRecord).filter_by(name=name).order_by(ModelRecord.version.desc())
    if (last := session.scalar(versions.limit(1))) is None:
        known = session.scalars(select(ModelRecord.name).filter_by(deleted=False).distinct())
        if alike := get_close_matches(name, list(known), 1):
            return f"There is no model {show(model_id)}. Did you mean {alike[0]}?"
        return f"There is no model {show(model_id)}. An id looks like churn or churn:1."
    newest = session.scalar(versions.filter_by(deleted=False).limit(1))
    remedy = "" if newest is None else f" The newest version is {newest.id}."
    if version is None and newest is not None:
        return (
            f"The name {name} stands for its newest registration, but all have failed or were "
            f"deleted. Name a version.{remedy}"
        )
    gone = last if version is None else session.scalar(versions.filter_by(version=int(version)))
    if gone is None:
        return f"There is no model {show(model_id)}.{remedy}"
    how = events.describe_deletion(session, "model", gone.id) or "deleted"
    return f"There is no model {show(model_id)} any more. It was {how}.{remedy}"


def known_name(session: Session, model_id: str) -> str:
    """The name in an id. Its versions may all have been deleted."""
    name = parsed[1] if (parsed := _ID.fullmatch(model_id)) else ""
    if session.scalar(select(ModelRecord.key).filter_by(name=name).limit(1)) is None:
        raise NotFound(_why_missing(session, model_id, name, None), "model_id", model_id)
    return name


def get(backend: Backend, model_id: str, exact: bool = False) -> JobRecord:
    with backend.database.reading() as session:
        return find(session, model_id, exact)


def result_of(job: JobRecord) -> ModelResult | None:
    """What registration found, or None while it runs. Raises if the model will never be ready."""
    if job.status == "cancelled":
        why = "as its registration was cancelled"
        raise Conflict(f"{job.model.id} cannot be used, {why}.", "model_id")
    if job.status == "failed" and job.error:
        raise UnusableModel(job.model.id, job.error["detail"])
    return ModelResult.model_validate(_result(job)) if job.status == "succeeded" else None


def ready(job: JobRecord) -> ModelResult:
    if (result := result_of(job)) is None:
        raise Conflict(f"{job.model.id} is still being registered. Wait for it.", "model_id")
    return result


def holdout_of(registration: JobRecord, model: ModelRecord) -> Holdout | None:
    """The holdout that stood when `model` was read."""
    if model.holdout is not None:
        return Holdout.model_validate(model.holdout)
    if not (rows := (registration.result or {}).get("holdout_rows")):
        return None
    return Holdout(id=model.job_id, rows=rows, created_at=model.created_at)


def lacks_holdout(session: Session, model: ModelRecord) -> bool:
    """True if it is ready without one, and none is on its way."""
    # In this order, a holdout that is accepted in between is seen by one or the other.
    if lifecycle.coming_holdout(session, model) is not None:
        return False
    result = result_of(find(session, model.id))
    return result is not None and not result.holdout_rows


def require_holdout(backend: Backend, model: ModelRecord) -> None:
    refuse_language(model, "An evaluation or a comparison")
    with backend.database.reading() as session:
        if lacks_holdout(session, model):
            raise InputError(NO_HOLDOUT, "model_id")


def start_job(
    backend: Backend,
    registration: JobRecord,
    kind: str,
    lane: lifecycle.Lane,
    request: dict[str, Any],
    receipt: Receipt | None,
    **about: Any,
) -> JobRecord:
    """Submit a job on a model, unless the model has been deleted meanwhile."""
    if kind in _FOR_ONE_OUTPUT:
        require_one_output(registration.model, _FOR_ONE_OUTPUT[kind])

    def create(session: Session) -> JobRecord:
        model = find(session, registration.model.id).model
        return lifecycle.add(session, kind, lane, model, request, about=about)

    return access.submit(backend, receipt, create)


def page(backend: Backend, name: str | None, query: PageQuery) -> Page[JobRecord]:
    found = registrations() if name is None else registrations().where(ModelRecord.name == name)
    with backend.database.reading() as session:
        return page_of(session, JobRecord, found, query)


def describe(job: JobRecord) -> ModelJob:
    model = job.model
    own = {"id": model.id, "version": model.version, "parent": model.parent, "source": model.source}
    standing = {"holdout": holdout_of(job, model), "result": _result(job)}
    # An import's fields are all null until a worker has read them.
    fields = model.fields | {"label_columns": model.outputs}
    return access.describe(ModelJob, job, fields | own | standing)


def _result(job: JobRecord) -> dict[str, Any] | None:
    """As registration left it, but for the count of the holdout that stands."""
    if job.result is None or job.model.holdout is None:
        return job.result
    return job.result | {"holdout_rows": job.model.holdout["rows"]}


def registrations() -> Select[JobRecord]:
    """Every model's own job."""
    return _REGISTRATIONS
