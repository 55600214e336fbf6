"""The comparison job."""

from modelblame.refit.comparison import compare
from modelblame.results import ComparisonResult
from modelblame_service.comparisons import ComparisonRequest
from modelblame_worker.indexes import open_index
from modelblame_worker.retraining import StoredRetrainer
from modelblame_worker.running import Running
from modelblame_worker.tables import require_holdout


def run(job: Running) -> ComparisonResult:
    index, request = open_index(job), ComparisonRequest.model_validate(job.request)
    return compare(StoredRetrainer(job, index), require_holdout(job, index), request, job.progress)
