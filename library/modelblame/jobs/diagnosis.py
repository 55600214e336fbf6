"""A diagnosis from start to end."""

from dataclasses import replace

from modelblame.arrays import Ints
from modelblame.contract.diagnoses import DiagnosisOptions, DiagnosisResult
from modelblame.contract.progress import Progress, silent
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.traffic import SERVED_AT
from modelblame.diagnosis import causes
from modelblame.diagnosis.witnesses import Witnesses
from modelblame.jobs.registered import RegisteredModel
from modelblame.jobs.traffic import in_terms_of_traffic
from modelblame.since.advice import no_blame, on_corrections
from modelblame.since.corrections import find_corrections
from modelblame.since.question import Question
from modelblame.since.settings import blame_settings, changed_settings_of
from modelblame.since.versions import Versions


def diagnose(
    model: RegisteredModel,
    question: Question,
    options: DiagnosisOptions,
    progress: Progress = silent,
) -> DiagnosisResult:
    versions = question.since
    model = model.judged_as_in(versions)
    result = _among_rows(model, question, options, progress)
    if versions is not None:
        result = replace(result, diff=versions.diff)
        settled = model.index.model.task.ranks or any(cause.proven for cause in result.causes)
        if changed_settings_of(versions) and not settled:
            result = _with_settings(result, model, question, versions, options, progress)
    return in_terms_of_traffic(result, model, question)


def _among_rows(
    model: RegisteredModel, question: Question, options: DiagnosisOptions, progress: Progress
) -> DiagnosisResult:
    versions, complaint = question.since, question.complaint
    # Traffic may show a fault in serving, which needs no new bug and no changed row.
    if (
        versions is not None
        and question.traffic is None
        and (complaint is None or not versions.difference.changed.any())
    ):
        advice = no_blame(versions.diff, complaint is not None)
        warnings = [*model.index.header.warnings, *question.warnings]
        rows = 0 if complaint is None else len(complaint.rows)
        return DiagnosisResult([], rows, 0, warnings, advice=advice, unexplained=1.0)
    changes, warnings = None, list(question.warnings)
    if versions is not None:
        corrected = find_corrections(versions)
        changes = versions.kinds * ~corrected
        warnings += on_corrections(corrected)
    return causes.diagnose(
        model.examiner,
        model.retrainer,
        complaint,
        options,
        warnings,
        progress,
        changes,
        question.traffic,
    )


def _with_settings(
    result: DiagnosisResult,
    model: RegisteredModel,
    question: Question,
    versions: Versions,
    options: DiagnosisOptions,
    progress: Progress,
) -> DiagnosisResult:
    """Try the changed settings, with the refits that the search among rows has left."""
    retrainer, (holdout, days) = model.retrainer, _judges(model, question)
    first, left = retrainer.fits, options.max_refits - result.refits
    finding = blame_settings(versions, retrainer, holdout, days, question.complaint, left, progress)
    result = replace(result, refits=result.refits + retrainer.fits - first)
    if finding is None:
        return result
    cause, warnings = finding.cause, list(result.warnings)
    if finding.doubt:
        warnings.append(f"The lead about settings is not proven: {finding.doubt.rstrip('.')}.")
    rest = 1 - (cause.explains or 0)
    leads = [replace(own, explains=own.explains and own.explains * rest) for own in result.causes]
    return replace(
        result,
        causes=[cause, *leads],
        warnings=warnings,
        advice=result.advice if leads else None,
        unexplained=rest * (1 if result.unexplained is None else result.unexplained),
    )


def _judges(model: RegisteredModel, question: Question) -> tuple[Dataset | None, Ints | None]:
    """The holdout, or labelled traffic if there is none, with the day of each row."""
    witnesses = Witnesses(model.columns, model.holdout, None, question.traffic)
    if (holdout := model.holdout) is None:
        return witnesses.labelled_traffic, witnesses.days(witnesses.labelled_traffic, SERVED_AT)
    clock = None if model.examiner.obstacle else model.examiner.sample(model.index.training).clock
    return holdout, witnesses.days(holdout, None if clock is None else clock.axis.column)
