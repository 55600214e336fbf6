"""The job that checks a holdout against its model, and makes it the one that stands."""

from modelblame.contract.progress import between
from modelblame.contract.resources import Holdout
from modelblame.index.parts import Index
from modelblame_service.domain.versions import holdouts, models
from modelblame_service.domain.versions.training_data import HOLDOUT
from modelblame_service.jobs import access, lifecycle
from modelblame_worker.artifacts import tables
from modelblame_worker.artifacts.indexes import open_index
from modelblame_worker.context import JobContext, as_json


def run(job: JobContext) -> dict[str, object]:
    models.ready(models.get(job.backend, job.model.id))
    holdout = (_earlier if "restore" in job.request else _fresh)(job, [*map(open_index, job.parts)])
    # In one transaction, so that it stands if and only if the job has succeeded.
    with job.backend.database.writing() as session:
        if record := lifecycle.held(session, job.id, job.attempt):
            holdouts.make_standing(session, record.model, holdout)
            lifecycle.succeed(session, record, as_json(holdout))
    return {}


def _fresh(job: JobContext, indexes: list[Index]) -> Holdout:
    prefix = holdouts.prefix(job.id)
    with job.backend.workspace():
        tables.copy_sources(job, prefix)
        job.progress(0.3, "checking the table")
        table = tables.read_holdout(job, indexes, between(job.progress, 0.3, 0.8), prefix)
    job.progress(0.8, "saving")
    tables.save(job, prefix + HOLDOUT, table)
    sent_at = access.get(job.backend, job.id).created_at
    return Holdout(id=job.id, rows=len(table.frame), created_at=sent_at)


def _earlier(job: JobContext, indexes: list[Index]) -> Holdout:
    """It is checked again, since older releases accepted any table."""
    holdout = Holdout.model_validate(job.request["restore"])
    name = holdouts.table_name(job.model, holdout.id)
    tables.screened_holdout(job.parts[0], indexes[0], name).require_usable()
    return holdout
