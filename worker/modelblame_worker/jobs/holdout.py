"""The job that checks a fresh holdout against its model, and makes it the one that stands."""

from modelblame.contract.progress import between
from modelblame.contract.resources import Holdout
from modelblame_service.domain import holdouts, models
from modelblame_service.domain.training_data import HOLDOUT
from modelblame_service.jobs import lifecycle
from modelblame_worker.artifacts import copies, tables
from modelblame_worker.artifacts.indexes import open_index
from modelblame_worker.context import JobContext, as_json


def run(job: JobContext) -> dict[str, object]:
    models.ready(models.get(job.backend, job.model.id))
    index, prefix = open_index(job), holdouts.prefix(job.id)
    with job.backend.workspace():
        copies.copy_sources(job, prefix)
        job.progress(0.3, "checking the table")
        table = tables.read_holdout(job, index, between(job.progress, 0.3, 0.8), prefix)
    job.progress(0.8, "saving")
    tables.save(job, prefix + HOLDOUT, table)
    # In one transaction, so that it stands if and only if the job has succeeded.
    with job.backend.database.writing() as session:
        if record := lifecycle.held(session, job.id, job.attempt):
            holdout = Holdout(id=job.id, rows=len(table.frame), created_at=record.created_at)
            record.model.holdout = as_json(holdout)
            lifecycle.succeed(session, record, as_json(holdout))
    return {}
