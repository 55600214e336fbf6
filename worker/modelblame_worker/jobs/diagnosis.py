"""The diagnosis job."""

from dataclasses import replace

from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.diagnosis.causes import diagnose
from modelblame.since.blame import diagnose_since
from modelblame_service.domain import decided
from modelblame_service.domain.bugs.choice import NoOpenBugs
from modelblame_service.domain.diagnoses import DiagnosisOrder
from modelblame_worker import earlier_version, stored_bugs
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.artifacts.tables import load_holdout
from modelblame_worker.context import JobContext
from modelblame_worker.jobs.choosing import with_final_choice


def run(job: JobContext) -> DiagnosisResult:
    job = with_final_choice(job)
    order = DiagnosisOrder.model_validate(job.request)
    if order.since is not None:
        return _since(job, order, order.since)
    index = open_index(job)
    try:
        bugs, warnings = stored_bugs.bind_chosen(index.header, order, job.model.id)
    except NoOpenBugs:
        if not order.unnamed:
            raise
        bugs, warnings = None, []
    standing = decided.standing(job.backend, job.model, index.signature)
    holdout, label_column = load_holdout(job, index), job.model.fields["label_column"]
    return diagnose(
        index,
        retrainer_of(index),
        bugs,
        holdout,
        standing,
        order,
        label_column,
        warnings,
        job.progress,
    )


def _since(job: JobContext, order: DiagnosisOrder, since: str) -> DiagnosisResult:
    versions = earlier_version.open_versions(job, since)
    holdout = load_holdout(job, index := versions.new.index)
    result = diagnose_since(
        versions,
        earlier_version.bugs_of(job, versions, order, holdout),
        order,
        decided.standing(job.backend, job.model, index.signature),
        retrainer_of(index),
        holdout,
        job.model.fields["label_column"],
        job.progress,
    )
    return replace(result, since=since)
