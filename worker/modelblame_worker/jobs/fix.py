"""The fix job."""

from dataclasses import replace

from modelblame.contract.results import FixResult
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.excerpts import with_previews
from modelblame.jobs.fix import fix
from modelblame.jobs.outputs import fix_outputs
from modelblame.jobs.traffic import about_mean, about_wrong_rows
from modelblame_service.domain.questions import evaluations
from modelblame_service.domain.questions.fixes import Order
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts import traffic
from modelblame_worker.artifacts.indexes import open_outputs
from modelblame_worker.context import JobContext
from modelblame_worker.jobs import language
from modelblame_worker.questions import open_both, question_of, with_final_choice


def run(job: JobContext) -> FixResult:
    if job.model.is_language:
        return language.fix(job)
    job = with_final_choice(job)
    order = Order.model_validate(job.request)
    if job.model.outputs:
        return _of_outputs(job, order)
    model, versions = open_both(job, order.since)
    if order.complaint is not None:
        served = traffic.read(job, model.index.header, order)
        question = about_mean(model, served, order.complaint, versions)
    elif order.traffic is not None:
        served = traffic.read(job, model.index.header, order, for_bugs=True)
        question = about_wrong_rows(model, served, versions, job.backend.settings.max_bugs)
    else:
        question = question_of(job, model, versions, order)
    if question.complaint is not None and question.complaint.bugs and not order.bugs:
        _keep_inputs(job, question.complaint.bugs)
    result = fix(
        model,
        question,
        order.options,
        job.progress,
        lambda early: job.publish(replace(early, since=order.since)),
        lambda: evaluations.suite_of(job.backend, job.model),
    )
    return replace(result, since=order.since)


def _of_outputs(job: JobContext, order: Order) -> FixResult:
    views = open_outputs(job)
    indexes = [view.index for view in views.values()]
    headers = [index.header for index in indexes]
    chosen, ids, warnings = stored_bugs.still_open(headers, order, job.model.id)
    bugs, remarks = stored_bugs.bind_outputs(headers, chosen, ids, indexes[0].training)
    return fix_outputs(views, bugs, order.options, [*remarks, *warnings], job.progress, job.publish)


def _keep_inputs(job: JobContext, bugs: Dataset) -> None:
    """For the page. They join the request, which no answer, callback or registry is sent."""
    rows = with_previews(bugs.table)
    job.amend(job.request | {"found": dict(zip(bugs.ids_of(), rows, strict=True))})
