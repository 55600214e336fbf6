"""The comparison job."""

from modelblame.contract.results import ComparisonResult
from modelblame.jobs.holdout import compare
from modelblame_service.domain.questions.comparisons import ComparisonRequest
from modelblame_worker.artifacts.indexes import open_model
from modelblame_worker.context import JobContext


def run(job: JobContext) -> ComparisonResult:
    return compare(open_model(job), ComparisonRequest.model_validate(job.request), job.progress)
