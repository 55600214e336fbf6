"""A diagnosis from start to end."""

from dataclasses import replace

from modelblame.contract.diagnoses import DiagnosisOptions, DiagnosisResult
from modelblame.contract.progress import Progress, silent
from modelblame.diagnosis import causes
from modelblame.jobs.registered import RegisteredModel
from modelblame.since.advice import no_blame
from modelblame.since.question import Question


def diagnose(
    model: RegisteredModel,
    question: Question,
    options: DiagnosisOptions,
    progress: Progress = silent,
) -> DiagnosisResult:
    """The whole holdout judges, even rows that are bugs: no repair is fitted to them."""
    versions, complaint = question.since, question.complaint
    model = model.judged_as_in(versions)
    index, holdout = model.index, model.holdout
    if versions is not None and (complaint is None or not versions.difference.changed.any()):
        advice = no_blame(versions.diff, complaint is not None)
        warnings = [*index.header.warnings, *question.warnings]
        rows = 0 if complaint is None else len(complaint.rows)
        return DiagnosisResult([], rows, 0, warnings, diff=versions.diff, advice=advice)
    result = causes.diagnose(
        index,
        model.retrainer,
        complaint,
        holdout,
        model.decisions,
        options,
        model.columns.label_column,
        question.warnings,
        progress,
        None if versions is None else versions.kinds,
    )
    return result if versions is None else replace(result, diff=versions.diff)
