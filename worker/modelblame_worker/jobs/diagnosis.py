"""The diagnosis job."""

from dataclasses import replace

from modelblame.contract.conditions import Where
from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.causes import diagnose, worst_errors
from modelblame.errors import InputError
from modelblame.index.parts import Index
from modelblame.reporting.wording import count, describe_where
from modelblame.since.blame import diagnose_since
from modelblame_service.domain.bugs.choice import NoOpenBugs
from modelblame_service.domain.decisions import decided
from modelblame_service.domain.questions import diagnoses
from modelblame_service.domain.questions.diagnoses import DiagnosisOrder
from modelblame_service.domain.versions import models
from modelblame_worker import earlier_version, stored_bugs
from modelblame_worker.artifacts.indexes import open_index, retrainer_of
from modelblame_worker.artifacts.tables import load_holdout, scored_holdout
from modelblame_worker.context import JobContext
from modelblame_worker.jobs.choosing import with_final_choice

_STAND_IN = "No open bug has {}, so the bugs are the errors among the holdout's rows that do."


def run(job: JobContext) -> DiagnosisResult:
    job = with_final_choice(job)
    order = DiagnosisOrder.model_validate(job.request)
    if order.since is not None:
        return _since(job, order, order.since)
    index = open_index(job)
    try:
        bugs, warnings = stored_bugs.bind_chosen(index.header, order, job.model.id, index.training)
    except NoOpenBugs:
        if not order.unnamed:
            raise
        bugs, warnings = None, order.warnings
        if order.alert_where:
            bugs = _holdout_errors(job, index, order.alert_where)
            warnings = [*warnings, _STAND_IN.format(describe_where(order.alert_where))]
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


def _holdout_errors(job: JobContext, index: Index, where: Where) -> Dataset:
    """The worst errors among the holdout's rows that meet an alert's labels."""
    diagnoses.require_holdout_errors(job.backend, models.get(job.backend, job.model.id), where)
    holdout = scored_holdout(job, index)
    rows = holdout.rows_where(where, "labels")
    if (
        not len(rows)
        or (errors := worst_errors(index.model, holdout.examples.subset(rows))) is None
    ):
        raise InputError(
            f"{job.model.id} has no open bugs with {describe_where(where)}, and no error among "
            f"the {count(len(rows), 'holdout row')} like that.",
            "bugs",
        )
    return errors


def _since(job: JobContext, order: DiagnosisOrder, since: str) -> DiagnosisResult:
    versions = earlier_version.open_versions(job, since)
    holdout = load_holdout(job, index := versions.new.index)
    result = diagnose_since(
        versions,
        earlier_version.bugs_of(job, versions, order, holdout),
        order,
        decided.standing(job.backend, job.model, index.signature),
        retrainer_of(index),
        holdout,
        job.model.fields["label_column"],
        job.progress,
    )
    return replace(result, since=since)
