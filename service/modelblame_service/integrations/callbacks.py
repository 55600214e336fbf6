"""Tell the configured destinations that a job has ended, as Standard Webhooks."""

import json
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session
from standardwebhooks.webhooks import Webhook

from modelblame.contract.resources import DiagnosisJob, Job
from modelblame.reporting import wording
from modelblame_service.domain.kinds import KINDS, describe
from modelblame_service.jobs import lifecycle
from modelblame_service.outbound.http import Outside
from modelblame_service.problems import Refused, Unavailable
from modelblame_service.settings import Settings
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, now


class CallbackJob(Job):
    """One delivery to one destination."""

    model_id: str
    destination: str
    job_id: str


def queue(session: Session, settings: Settings, ended: JobRecord) -> None:
    if (kind := KINDS.get(ended.kind)) is None:
        return
    for name, destination in settings.callbacks.items():
        if kind.noun in destination.kinds:
            job = lifecycle.add(
                session, "callback", "callbacks", ended.model, _body(settings, ended)
            )
            job.after, job.about = None, {"destination": name, "job_id": ended.id}


def _body(settings: Settings, ended: JobRecord) -> dict[str, Any]:
    kind, job = KINDS[ended.kind], describe(ended)
    path = f"/{kind.collection}/{job.id}"
    page = f"/models/{ended.model.id}" if kind.noun == "transfer" else path
    return {
        "type": f"{kind.noun}.{job.status}",
        "timestamp": (job.finished_at or now()).isoformat(),
        "data": {
            "id": job.id,
            "status": job.status,
            "model_id": ended.model.id,
            "summary": wording.summary(job, kind.noun, ended.model.id),
            "url": settings.link(f"/v1{path}"),
            "page_url": settings.link(page),
            "alert": getattr(job, "alert", None),
            "cause": _first_cause(job),
        },
    }


def _first_cause(job: Job) -> dict[str, Any] | None:
    """What a receiver needs to route a diagnosis to the team that can act on it."""
    if not (isinstance(job, DiagnosisJob) and job.result and job.result.causes):
        return None
    cause = job.result.causes[0]
    facts = {name: getattr(cause, name) for name in ("side", "fault", "column", "proven")}
    return facts | {"sentence": cause.evidence}


def deliver_next(backend: Backend) -> bool:
    """False if none was due. A delivery that a crash cuts off is sent again, under the same id."""
    settings = backend.settings
    due = select(JobRecord.id).where(JobRecord.queue == "callbacks", lifecycle.RUNNABLE)
    with backend.database.reading() as session:
        if (job_id := session.scalar(due.order_by(JobRecord.due_at).limit(1))) is None:
            return False
    with backend.database.writing() as session:
        if (job := lifecycle.claim(session, job_id, 2 * settings.outside_seconds + 3)) is None:
            return True
        destination, body, attempt = job.about["destination"], job.request, job.attempt
    error = None
    try:
        _send(settings, job_id, destination, body)
    except (Refused, Unavailable) as met:
        error = met
    with backend.database.writing() as session:
        if job := lifecycle.held(session, job_id, attempt):
            if error is None:
                lifecycle.succeed(session, job, {})
            else:
                lifecycle.fail_or_retry(session, job, error, settings)
    return True


def _send(settings: Settings, message_id: str, destination: str, body: dict[str, Any]) -> None:
    name = f"The destination {destination}"
    if (target := settings.callbacks.get(destination)) is None:
        raise Refused(f"{name} is no longer in MODELBLAME_CALLBACKS.")
    content, moment = json.dumps(body), now()
    signature = Webhook(target.secret.get_secret_value()).sign(message_id, moment, content)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": signature,
    }
    server = Outside(name, target.url.get_secret_value(), settings.outside_seconds, headers)
    if (status := server.send("POST", content=content).status) == 410:
        raise Refused(f"{name} answered 410 Gone. Remove it from MODELBLAME_CALLBACKS.")
    if status // 100 != 2:
        raise Unavailable(f"{name} answered with the status {status}.")
