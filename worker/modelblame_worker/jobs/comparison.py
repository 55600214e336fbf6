"""The comparison job."""

from modelblame.contract.results import ComparisonResult
from modelblame.retraining.comparison import compare
from modelblame_service.domain.questions.comparisons import ComparisonRequest
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.artifacts.tables import require_holdout
from modelblame_worker.context import JobContext


def run(job: JobContext) -> ComparisonResult:
    index, request = open_index(job), ComparisonRequest.model_validate(job.request)
    return compare(index, retrainer_of(index), require_holdout(job, index), request, job.progress)
