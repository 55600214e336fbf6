"""What each API process does in the background. All of it is safe to run in many at once."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import delete, select

from modelblame_service.domain.decisions import deletion
from modelblame_service.domain.kinds import KINDS
from modelblame_service.domain.questions import evaluations
from modelblame_service.domain.traffic import compaction, files, forgetting
from modelblame_service.domain.versions import models, transfers
from modelblame_service.integrations import callbacks
from modelblame_service.jobs import dispatch
from modelblame_service.logs import log
from modelblame_service.runtime import monitoring
from modelblame_service.store.backend import Backend
from modelblame_service.store.tables import JobRecord, ModelRecord, ReceiptRecord, now

_ERRANDS_KEPT = timedelta(days=7)
_RECEIPTS_KEPT = timedelta(days=90)
_BATCH = 200


def start(backend: Backend) -> None:
    chores = [(dispatch.sweep, 2), (follow_up, 0.5), (forget, 3600), (tidy_artifacts, 3600)]
    chores += [(compaction.compact, 10), (forgetting.enforce_bounds, 10)]
    for chore, pause in [*chores, *[(callbacks.deliver_next, 0.5)] * 2]:
        threading.Thread(target=_repeat, args=[backend, chore, pause], daemon=True).start()


def _repeat(backend: Backend, chore: Callable[[Backend], bool | None], pause: float) -> None:
    """A chore returns true when it has more to do at once."""
    while True:
        try:
            if chore(backend):
                continue
        except Exception as error:  # noqa: BLE001 - the next round must still happen
            log("chore failed", logging.ERROR, error, chore=chore.__name__)
            time.sleep(2)
        time.sleep(pause)


def follow_up(backend: Backend) -> bool:
    """Queue what follows from each job that has ended, exactly once."""
    settings = backend.settings
    ended = select(JobRecord).filter_by(just_ended=True).order_by(JobRecord.key)
    with backend.database.reading() as session:
        if session.scalar(ended.with_only_columns(JobRecord.key).limit(1)) is None:
            return False
    with backend.database.writing() as session:
        for job in (jobs := session.scalars(ended.limit(_BATCH)).all()):
            job.just_ended = False
            callbacks.queue(session, settings, job)
            evaluations.queue_suite(session, job)
            alerted = job.kind == "fix" and job.about.get("alert") and job.status == "succeeded"
            if alerted and settings.label_studio_alert_fixes:
                request = {"fix_id": job.id, "show_suggestion": False}
                transfers.add(session, models.find(session, job.model.id), "send_tasks", request)
    for job in jobs:
        monitoring.count_job(job)
    return len(jobs) == _BATCH


def tidy_artifacts(backend: Backend) -> None:
    """Drop what killed processes left."""
    backend.artifacts.drop_abandoned_drafts()
    files.drop_orphans(backend)
    deletion.drop_leftovers(backend, backend.artifacts.names())


def forget(backend: Backend) -> None:
    """Drop old jobs and receipts. A model's own job is the model, and stays."""
    old = JobRecord.kind.not_in(KINDS) & (JobRecord.finished_at < now() - _ERRANDS_KEPT)
    if days := backend.settings.retention_days:
        old |= JobRecord.finished_at < now() - timedelta(days=days)
    spare = JobRecord.id.not_in(select(ModelRecord.job_id)) & ~JobRecord.just_ended
    with backend.database.writing() as session:
        session.execute(delete(JobRecord).where(old, spare))
        session.execute(
            delete(ReceiptRecord).where(ReceiptRecord.created_at < now() - _RECEIPTS_KEPT)
        )
