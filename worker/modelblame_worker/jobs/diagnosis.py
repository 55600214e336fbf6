"""The diagnosis job."""

from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.diagnosis.causes import diagnose
from modelblame_service.domain import decided
from modelblame_service.domain.bugs.choice import NoOpenBugs
from modelblame_service.domain.diagnoses import DiagnosisOrder
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.artifacts.tables import load_holdout
from modelblame_worker.context import JobContext


def run(job: JobContext) -> DiagnosisResult:
    order, index = DiagnosisOrder.model_validate(job.request), open_index(job)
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
