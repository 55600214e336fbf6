"""The job that finds which of a name's new bugs one version gets wrong."""

from sqlalchemy import select, update

from modelblame.arrays import blocks
from modelblame.contract.options import TOLERANCES
from modelblame.model.tasks.regression import Regression
from modelblame.model.tasks.squared_error import SquaredError
from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.versions import models
from modelblame_service.store.tables import VerdictRecord
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_headers
from modelblame_worker.artifacts.language import open_index
from modelblame_worker.context import JobContext
from modelblame_worker.jobs import language

_BATCH = 1000


def run(job: JobContext) -> dict[str, int]:
    if job.model.is_language:
        return {"checked": language.check(job, open_index(job))}
    headers = open_headers(job)
    if not job.model.outputs and isinstance(task := headers[0].model.task, Regression):
        _record_loss(job, task)
    return {"checked": stored_bugs.check(job, headers)}


def _record_loss(job: JobContext, task: Regression) -> None:
    """A version that a release registered gets its loss, and has its bugs judged again by it."""
    if models.ready(models.get(job.backend, job.model.id)).loss is not None:
        return
    with job.backend.database.writing() as session:
        registration = models.find(session, job.model.id)
        found = {name: getattr(task, name) for name in TOLERANCES}
        found |= {"loss": task.spelt, "loss_tolerance": task.loss_tolerance or None}
        registration.result = (registration.result or {}) | found
        if isinstance(task, SquaredError):
            return
        own = VerdictRecord.model_key == job.model.key
        keys = session.scalars(select(VerdictRecord.bug_key).where(own)).all()
        for batch in blocks(len(keys), _BATCH):
            with verdicts.changing(session, keys[batch], job.model):
                stale = update(VerdictRecord).where(own, VerdictRecord.bug_key.in_(keys[batch]))
                session.execute(stale.values(finding=None))
