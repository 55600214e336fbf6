"""The fix job."""

from functools import partial

from modelblame.bugs import bind_bugs
from modelblame.errors import listing
from modelblame.evaluation.running import before_and_after
from modelblame.fixing import ask, propose, report
from modelblame.index import Index
from modelblame.model.deployed import Model
from modelblame.refit.verification import verified_fix
from modelblame.results import CheckOutcome, FixResult
from modelblame_service import evaluations, reviews
from modelblame_service.fixes import NoOpenBugs, Order
from modelblame_worker import stored_bugs
from modelblame_worker.indexes import open_index
from modelblame_worker.retraining import StoredRetrainer
from modelblame_worker.running import Running
from modelblame_worker.tables import load_holdout, scored_holdout


def run(job: Running) -> FixResult:
    order, index = Order.model_validate(job.request), open_index(job)
    if order.only_wrong:
        order = _still_open(job, index, order)
    rows, labels = [bug.features for bug in order.bugs], [bug.label for bug in order.bugs]
    bugs, warnings = bind_bugs(index, rows, labels, order.bug_ids)
    warnings += order.warnings
    settled = reviews.labels(job.backend, job.model)
    targets = {row: index.signature.check_label(label, "label") for row, label in settled.items()}
    question = ask(index, bugs, order.options, targets)
    if order.verify == "none":
        return report(question, *propose(question), warnings)
    retrainer, holdout = StoredRetrainer(job, index), load_holdout(job, index)
    suite = partial(_run_suite, job, index)
    return verified_fix(question, retrainer, holdout, warnings, job.progress, job.publish, suite)


def _run_suite(job: Running, index: Index, before: Model, after: Model) -> list[CheckOutcome]:
    if (suite := evaluations.suite_of(job.backend, job.model)) is None:
        return []
    return before_and_after(index, scored_holdout(job, index), suite, before, after)


def _still_open(job: Running, index: Index, order: Order) -> Order:
    """A bug counts as open until it has been checked, and the fix may come first."""
    found = list(zip(order.bugs, stored_bugs.examine(index, order.bugs), strict=True))
    if not (bugs := [bug for bug, finding in found if finding.status == "open"]):
        raise NoOpenBugs(job.model.id)
    unusable = [bug.id for bug, finding in found if finding.status == "unusable"]
    left_out = [f"This version cannot take the bugs {listing(unusable)}."] if unusable else []
    return order.model_copy(update={"bugs": bugs, "warnings": [*order.warnings, *left_out]})
