"""The fix job."""

from dataclasses import replace
from functools import partial

from modelblame.contract.results import CheckOutcome, FixResult
from modelblame.evaluation.evaluate import before_and_after
from modelblame.fixing import fix, verified_fix
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.ranking.query import Query
from modelblame.since.blame import fix_since
from modelblame_service.domain.questions import evaluations
from modelblame_service.domain.questions.fixes import Order
from modelblame_worker import earlier_version, stored_bugs
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.artifacts.tables import load_holdout, scored_holdout, standing_edits
from modelblame_worker.context import JobContext
from modelblame_worker.jobs.choosing import with_final_choice


def run(job: JobContext) -> FixResult:
    job = with_final_choice(job)
    order = Order.model_validate(job.request)
    if order.since is not None:
        return _since(job, order, order.since)
    index = open_index(job)
    bugs, warnings = stored_bugs.bind_chosen(index.header, order, job.model.id, index.training)
    edits = standing_edits(job, index)
    query = Query.of(index, bugs, order.options, edits)
    if order.verify == "none":
        return fix(index, query, warnings)
    retrainer, holdout = retrainer_of(index), load_holdout(job, index)
    suite = partial(_run_suite, job, index)
    return verified_fix(
        index, query, retrainer, holdout, warnings, job.progress, job.publish, suite
    )


def _since(job: JobContext, order: Order, since: str) -> FixResult:
    versions = earlier_version.open_versions(job, since)
    index = versions.new.index
    holdout = load_holdout(job, index) if order.verify != "none" or not order.bugs else None
    bugs = earlier_version.bugs_of(job, versions, order, holdout)
    if bugs.rows is not None and not order.bugs:
        earlier_version.keep_inputs(job, bugs.rows)
    result = fix_since(
        versions,
        bugs,
        order.options,
        standing_edits(job, index),
        retrainer_of(index),
        holdout,
        job.progress,
        lambda early: job.publish(replace(early, since=since)),
        partial(_run_suite, job, index),
    )
    return replace(result, since=since)


def _run_suite(job: JobContext, index: Index, before: Model, after: Model) -> list[CheckOutcome]:
    if (suite := evaluations.suite_of(job.backend, job.model)) is None:
        return []
    return before_and_after(scored_holdout(job, index), suite, before, after)
