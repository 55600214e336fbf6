"""The diagnosis job."""

from dataclasses import replace

from modelblame.complaints import Bugs
from modelblame.contract.complaints import AboutTraffic, TrafficChoice
from modelblame.contract.conditions import Where
from modelblame.contract.diagnoses import NO_BUGS, DiagnosisResult
from modelblame.diagnosis.causes import worst_errors
from modelblame.errors import InputError
from modelblame.jobs.diagnosis import diagnose
from modelblame.jobs.holdout import scored_holdout
from modelblame.jobs.registered import RegisteredModel
from modelblame.jobs.traffic import about_mean, with_traffic
from modelblame.reporting.wording import count, describe_where
from modelblame.since.question import Question
from modelblame.since.versions import Versions
from modelblame_service.domain.bugs.choice import NoOpenBugs
from modelblame_service.domain.questions import diagnoses
from modelblame_service.domain.questions.diagnoses import DiagnosisOrder
from modelblame_service.domain.traffic.alerted import AlertTime, alerted_rows
from modelblame_service.domain.versions import models
from modelblame_worker.artifacts import traffic
from modelblame_worker.context import JobContext
from modelblame_worker.jobs import language
from modelblame_worker.questions import open_both, question_of, with_final_choice

_STAND_IN = "No open bug has {}, so the bugs are the errors among the holdout's rows that do."


def run(job: JobContext) -> DiagnosisResult:
    if job.model.is_language:
        return language.diagnose(job)
    job = with_final_choice(job)
    order = DiagnosisOrder.model_validate(job.request)
    model, versions = open_both(job, order.since)
    question = _question(job, model, versions, order)
    return replace(diagnose(model, question, order, job.progress), since=order.since)


def _question(
    job: JobContext, model: RegisteredModel, versions: Versions | None, order: DiagnosisOrder
) -> Question:
    header = model.index.header
    if order.alert_time is not None:
        return _about_alert(job, model, order, order.alert_time)
    if order.complaint is not None:
        return about_mean(model, traffic.read(job, header, order), order.complaint, versions)
    question = _about_bugs(job, model, versions, order)
    if order.traffic is None and not order.tries_traffic:
        return question
    try:
        return with_traffic(question, traffic.read(job, header, order))
    except InputError as reason:
        if not order.tries_traffic or (question.complaint is None and model.holdout is None):
            raise
        said = f"The traffic was not used. {reason}"
        return replace(question, warnings=[*question.warnings, said])


def _about_alert(
    job: JobContext, model: RegisteredModel, order: DiagnosisOrder, time: AlertTime
) -> Question:
    """The traffic and the open bugs that meet its labels."""
    try:
        if (where := alerted_rows(job.backend, job.model.name, order.alert_where, time)) is None:
            served = None
        else:
            about = AboutTraffic(traffic=TrafficChoice(where=where))
            served = traffic.read(job, model.index.header, about)
    except InputError as reason:
        return _without_traffic(job, model, order, f"The traffic was not used. {reason}")
    if served is None:
        return _about_bugs(job, model, None, order)
    try:
        return with_traffic(question_of(job, model, None, order), served)
    except NoOpenBugs:
        return with_traffic(Question(None, order.warnings), served)


def _without_traffic(
    job: JobContext, model: RegisteredModel, order: DiagnosisOrder, why: str
) -> Question:
    """The result, or the error, says why."""
    try:
        question = _about_bugs(job, model, None, order.with_warnings([why]))
    except InputError as error:
        raise InputError(f"{error} {why}", error.field) from error
    if question.complaint is None and model.holdout is None:
        raise InputError(f"{NO_BUGS} {why}", "bugs")
    return question


def _about_bugs(
    job: JobContext, model: RegisteredModel, versions: Versions | None, order: DiagnosisOrder
) -> Question:
    try:
        return question_of(job, model, versions, order)
    except NoOpenBugs:
        if versions is not None or not order.unnamed:
            raise
    if where := order.alert_where:
        warnings = [*order.warnings, _STAND_IN.format(describe_where(where))]
        return Question(_holdout_errors(job, model, where), warnings)
    return Question(None, order.warnings)


def _holdout_errors(job: JobContext, model: RegisteredModel, where: Where) -> Bugs:
    """The worst errors among the holdout's rows that meet an alert's labels."""
    diagnoses.require_holdout_errors(job.backend, models.get(job.backend, job.model.id), where)
    holdout = scored_holdout(model)
    rows = holdout.rows_where(where, "labels")
    if (
        not len(rows)
        or (errors := worst_errors(holdout.model, holdout.examples.subset(rows))) is None
    ):
        raise InputError(
            f"{job.model.id} has no open bugs with {describe_where(where)}, and no error among "
            f"the {count(len(rows), 'holdout row')} like that.",
            "bugs",
        )
    return errors
