"""The fix job."""

from functools import partial

from modelblame.contract.results import CheckOutcome, FixResult
from modelblame.data.binding import bind_bugs
from modelblame.errors import listing
from modelblame.evaluation.evaluate import before_and_after
from modelblame.fixing import fix, verified_fix
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.ranking.query import Query
from modelblame_service.domain import evaluations, reviews
from modelblame_service.domain.fixes import NoOpenBugs, Order
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.artifacts.tables import load_holdout, scored_holdout
from modelblame_worker.context import JobContext


def run(job: JobContext) -> FixResult:
    order, index = Order.model_validate(job.request), open_index(job)
    if order.only_wrong:
        order = _still_open(job, index, order)
    rows, labels = [bug.features for bug in order.bugs], [bug.label for bug in order.bugs]
    bugs, warnings = bind_bugs(index.signature, index.schema, rows, labels, order.bug_ids)
    warnings += order.warnings
    edits = reviews.edits(job.backend, job.model, index.signature)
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


def _still_open(job: JobContext, index: Index, order: Order) -> Order:
    """A bug counts as open until it has been checked, and the fix may come first."""
    found = list(zip(order.bugs, stored_bugs.examine(index.header, order.bugs), strict=True))
    if not (bugs := [bug for bug, finding in found if finding.status == "open"]):
        raise NoOpenBugs(job.model.id)
    unusable = [bug.id for bug, finding in found if finding.status == "unusable"]
    left_out = [f"This version cannot take the bugs {listing(unusable)}."] if unusable else []
    return order.model_copy(update={"bugs": bugs, "warnings": [*order.warnings, *left_out]})
