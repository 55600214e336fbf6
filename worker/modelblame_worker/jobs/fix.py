"""The fix job."""

from functools import partial

from modelblame.contract.results import CheckOutcome, FixResult
from modelblame.evaluation.evaluate import before_and_after
from modelblame.fixing import fix, verified_fix
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.ranking.query import Query
from modelblame_service.domain import evaluations
from modelblame_service.domain.fixes import Order
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.artifacts.tables import load_holdout, scored_holdout, standing_edits
from modelblame_worker.context import JobContext


def run(job: JobContext) -> FixResult:
    order, index = Order.model_validate(job.request), open_index(job)
    bugs, warnings = stored_bugs.bind_chosen(index.header, order, job.model.id)
    edits = standing_edits(job, index)
    query = Query.of(index, bugs, order.options, edits)
    if order.verify == "none":
        return fix(index, query, warnings)
    retrainer, holdout = retrainer_of(index), load_holdout(job, index)
    suite = partial(_run_suite, job, index)
    return verified_fix(
        index, query, retrainer, holdout, warnings, job.progress, job.publish, suite
    )


def _run_suite(job: JobContext, index: Index, before: Model, after: Model) -> list[CheckOutcome]:
    if (suite := evaluations.suite_of(job.backend, job.model)) is None:
        return []
    return before_and_after(scored_holdout(job, index), suite, before, after)
