"""Label Studio's use cases. Each only queues a job, so its webhook is answered at once."""

import hmac
from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, Field, StrictBool
from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame.contract.options import Options
from modelblame_service.domain.versions import models, transfers
from modelblame_service.domain.versions.registry import resolve
from modelblame_service.jobs import access, dispatch, lifecycle
from modelblame_service.problems import Conflict, NotFound
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.store.receipts import Receipt
from modelblame_service.store.tables import JobRecord, ModelRecord, ProjectRecord

Number = Annotated[int, Field(ge=1, lt=2**31)]


class TasksRequest(Options):
    show_suggestion: StrictBool = Field(
        False, description="Preselect the suggested label. It sways reviewers."
    )


class SyncRequest(Options):
    project: Number
    model_id: models.ModelId | None = Field(
        None, description="Link a project of production predictions to this model."
    )


class Numbered(BaseModel):
    id: Number


class AnnotationEvent(BaseModel):
    """Only the ids are read. The rest, which holds the project's token, is never kept."""

    action: str = ""
    project: Numbered | None = None
    #: A list in `ANNOTATIONS_CREATED`.
    task: Numbered | list[Numbered] | None = None


def require_token(settings: Settings) -> str:
    if settings.label_studio_url is None or settings.label_studio_token is None:
        raise Conflict(
            "No Label Studio is configured (MODELBLAME_LABEL_STUDIO_URL and "
            "MODELBLAME_LABEL_STUDIO_TOKEN)."
        )
    return settings.label_studio_token.get_secret_value()


def hook_credential(settings: Settings) -> str:
    """Label Studio's users can read its webhooks' headers, so this opens the hook and no more."""
    return f"Bearer {hmac.digest(require_token(settings).encode(), b'hook', 'sha256').hex()}"


def is_signed(settings: Settings, headers: Mapping[str, str], body: bytes) -> bool:
    given = headers.get("Authorization", "").encode()
    configured = settings.label_studio_url and settings.label_studio_token
    return bool(configured) and hmac.compare_digest(given, hook_credential(settings).encode())


def request_tasks(
    backend: Backend, fix_id: str, request: TasksRequest, receipt: Receipt | None
) -> JobRecord:
    require_token(backend.settings)
    model = transfers.finished_fix(backend, fix_id).model
    models.refuse_language(model, "Label Studio")
    return transfers.start(backend, model, "send_tasks", receipt, fix_id=fix_id, **dict(request))


def request_sync(backend: Backend, request: SyncRequest, receipt: Receipt | None) -> JobRecord:
    require_token(backend.settings)
    model = None if request.model_id is None else resolve(backend, request.model_id).model
    if model is not None:
        models.refuse_language(model, "Label Studio")

    def create(session: Session) -> JobRecord:
        link = find_link(session, request.project)
        if model is not None and (link is None or link.purpose == "bugs"):
            session.add(link := link or ProjectRecord(project=request.project, purpose="bugs"))
            link.name, link.model_id = model.name, str(request.model_id)
        if link is None or (owner := _owner(session, link)) is None:
            raise NotFound(
                f"The project {request.project} is linked to no model. Send model_id too.",
                "project",
            )
        return transfers.add(
            session, models.find(session, owner.id), "sync", {"project": link.project}
        )

    return access.submit(backend, receipt, create)


def receive(backend: Backend, event: AnnotationEvent) -> str:
    """The job asks Label Studio itself what the task holds. Returns what was done, in words."""
    if event.project is None or not event.action.startswith("ANNOTATION"):
        return "Ignored: the event is not about annotations."
    with backend.database.writing() as session:
        link = find_link(session, event.project.id)
        if link is None or (model := _owner(session, link)) is None:
            return "Ignored: the project is linked to no model."
        task = event.task.id if isinstance(event.task, Numbered) else None  # None reads them all.
        request = {"project": link.project, "task": task}
        job = lifecycle.add(session, "annotation", "quick" if task else "slow", model, request)
    dispatch.announce(backend, job)
    return "Queued."


def find_link(session: Session, project: int) -> ProjectRecord | None:
    return session.scalar(select(ProjectRecord).filter_by(project=project))


def _owner(session: Session, link: ProjectRecord) -> ModelRecord | None:
    """The version that the project's jobs belong to. No outside registry is asked."""
    versions = models.usable_versions(session, link.name)
    return next((v for v in versions if link.purpose == "bugs" or v.id == link.model_id), None)
